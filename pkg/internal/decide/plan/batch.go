package plan

import (
	"cmp"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Batch is the plans for the locks of one process. Losing any lock most likely
// ends that process, so they are carried out together: one restart, not several.
type Batch []*Plan

// Batches groups plans, and puts the control plane last: the others may need it in
// order to recover.
func Batches(plans []*Plan) []Batch {
	var batches []Batch
	for _, p := range plans {
		i := slices.IndexFunc(batches, func(b Batch) bool { return sameProcess(b[0].Leader(), p.Leader()) })
		if i < 0 {
			i, batches = len(batches), append(batches, nil)
		}
		batches[i] = append(batches[i], p)
	}
	slices.SortStableFunc(batches, func(a, b Batch) int { return cmp.Compare(a.rank(), b.rank()) })
	return batches
}

func sameProcess(a, b election.Holder) bool {
	if a.Pod != nil || b.Pod != nil { // Two pods on one node may both have its name as their identity.
		return a.Pod != nil && b.Pod != nil && a.PodKey == b.PodKey
	}
	return election.Compare(a, b) == election.SameIdentity
}

func (b Batch) rank() int {
	if slices.ContainsFunc(b, func(p *Plan) bool { return p.Lock.Product().ControlPlane }) {
		return 1
	}
	return 0
}
