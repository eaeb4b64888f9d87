package history

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Counts are the handovers of an election, and its time without a leader.
type Counts struct {
	// Handovers counts the times that another led than before. Several while nothing was
	// seen count as one, or as none.
	Handovers int
	// Leaderless is exact after a release. Otherwise it starts at the last renewal.
	Leaderless time.Duration
}

// count adds up what spans show from a time on. All commands count through it.
func count(spans []Span, since time.Time) (c Counts) {
	var leader *Term
	for _, s := range spans {
		if s.Unrenewed() {
			c.Leaderless += max(s.End.Sub(snapshot.Latest(s.Start, since)), 0)
		}
		if len(s.Terms) != 1 {
			continue
		}
		if leader != nil && s.Terms[0].differs(leader.actor) && !s.Start.Before(since) {
			c.Handovers++
		}
		leader = s.Terms[0]
	}
	return c
}

// Counter counts the changes of one election as they come, in bounded memory.
type Counter struct {
	// recent has the changes that a later one may still correct, and settled counts the rest.
	recent           []Change
	settled, highest Counts
}

// Add takes the next change.
func (r *Counter) Add(c Change) {
	const kept = 16
	if c.Type == Renewed {
		return
	}
	c.After, c.Message = nil, ""
	if r.recent = append(r.recent, c); c.Type != Elected && (len(r.recent) < kept || c.Type == Sighted) {
		return
	}
	// Start again, as a watch would that began just before c.
	r.settled = r.upTo(c.Time)
	last := len(r.recent) - 1
	for last > 0 && r.recent[last].Type.AboutWatch() {
		last--
	}
	state := r.recent[last]
	if state.Time = c.Time; state.To != "" {
		state.From, state.LeaderlessSeconds = "", nil
	}
	if r.recent = append(r.recent[:0], state); c.Type.AboutWatch() {
		r.recent = append(r.recent, c)
	}
}

func (r *Counter) upTo(now time.Time) Counts {
	if len(r.recent) == 0 || len(r.recent) == 1 && r.recent[0].To != "" && r.recent[0].From == "" {
		return r.settled
	}
	c := count(Story{}.with(watched(r.recent, now)).Spans(), r.recent[0].Time)
	return Counts{r.settled.Handovers + c.Handovers, r.settled.Leaderless + c.Leaderless}
}

// At returns the counts up to now. They never fall, as a Prometheus counter must not.
func (r *Counter) At(now time.Time) Counts {
	c := r.upTo(now)
	r.highest = Counts{max(r.highest.Handovers, c.Handovers), max(r.highest.Leaderless, c.Leaderless.Round(time.Millisecond))}
	return r.highest
}
