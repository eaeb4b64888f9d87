package exporter

import (
	"cmp"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// counts only ever rise, for as long as their election exists.
type counts struct {
	handovers  int
	leaderless time.Duration
}

type tally struct {
	counts
	leader string
	// vacant is set while there is no leader, and blind while that is not known.
	vacant, blind bool
	// counted is the time up to which leaderless is settled.
	counted time.Time
}

// tallies keep the counters of each election.
type tallies map[snapshot.Key]*tally

func (ts tallies) apply(c history.Change) {
	switch c.Type {
	case history.Blind, history.Sighted:
		for _, t := range ts {
			t.advance(c.Time)
			t.blind = c.Type == history.Blind
		}
	case history.Deleted:
		delete(ts, c.Election)
	default:
		if ts[c.Election] == nil {
			ts[c.Election] = &tally{leader: c.From, counted: c.Time}
		}
		ts[c.Election].apply(c)
	}
}

func (t *tally) apply(c history.Change) {
	if !t.vacant && c.LeaderlessSeconds != nil {
		// Only now is it known that the leader stopped at its last renewal.
		since := time.Duration(*c.LeaderlessSeconds * float64(time.Second))
		t.leaderless += max(min(since, c.Time.Sub(t.counted)), 0)
	}
	t.advance(c.Time)
	if c.To != "" && t.leader != "" && c.To != t.leader {
		t.handovers++
	}
	t.leader = cmp.Or(c.To, t.leader)
	t.vacant = vacant(c.State)
}

func vacant(state election.State) bool {
	return state == election.Released || state == election.Expired || state == election.Yielding || state == election.Stuck
}

func (t *tally) advance(now time.Time) {
	if !now.After(t.counted) {
		return
	}
	if t.vacant && !t.blind {
		t.leaderless += now.Sub(t.counted)
	}
	t.counted = now
}

// read includes the gaps that still last at now. It settles them that far, so
// that a change dated just before now cannot make a counter fall.
func (ts tallies) read(now time.Time) map[snapshot.Key]counts {
	all := make(map[snapshot.Key]counts, len(ts))
	for key, t := range ts {
		if t.vacant {
			t.advance(now)
		}
		all[key] = t.counts
	}
	return all
}
