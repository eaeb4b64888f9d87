package act

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// Run carries out one batch after another, and stops at the first that goes wrong.
// It returns a result for every plan.
func (r *Runner) Run(ctx context.Context, s *plan.Selection) []*plan.Result {
	var results []*plan.Result
	stopped := false
	for _, b := range s.Batches {
		if stopped {
			for _, p := range b {
				results = append(results, &plan.Result{Election: p.Election, Plan: p, Outcome: plan.Skipped})
			}
			continue
		}
		for _, result := range r.runBatch(ctx, b, len(s.Plans()) > 1) {
			stopped = stopped || result.Err != nil
			// That is no reason to stop: the election works, and the others can move.
			if result.Err == nil && result.Plan.Avoid.Has(result.Successor) {
				result.Outcome = plan.Failed
				result.Err = fmt.Errorf("%s: the successor, %s, is in %s again", result.Election.Key, result.Successor.Name(), result.Plan.Avoid)
			}
			r.Done(result)
			results = append(results, result)
		}
	}
	return results
}

// RunAgreed is Run after a question, during which anything may have changed. It plans
// again, and carries out only the plans that are still the same.
func (r *Runner) RunAgreed(ctx context.Context, agreed *plan.Selection, q election.Question, options plan.Options) ([]*plan.Result, error) {
	q.Depth = election.DepthHistory
	answer, err := collect.Live(ctx, r.Client, q)
	if err == nil && len(answer.Missing) > 0 {
		err = answer.Missing[0]
	}
	var fresh *plan.Selection
	if err == nil {
		fresh, err = r.Plan(ctx, answer, q, options)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot check the plan again, so nothing was written: %w", err)
	}
	fresh.Restrict(agreed.Agreed)
	refused := slices.DeleteFunc(fresh.Refused, func(now *plan.Result) bool {
		return slices.ContainsFunc(agreed.Refused, func(before *plan.Result) bool { return before.Election.Key == now.Election.Key })
	})
	for _, result := range refused {
		r.Done(result)
	}
	return append(r.Run(ctx, fresh), refused...), nil
}

// batchState is what the attempts of a batch share.
type batchState struct {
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
func (r *Runner) runBatch(ctx context.Context, b plan.Batch, several bool) []*plan.Result {
	results := make([]*plan.Result, len(b))
	var preparing, running sync.WaitGroup
	open, t := make(chan struct{}), &batchState{size: len(b)}
	preparing.Add(len(b))
	for i, p := range b {
		running.Go(func() {
			ready := sync.OnceFunc(preparing.Done)
			defer ready()
			a := r.newAttempt(p, t, r.Progress, false)
			if several {
				a.progress = func(text string, expected time.Duration) { r.Progress(p.Election.String()+": "+text, expected) }
			}
			if p.Method == plan.Fence && len(b) > 1 && p.Lock.Status == election.LockLive {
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
