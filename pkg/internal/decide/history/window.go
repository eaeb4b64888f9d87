package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Moment is a time, or a duration before the end of what was read. It may be zero.
type Moment struct {
	At     time.Time
	Before time.Duration
}

func (m Moment) time(end time.Time) time.Time {
	if m.Before > 0 {
		return end.Add(-m.Before)
	}
	return m.At
}

// Window is --since and --until.
type Window struct{ Since, Until Moment }

// Backwards reports whether w ends before it begins, whatever was read.
func (w Window) Backwards() bool {
	return !w.Until.At.IsZero() && !w.Since.At.Before(w.Until.At) || w.Since.Before > 0 && w.Since.Before <= w.Until.Before
}

// Pick returns those of some recorded changes that are in w, in order. t must not be Cut yet.
func (w Window) Pick(t *Timeline, changes []Change) []Change {
	since, until := w.Since.time(t.End), w.Until.time(t.End)
	changes = slices.DeleteFunc(changes, func(c Change) bool { return c.Time.Before(since) || !until.IsZero() && c.Time.After(until) })
	slices.SortStableFunc(changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	return changes
}

// Cut narrows t to w, and fails if nothing is left. Without Since it leaves out a long
// start in which nothing happened, unless whole is set.
func (t *Timeline) Cut(w Window, whole bool) error {
	since, until := w.Since.time(t.End), cmp.Or(w.Until.time(t.End), t.End)
	if since.IsZero() && !whole {
		since = t.eventful(until)
	}
	start, end := snapshot.Latest(t.Start, since), snapshot.Earliest(t.End, until)
	if end.Before(start) {
		return fmt.Errorf("nothing to draw between --since and --until: what was read is from %s to %s", t.Start.UTC().Format(time.RFC3339), t.End.UTC().Format(time.RFC3339))
	}
	t.Start, t.End = start, end
	t.Stalls = slices.DeleteFunc(t.Stalls, func(s Stall) bool { return !t.overlaps(s.Start(), s.End()) })
	return nil
}

// eventful returns a time from which t shows all that happened or was recorded, and at least
// the last hour before until, or before its end if that is earlier. The start of the first term alone does
// not count: it may be months old.
func (t *Timeline) eventful(until time.Time) time.Time {
	if !t.Rebuilt {
		return t.Start
	}
	start := snapshot.Earliest(t.End, until).Add(-time.Hour)
	for _, lane := range t.lanes {
		for _, w := range lane.watches {
			start = snapshot.Earliest(start, w.start)
		}
		for i, term := range lane.story.Terms {
			at := term.First
			if i == 0 && term.End != nil || term.lapsed && !term.Current {
				at = term.Last
			}
			if (i > 0 || term.End != nil || term.lapsed) && !at.IsZero() {
				start = snapshot.Earliest(start, at.Add(-t.End.Sub(at)/20).Truncate(time.Second))
			}
		}
	}
	return start
}
