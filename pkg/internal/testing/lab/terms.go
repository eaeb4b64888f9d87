package lab

import (
	"context"
	"slices"
	"sync"
	"time"
)

// Term is a stretch of time in which one candidate did a leader's work,
// whatever the lock said. Its times carry monotonic clock readings.
type Term struct {
	Pod      string
	Identity string
	Start    time.Time
	End      time.Time // zero while the term lasts
}

// Open reports whether the term still lasted when it was read.
func (t Term) Open() bool { return t.End.IsZero() }

// Overlap is a time with two leaders. First started before Second.
type Overlap struct {
	First, Second Term
	Duration      time.Duration
}

// Gap is a time without a leader, from the end of From to the start of To.
type Gap struct {
	From, To Term
	Duration time.Duration
}

// Terms records the terms of one election, from inside its candidates. The zero
// value is ready, and safe for concurrent use.
type Terms struct {
	mu    sync.Mutex
	terms []Term        // by Start
	begun chan struct{} // closed by the next Begin; nil while nobody waits
}

// Begin records that a candidate starts to lead now. The candidate calls end
// when it has stopped; further calls do nothing.
func (t *Terms) Begin(pod, identity string) (end func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	index := len(t.terms)
	t.terms = append(t.terms, Term{Pod: pod, Identity: identity, Start: time.Now()})
	if t.begun != nil {
		close(t.begun)
		t.begun = nil
	}
	return sync.OnceFunc(func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.terms[index].End = time.Now()
	})
}

// All returns the terms so far, in the order in which they started.
func (t *Terms) All() []Term {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clone(t.terms)
}

// Wait returns the first term, past or future, that match accepts. A term is
// offered at least once after it starts, but its end wakes nobody.
func (t *Terms) Wait(ctx context.Context, match func(Term) bool) (Term, error) {
	for {
		begun := t.nextBegin()
		for _, term := range t.All() {
			if match(term) {
				return term, nil
			}
		}
		select {
		case <-begun:
		case <-ctx.Done():
			return Term{}, context.Cause(ctx)
		}
	}
}

func (t *Terms) nextBegin() <-chan struct{} {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.begun == nil {
		t.begun = make(chan struct{})
	}
	return t.begun
}

// Overlaps returns every pair of terms that ran at once. Open terms count until
// now.
func (t *Terms) Overlaps() []Overlap {
	terms := t.All()
	now := time.Now()
	var overlaps []Overlap
	for i, first := range terms {
		for _, second := range terms[i+1:] {
			shared := min(first.endOr(now).Sub(second.Start), second.endOr(now).Sub(second.Start))
			if shared > 0 {
				overlaps = append(overlaps, Overlap{First: first, Second: second, Duration: shared})
			}
		}
	}
	return overlaps
}

// Gaps returns the times between terms in which nobody led. A vacancy that no
// term has ended yet is not among them.
func (t *Terms) Gaps() []Gap {
	terms := t.All()
	if len(terms) == 0 {
		return nil
	}
	now := time.Now()
	var gaps []Gap
	last := terms[0] // of the terms so far, the one that ends last
	for _, next := range terms[1:] {
		if vacant := next.Start.Sub(last.endOr(now)); vacant > 0 {
			gaps = append(gaps, Gap{From: last, To: next, Duration: vacant})
		}
		if next.endOr(now).After(last.endOr(now)) {
			last = next
		}
	}
	return gaps
}

func (t Term) endOr(now time.Time) time.Time {
	if t.Open() {
		return now
	}
	return t.End
}
