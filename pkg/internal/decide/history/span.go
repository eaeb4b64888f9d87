package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Leaders says how many led. The values are part of the JSON output.
type Leaders string

// The values. All but UnknownLeaders need proof.
const (
	OneLeader      Leaders = "one"
	NoLeader       Leaders = "none"
	TwoLeaders     Leaders = "two"
	UnknownLeaders Leaders = "unknown"
)

// Reason says why nobody led, or why that is not known. It is the type of the Change
// with which such a time begins.
type Reason = ChangeType

// BetweenTerms is the Reason that follows from the end of one term and the start of the next.
const BetweenTerms Reason = Ended

// Span is a time in which nothing changed. It is never empty.
type Span struct {
	Start, End time.Time
	Leaders    Leaders
	// Terms are those that are proven to have led. Beside UnknownLeaders there may be one.
	Terms []*Term
	// Maybe has the terms that may or may not have gone on.
	Maybe []*Term
	// Why and Source are set if a fact says why no leader is known.
	Why    Reason
	Source Source
}

// Length returns how long s lasted.
func (s Span) Length() time.Duration { return s.End.Sub(s.Start) }

// Unrenewed reports whether nobody is known to have led in s, and nobody can have but a
// leader that no longer renewed its lock.
func (s Span) Unrenewed() bool {
	return len(s.Terms) == 0 && (s.Leaders == NoLeader || len(s.Maybe) > 0 && !s.Maybe[0].Current && s.Why != Blind)
}

// instant is the length of what began and ended at the same time, so that it is not lost.
const instant = time.Nanosecond

// claim is a time in which a term led or may have led, or which a fact is about.
type claim struct {
	from, to time.Time
	term     *Term
	sure     bool
	fact     fact
}

func (s *Story) claims() (claims []claim) {
	var lastSign time.Time
	for _, t := range s.Terms {
		last := snapshot.Latest(t.Last, t.First.Add(instant))
		switch {
		case t.Inferred || t.First.IsZero():
			continue
		case t.pause.from.IsZero():
			claims = append(claims, claim{from: t.First, to: last, term: t, sure: true})
		default:
			paused := snapshot.Latest(t.pause.from, t.First.Add(instant))
			claims = append(claims, claim{from: t.First, to: paused, term: t, sure: true}, claim{from: paused, to: t.pause.to, term: t}, claim{from: t.pause.to, to: last, term: t, sure: true})
		}
		// What bounds a term only from afar does not say that it lasted.
		if t.End != nil || t.lapsed {
			claims = append(claims, claim{from: last, to: t.over, term: t})
		} else if t.Current { // A former leader's log may have been read later than the lock.
			claims = append(claims, claim{from: last, to: lastSign, term: t})
		}
		lastSign = snapshot.Latest(lastSign, last)
	}
	dated := s.datedFacts()
	for _, f := range slices.Concat(s.vacancies(dated.silences()), dated.list) {
		if f.kind == quiet || f.kind == unseen {
			claims = append(claims, claim{from: f.from, to: f.to, fact: f})
		}
	}
	claims = slices.DeleteFunc(claims, func(c claim) bool { return !c.to.After(c.from) })
	slices.SortStableFunc(claims, func(a, b claim) int { return a.from.Compare(b.from) })
	return claims
}

// datedFacts returns the facts, with no silence of the lock before its holder's term. The holder's
// only write may be dated earlier: the server rounds down, and a log is late.
func (s *Story) datedFacts() facts {
	fs := s.facts
	fs.list = slices.Clone(fs.list)
	holder := s.LastTerm(func(t *Term) bool { return slices.Contains(t.Sources, FromLock) })
	for i, f := range fs.list {
		if f.kind == quiet && f.source == FromLock && holder != nil && holder.First.Sub(f.from) <= ClockError {
			fs.list[i].from = snapshot.Latest(f.from, holder.First)
		}
	}
	return fs
}

// Spans follow one another without holes, from the first fact to the last.
func (s *Story) Spans() (spans []Span) {
	claims := s.claims()
	times := make([]time.Time, 0, 2*len(claims))
	for _, c := range claims {
		times = append(times, c.from, c.to)
	}
	slices.SortFunc(times, time.Time.Compare)
	times = slices.CompactFunc(times, time.Time.Equal)

	var active []claim
	for i := 1; i < len(times) && (s.facts.end.IsZero() || !times[i-1].After(s.facts.end)); i++ {
		start := times[i-1]
		active = slices.DeleteFunc(active, func(c claim) bool { return !c.to.After(start) })
		for ; len(claims) > 0 && !claims[0].from.After(start); claims = claims[1:] {
			active = append(active[max(0, len(active)-lookBack):], claims[0])
		}
		span := judge(active)
		span.Start, span.End = start, times[i]
		if end := s.facts.end; !end.IsZero() && span.End.After(end) {
			if !start.Before(end) && len(span.Terms) == 0 {
				break
			}
			span.End = snapshot.Latest(end, start.Add(instant))
		}
		if n := len(spans) - 1; n >= 0 && spans[n].like(span) {
			spans[n].End = span.End
		} else {
			spans = append(spans, span)
		}
	}
	return spans
}

func (s Span) like(other Span) bool {
	return s.Leaders == other.Leaders && s.Why == other.Why && slices.Equal(s.Terms, other.Terms) && slices.Equal(s.Maybe, other.Maybe)
}

// judge says what the claims about one time prove.
func judge(claims []claim) (s Span) {
	var vacant, hidden fact
	for _, c := range claims {
		switch {
		case c.fact.kind == quiet && (vacant.why == "" || c.fact.why != BetweenTerms):
			vacant = c.fact
		case c.fact.kind == unseen:
			hidden = c.fact
		case c.term == nil:
		case !c.sure:
			s.Maybe = append(s.Maybe, c.term)
		case len(s.Terms) == 1 && !s.Terms[0].identified && c.term.identified && !c.term.rivals(s.Terms[0].actor):
			s.Terms[0] = c.term // Of two names for what may be one leader, the lock's is better.
		case len(s.Terms) > 0 && !c.term.rival && c.to.Sub(c.from) <= slack:
			// So short a term within another has the time of a wrong clock.
		case !slices.ContainsFunc(s.Terms, func(t *Term) bool { return !t.rivals(c.term.actor) }):
			s.Terms = append(s.Terms, c.term)
		}
	}
	if len(s.Terms) > 0 {
		s.Maybe = slices.DeleteFunc(s.Maybe, func(t *Term) bool { return len(s.Terms) > 1 || !t.rivals(s.Terms[0].actor) })
	}
	switch {
	case len(s.Terms) > 1:
		s.Leaders = TwoLeaders
		slices.SortStableFunc(s.Terms, func(a, b *Term) int { return a.First.Compare(b.First) })
	case len(s.Terms) == 1 && len(s.Maybe) == 0:
		s.Leaders = OneLeader
	case len(s.Terms) == 1:
		s.Leaders = UnknownLeaders
	case vacant.why != "" && len(s.Maybe) == 0:
		s.Leaders, s.Why, s.Source = NoLeader, vacant.why, vacant.source
	default:
		s.Leaders, s.Why, s.Source = UnknownLeaders, cmp.Or(vacant.why, hidden.why), cmp.Or(vacant.source, hidden.source)
	}
	return s
}
