package act

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// DryRun writes nothing. With onServer, the server checks the first write of each plan.
func (r *Runner) DryRun(ctx context.Context, s *plan.Selection, onServer bool) (results []*plan.Result) {
	for _, p := range s.Plans() {
		result := &plan.Result{Election: p.Election, Plan: p, Outcome: plan.Planned}
		if onServer {
			if err := r.tryFirstWrite(ctx, p); err != nil {
				result.Outcome, result.Err = plan.Failed, fmt.Errorf("%s: the server would not accept the write: %w", p.Election.Key, err)
			}
		}
		r.Done(result)
		results = append(results, result)
	}
	return results
}

func (r *Runner) tryFirstWrite(ctx context.Context, p *plan.Plan) (err error) {
	a := r.newAttempt(p, &batchState{}, quiet, true)
	for range maxTries {
		if err = a.refresh(ctx); err == nil {
			err = a.checkLeader()
		}
		switch {
		case err != nil:
		case p.Method == plan.Evict:
			_, err = a.evict(ctx, r.Client, true)
		case p.Method == plan.Release:
			err = a.rewrite(ctx, a.store.replace, plan.Released(a.current.Record))
		case p.Method == plan.Prefer:
			err = a.rewrite(ctx, a.store.replace, a.preference())
		case p.Method == plan.Ask:
			_, err = a.writeRequest(ctx)
		default:
			f := newFence(a, 0)
			err = f.put(ctx, a.store.replace, f.record(f.term+time.Second), 0)
		}
		if !apierrors.IsConflict(err) {
			break
		}
	}
	return err
}
