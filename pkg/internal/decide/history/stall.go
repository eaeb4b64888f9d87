package history

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const (
	stallLeaders = 3
	stallWindow  = time.Minute
)

// Loss is a term that has an End, in the story of its election.
type Loss struct {
	*Term
	Story *Story
}

// Stall is a time in which several unrelated leaders lost their locks.
type Stall struct {
	// Losses are oldest first.
	Losses []Loss
	// Server is set if the API server or etcd stalled. Otherwise Node is the one node on which
	// all the leaders ran, or is empty if nothing shows where they did.
	Server bool
	Node   string
}

// Start returns the time of the first loss.
func (s Stall) Start() time.Time { return s.Losses[0].End.At }

// End returns the time of the last loss.
func (s Stall) End() time.Time { return s.Losses[len(s.Losses)-1].End.At }

// stallCauses returns those that a stall gives, the most telling first. A client's rate
// limiter reports a request that has no time left as its own.
func stallCauses() []electorlog.Cause {
	return []electorlog.Cause{electorlog.Etcd, electorlog.Unreachable, electorlog.Timeout, "", electorlog.ClientThrottled}
}

// Telling returns the end whose cause says most about the stall. It has no Cause if none does.
func (s Stall) Telling() End {
	end := slices.MinFunc(s.Losses, func(a, b Loss) int {
		return slices.Index(stallCauses(), a.End.Cause) - slices.Index(stallCauses(), b.End.Cause)
	}).End
	if end.Cause == electorlog.ClientThrottled {
		return End{}
	}
	return *end
}

// stallLosses returns the terms of s that ended as they do in a stall.
func (s *Story) stallLosses() (losses []Loss) {
	if e := s.Election; e != nil && (!e.Primary().Expires() || e.Primary().Product().OnDemand) {
		return nil
	}
	for _, t := range s.Terms {
		if end := t.End; end != nil && !end.At.IsZero() && (end.Lost && !end.Yielded && slices.Contains(stallCauses(), end.Cause) || end.ExitedAsLoser()) {
			losses = append(losses, Loss{t, s})
		}
	}
	return losses
}

// Stalls returns those among all elections that were read or logged, oldest first. A stall
// begins with a minute that has enough losses, and takes in those next to it.
func (p *Past) Stalls() (stalls []Stall) {
	var losses []Loss
	for _, e := range p.answer.All {
		if p.MayShowLoss(e) {
			losses = append(losses, p.Story(e).stallLosses()...)
		}
	}
	for _, s := range p.Lockless(Filter{}.Keeps) {
		losses = append(losses, s.stallLosses()...)
	}
	slices.SortStableFunc(losses, func(a, b Loss) int { return a.End.At.Compare(b.End.At) })
	for first, end := 0, 0; first < len(losses); first++ {
		for end < len(losses) && losses[end].End.At.Sub(losses[first].End.At) <= stallWindow {
			end++
		}
		if !ofEnoughPrograms(losses[first:end]) {
			continue
		}
		for end < len(losses) && losses[end].End.At.Sub(losses[end-1].End.At) <= stallWindow {
			end++
		}
		stalls, first = append(stalls, newStall(losses[first:end])), end-1
	}
	return stalls
}

func ofEnoughPrograms(losses []Loss) bool {
	programs := sets.New[snapshot.WorkloadRef]()
	return slices.ContainsFunc(losses, func(l Loss) bool {
		own := snapshot.WorkloadRef{Namespace: l.Story.Namespace, Name: cmp.Or(l.Story.Name, l.Story.writer)}
		if l.Pod != nil {
			own.Namespace, own.Name = l.Pod.Namespace, l.Pod.Name
		}
		return programs.Insert(cmp.Or(l.Workload, own)).Len() >= stallLeaders
	})
}

// newStall needs two nodes to blame the server, unless the errors are etcd's own.
func newStall(losses []Loss) Stall {
	nodes, etcd := map[string][]Loss{}, 0
	for _, l := range losses {
		if l.Node != "" {
			nodes[l.Node] = append(nodes[l.Node], l)
		}
		if l.End.Cause == electorlog.Etcd {
			etcd++
		}
	}
	stall := Stall{Losses: losses, Server: len(nodes) > 1 || etcd >= stallLeaders}
	for node, onNode := range nodes {
		if !stall.Server && ofEnoughPrograms(onNode) {
			stall.Node, stall.Losses = node, onNode
		}
	}
	return stall
}

// Leaders returns the first loss of each process, as one may have held several locks.
func (s Stall) Leaders() (leaders []Loss) {
	seen := sets.New[[2]string]()
	for _, l := range s.Losses {
		if process := [2]string{l.Name(), l.End.Container}; !seen.Has(process) {
			seen.Insert(process)
			leaders = append(leaders, l)
		}
	}
	return leaders
}
