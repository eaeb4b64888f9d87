package yield

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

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
	for _, b := range batches {
		// An eviction takes the pod's other locks with it. A fence would only add to
		// the time without a leader.
		if slices.ContainsFunc(b, func(p *Plan) bool { return p.Method == Evict }) {
			for _, p := range b {
				p.Method, p.Target = Evict, ""
			}
		}
	}
	slices.SortStableFunc(batches, func(a, b Batch) int { return cmp.Compare(a.rank(), b.rank()) })
	return batches
}

func sameProcess(a, b election.Holder) bool {
	if a.Pod != nil || b.Pod != nil {
		return a.Pod != nil && b.Pod != nil && a.PodKey == b.PodKey
	}
	return a.Identity == b.Identity
}

func (b Batch) rank() int {
	if slices.ContainsFunc(b, func(p *Plan) bool { return election.ProductOf(p.Lock.Lock).ControlPlane }) {
		return 1
	}
	return 0
}

// Run carries out one batch after another, and stops at the first that goes wrong.
// It returns a result for every plan, and passes each to done as it has it.
func (r *Runner) Run(ctx context.Context, batches []Batch, done func(*Result)) []*Result {
	var results []*Result
	stopped := false
	for _, b := range batches {
		if stopped {
			for _, p := range b {
				results = append(results, &Result{Election: p.Election, Plan: p, Outcome: Skipped})
			}
			continue
		}
		for _, result := range r.runBatch(ctx, b) {
			stopped = stopped || result.Err != nil
			// That is no reason to stop: the election works, and the others can move.
			if result.Err == nil && result.Plan.Avoid.Has(result.Successor) {
				result.Outcome = Failed
				result.Err = fmt.Errorf("%s: the successor, %s, is in %s again", result.Election.Key, result.Successor.Name(), result.Plan.Avoid)
			}
			done(result)
			results = append(results, result)
		}
	}
	return results
}

// team is what the attempts of a batch share.
type team struct {
	size int
	// wrote is set once any of them has sent a write.
	wrote atomic.Bool

	// Their pod is evicted once: a second request would meet a spent budget.
	evicting sync.Once
	evicted  bool
	evictErr error
}

// runBatch lets no fence go up until all are ready to, so that the process is
// still there to be timed.
func (r *Runner) runBatch(ctx context.Context, b Batch) []*Result {
	results := make([]*Result, len(b))
	var preparing, running sync.WaitGroup
	open, t := make(chan struct{}), &team{size: len(b)}
	preparing.Add(len(b))
	for i, p := range b {
		running.Go(func() {
			ready := sync.OnceFunc(preparing.Done)
			defer ready()
			a := p.newAttempt(t, r.Progress, false)
			if p.Method == Fence && len(b) > 1 && p.Lock.Status == election.LockLive {
				a.gate = func() <-chan struct{} { ready(); return open }
			} else {
				ready()
			}
			results[i] = r.run(ctx, a)
		})
	}
	preparing.Wait()
	close(open)
	running.Wait()
	return results
}
