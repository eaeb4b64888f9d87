package history

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Lately is how long the end of a term is worth a finding, or a request for a log.
const Lately = 24 * time.Hour

// Restart is an elector's container that has ended lately.
type Restart struct {
	Pod    *snapshot.Pod
	Status snapshot.ContainerStatus
}

// Restarts returns those of the replicas of e.
func (p *Past) Restarts(e *election.Election) (restarts []Restart) {
	for _, pod := range p.Replicas(e) {
		status := pod.StatusOf(election.Elector(pod, e.Primary()))
		if exit := status.LastExit; exit != nil && e.Primary().Now.Sub(exit.Finished) <= Lately {
			restarts = append(restarts, Restart{pod, status})
		}
	}
	return restarts
}

// LastRuns returns the last run of each process among runs, in their order.
func LastRuns(runs []*electorlog.Run) (last []*electorlog.Run) {
	type process struct {
		writer    string
		pod       snapshot.Key
		container string
	}
	index := map[process]int{}
	for _, r := range runs {
		key := process{pod: r.Pod, container: r.Container}
		if r.Pod.Name == "" {
			key.writer = r.Writer()
		}
		if i, seen := index[key]; !seen {
			index[key], last = len(last), append(last, r)
		} else if !r.Until.Before(last[i].Until) {
			last[i] = r
		}
	}
	return last
}

// overlapAllowed returns how long a term may seem to go on after the next has begun.
// The clocks of two nodes differ. A leader that releases its lock does not log that,
// and goes on logging as it shuts down.
func overlapAllowed(lost bool) time.Duration {
	const clockError, gracePeriod = 5 * time.Second, 30 * time.Second
	if lost {
		return clockError
	}
	return clockError + gracePeriod
}

// Overlap is a time in which the logs of two processes both show them as leader.
type Overlap struct {
	First, Second *electorlog.Run
	Length        time.Duration
}

// LongestOverlap returns that of the runs of one lock. Its Length is zero if there is none.
func LongestOverlap(runs []*electorlog.Run) (longest Overlap) {
	terms := slices.DeleteFunc(slices.Clone(runs), func(r *electorlog.Run) bool { return r.Acquired.IsZero() })
	slices.SortStableFunc(terms, func(a, b *electorlog.Run) int { return a.Acquired.Compare(b.Acquired) })
	var leading *electorlog.Run // Of the terms so far, the one that ends last.
	for _, next := range terms {
		if leading != nil && !sameProcess(leading, next) {
			ended := leading
			if next.Until.Before(leading.Until) {
				ended = next
			}
			if length := ended.Until.Sub(next.Acquired); length > overlapAllowed(ended.Lost || ended == next) && length > longest.Length {
				longest = Overlap{leading, next, length}
			}
		}
		if leading == nil || next.Until.After(leading.Until) {
			leading = next
		}
	}
	return longest
}

// sameProcess also recognises two copies of one log, of which one may have the
// kubelet's times and the other the program's own.
func sameProcess(a, b *electorlog.Run) bool {
	const copied = 100 * time.Millisecond
	if a.Pod.Name != "" && b.Pod.Name != "" {
		return a.Pod.Name == b.Pod.Name && agree(a.Container, b.Container)
	}
	return a.Writer() == b.Writer() || a.Acquired.Sub(b.Acquired).Abs() < copied
}
