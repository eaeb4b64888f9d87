package history

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Story is the past of one election.
type Story struct {
	// Context is empty unless a watch of several clusters recorded it.
	Context string
	// Key lacks what a log does not name.
	snapshot.Key
	// Election is nil if its lock was not read.
	Election *election.Election
	// Terms are oldest first. Others may have come between them.
	Terms []*Term
	// Missing counts the changes of holder that the lock has counted, and no term shows.
	Missing int

	facts facts
	// complete, if set, is the time since which no term is missing.
	complete time.Time
	// writer names the log that tells of a lock without naming it.
	writer string
}

// with returns the story that s and more facts tell.
func (s Story) with(more ...facts) *Story {
	s.facts.list, s.facts.oneLock = slices.Clip(s.facts.list), s.facts.oneLock || s.Election == nil || s.facts.list == nil
	for _, fs := range more {
		s.facts = facts{
			list: append(s.facts.list, fs.list...), lease: max(s.facts.lease, fs.lease), end: snapshot.Latest(s.facts.end, fs.end),
			oneLock: s.facts.oneLock && fs.oneLock, waitsOutDeletion: s.facts.waitsOutDeletion || fs.waitsOutDeletion,
		}
	}
	s.Terms = s.facts.terms()
	s.complete, s.Missing = s.facts.uncounted(s.Terms)
	s.Terms = slices.DeleteFunc(slices.Clone(s.Terms), s.rulesOut)
	return &s
}

// rulesOut reports whether t is only a guess, and would have left a trace: an Event, as the term
// before it did, or one more in the lock's count. An identity that leads again may leave neither.
func (s *Story) rulesOut(t *Term) bool {
	if !t.Inferred || t.End.Lost {
		return false
	}
	former := s.LastTerm(func(known *Term) bool { return !known.Inferred && known.First.Before(t.First) })
	again := s.LastTerm(func(known *Term) bool { return !known.Inferred && !known.unique() && known.is(t.actor) })
	return former != nil && again == nil && (!s.complete.IsZero() || former.Began && slices.Contains(former.Sources, FromEvent))
}

// Former returns the last term that is not the present leader's, or nil.
func (s *Story) Former() *Term {
	return s.LastTerm(func(t *Term) bool { return !t.Current })
}

// LastTerm returns the latest term that fits, or nil.
func (s *Story) LastTerm(fits func(*Term) bool) *Term { return lastOf(s.Terms, fits) }

func lastOf(terms []*Term, fits func(*Term) bool) *Term {
	for _, t := range slices.Backward(terms) {
		if fits(t) {
			return t
		}
	}
	return nil
}

// Gap is a time between two leaders, or before the first or after the last that is known.
type Gap struct {
	Start, End time.Time
	// Least is the time in which it is proven that nobody led.
	Least time.Duration
	// Open is set if nothing shows its start, or its end.
	Open    bool
	Sources []Source
	// After is the term before it, or nil.
	After *Term
}

// Gaps returns the times of which some fact says that nobody led, or may have led. A long
// time of which nothing is known is no part of a gap.
func Gaps(spans []Span) (gaps []Gap) {
	within := func(i int) bool {
		s := spans[i]
		afterEnd := i > 0 && (spans[i-1].Unrenewed() || len(spans[i-1].Terms) == 1 && spans[i-1].Terms[0].End != nil)
		return s.Unrenewed() || len(s.Terms) == 0 && afterEnd && s.Length() <= shutdownTime && i+1 < len(spans)
	}
	for i := 0; i < len(spans); i++ {
		if !within(i) {
			continue
		}
		gap := Gap{Start: spans[i].Start, Open: true}
		if i > 0 && len(spans[i-1].Terms) > 0 {
			gap.After, gap.Open = spans[i-1].Terms[0], false
			if end := gap.After.End; end != nil {
				gap.Sources = end.Sources
			}
		}
		for ; i < len(spans) && within(i); i++ {
			if gap.End = spans[i].End; spans[i].Leaders == NoLeader {
				gap.Least += spans[i].Length()
			}
			if source := spans[i].Source; source != "" {
				gap.Sources = withSources(gap.Sources, source)
			}
		}
		gap.Open = gap.Open || i == len(spans) || len(spans[i].Terms) == 0
		gaps = append(gaps, gap)
	}
	return gaps
}
