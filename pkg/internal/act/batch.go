package act

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/client-go/util/workqueue"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// batchesAtOnce keeps the requests of a fence from waiting for those of others.
const batchesAtOnce = 20

// Run carries out one wave after another, and stops after the first that goes wrong.
// It returns a result for every plan.
func (r *Runner) Run(ctx context.Context, s *plan.Selection) (results []*plan.Result) {
	var (
		mu      sync.Mutex // Keeps the lines of one result together.
		stopped bool
	)
	progress := func(p *plan.Plan) Progress {
		return func(text string, expected time.Duration) {
			if len(s.Plans()) > 1 {
				text = p.Election.String() + ": " + text
			}
			mu.Lock()
			defer mu.Unlock()
			r.Progress(text, expected)
		}
	}
	for _, wave := range s.Waves() {
		if stopped {
			for _, p := range slices.Concat(wave...) {
				results = append(results, &plan.Result{Election: p.Election, Plan: p, Outcome: plan.Skipped})
			}
			continue
		}
		done := make([][]*plan.Result, len(wave))
		// Also after an interrupt, since each plan needs a result.
		workqueue.ParallelizeUntil(context.WithoutCancel(ctx), batchesAtOnce, len(wave), func(i int) {
			done[i] = r.runBatch(ctx, wave[i], progress)
			mu.Lock()
			defer mu.Unlock()
			for _, result := range done[i] {
				stopped = stopped || result.Err != nil
				result.CheckArea() // That is no reason to stop: the election works.
				r.Done(result)
			}
		})
		results = append(results, slices.Concat(done...)...)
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
		fresh, err = r.Plan(ctx, answer, options)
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

// runBatch stops no leader until all attempts are ready, so that its process is still
// there to be timed or followed.
func (r *Runner) runBatch(ctx context.Context, b plan.Batch, progress func(*plan.Plan) Progress) []*plan.Result {
	results := make([]*plan.Result, len(b))
	var preparing, running sync.WaitGroup
	open, t := make(chan struct{}), &batchState{size: len(b)}
	preparing.Add(len(b))
	for i, p := range b {
		running.Go(func() {
			ready := sync.OnceFunc(preparing.Done)
			defer ready()
			a := r.newAttempt(p, t, progress(p), false)
			if (p.Method == plan.Fence || p.Method == plan.Evict) && len(b) > 1 && p.Lock.Status == election.LockLive {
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
