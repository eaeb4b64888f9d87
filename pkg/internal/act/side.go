package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var errSideGone = errors.New("the pods of the held side are gone")

// holdUntilSideIsGone is hold, which ends with errSideGone once nobody is left to hold back.
func (f *fence) holdUntilSideIsGone(ctx context.Context) error {
	if f.sideGone == nil {
		return f.hold(ctx)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		// Twice in a row, since a controller takes a moment to replace a pod.
		for before := false; cluster.Sleep(ctx, 2*time.Second) == nil; {
			gone := f.sideGone(ctx)
			if gone && before {
				stop(errSideGone)
			}
			before = gone
		}
	}()
	return f.hold(ctx)
}

// sideIsGone is false also if pods cannot be read.
func (r *Runner) sideIsGone(ctx context.Context, p *plan.Plan) bool {
	now := snapshot.New()
	_, err := r.Client.List(ctx, cluster.Query{Resource: snapshot.Pods, Namespace: p.Leader().Pod.Namespace, Cached: true}, now.Add)
	return err == nil && p.SideIsGone(now)
}

// judgeHeldSide fails unless the other side has stopped meanwhile.
func (r *Runner) judgeHeldSide(ctx context.Context, a *attempt, successor election.Holder) error {
	answer, err := collect.Live(ctx, r.Client, election.Question{Namespace: a.Election.Namespace, Refs: []election.Ref{{Name: a.Election.Name}}})
	if err == nil && len(answer.Gaps) == 0 && len(answer.Elections) == 1 && answer.Elections[0].State == election.Held {
		return nil
	}
	return wrongLeaderError{fmt.Errorf("the --hold time has ended, and %s has taken %s: the split brain is back. Run yield with --hold again, and %s", successor.Name(), a.Lock.Key(), a.Meanwhile())}
}
