package truth

import "time"

// Span is a stretch of time, with both its ends.
type Span struct {
	From time.Time `json:"from"`
	To   time.Time `json:"to"`
}

// At returns the span of one instant.
func At(t time.Time) Span { return Span{t, t} }

// Forever is later than anything that happens.
func Forever() time.Time { return time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC) }

// Until returns all the time up to t.
func Until(t time.Time) Span { return Span{To: t} }

// Widen returns the span with more time before and after it.
func (s Span) Widen(before, after time.Duration) Span {
	return Span{s.From.Add(-before), s.To.Add(after)}
}

// Overlaps reports whether the spans have an instant in common.
func (s Span) Overlaps(other Span) bool { return !s.From.After(other.To) && !other.From.After(s.To) }

// Within returns what the spans have in common. If that is nothing, it ends before it begins.
func (s Span) Within(other Span) Span {
	if other.From.After(s.From) {
		s.From = other.From
	}
	if other.To.Before(s.To) {
		s.To = other.To
	}
	return s
}

// Covers reports whether all of other is in s.
func (s Span) Covers(other Span) bool { return !s.From.After(other.From) && !s.To.Before(other.To) }

func (s Span) String() string {
	const layout = "15:04:05.000"
	return s.From.UTC().Format(layout) + " to " + s.To.UTC().Format(layout)
}
