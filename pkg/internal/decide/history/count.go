package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Counts are the handovers of an election, and its time without a leader.
type Counts struct {
	// Handovers counts the times that another identity led than before. Several
	// while nothing was seen count as one, or as none.
	Handovers int
	// Leaderless is exact after a release. Otherwise it starts at the last renewal.
	Leaderless time.Duration
}

// counter adds spans up, in order. All commands count through it.
type counter struct {
	Counts
	leader string
}

// add reports whether s begins with a handover.
func (c *counter) add(s Span) (handover bool) {
	if c.leader = cmp.Or(c.leader, s.former); s.Phase.leaderless() {
		c.Leaderless += s.Length()
	}
	if s.Phase != PhaseLed {
		return false
	}
	if handover = c.leader != "" && election.Compare(election.Holder{Identity: c.leader}, election.Holder{Identity: s.Holder}) != election.SameIdentity; handover {
		c.Handovers++
	}
	c.leader = s.Holder
	return handover
}

// HandoversBetween counts the handovers between two readings of one lock. The
// electors' own count shows also those that came and went in between.
func HandoversBetween(was, is *election.Lock) int {
	c := counter{leader: was.Holder}
	if is.Holder != "" {
		c.add(Span{Phase: PhaseLed, Holder: is.Holder})
	}
	return max(c.Handovers, is.Transitions-was.Transitions)
}

// runningCount counts the changes of one election as they come, in bounded memory.
type runningCount struct {
	// recent has the spans that a later change may still correct, and settled the rest.
	recent  spanList
	settled counter
	highest Counts
}

func (r *runningCount) apply(c Change) {
	const kept = 8
	if c.Type == Renewed {
		return
	}
	e, _ := eventOf(c)
	r.recent.apply(e)
	if n := len(r.recent.spans) - kept; n > 0 {
		for _, s := range r.recent.spans[:n] {
			r.settled.add(s)
		}
		r.recent.spans = slices.Delete(r.recent.spans, 0, n)
	}
}

// at returns the counts up to now. They never fall, as a Prometheus counter must not.
func (r *runningCount) at(now time.Time) Counts {
	c := r.settled
	for _, s := range r.recent.close(now) {
		c.add(s)
	}
	r.highest = Counts{max(r.highest.Handovers, c.Handovers), max(r.highest.Leaderless, c.Leaderless.Round(time.Millisecond))}
	return r.highest
}
