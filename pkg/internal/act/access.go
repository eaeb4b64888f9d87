package act

import (
	"context"
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// authorize settles how the plan's lock is written, or returns a *RefusalError if the
// user lacks a permission.
func (r *Runner) authorize(ctx context.Context, p *plan.Plan) error {
	key, pod := p.Lock.Key(), p.Leader().PodKey
	writer := cluster.LockWriter{Client: r.Client, Key: key}
	var missing string
	switch {
	case !writer.May(ctx, "get"):
		missing = fmt.Sprintf("get %s in namespace %s", key, key.Namespace)
	case p.Method == plan.Evict && !r.Client.May(ctx, "create", snapshot.Pods, "eviction", pod):
		missing = "create pods/eviction in namespace " + pod.Namespace
	case (p.Method != plan.Evict || p.Releases) && !writer.Authorize(ctx):
		missing = fmt.Sprintf("patch or update %s in namespace %s", key, key.Namespace)
	default:
		r.writers[p.Lock] = writer
		return r.authorizeOtherHalf(ctx, p)
	}
	return &plan.RefusalError{Election: p.Election, Reason: fmt.Sprintf("permission is missing: you may not %s. Ask for it, or use --as or another --context", missing)}
}

func (r *Runner) authorizeOtherHalf(ctx context.Context, p *plan.Plan) error {
	other := p.OtherHalf()
	if other == nil {
		return nil
	}
	writer := cluster.LockWriter{Client: r.Client, Key: other.Key()}
	if writer.Authorize(ctx) {
		r.writers[other] = writer
		return nil
	}
	risk := fmt.Sprintf("you may not patch or update %s, and a standby that reads only that could start while the leader still works", other.Key())
	if !p.Force {
		return &plan.RefusalError{Election: p.Election, Reason: "permission is missing: " + risk, Forcible: true}
	}
	p.Warnings = append(p.Warnings, risk)
	return nil
}

// newAttempt returns an attempt on the cluster, for a plan that was authorized.
func (r *Runner) newAttempt(p *plan.Plan, t *batchState, progress Progress, dryRun bool) *attempt {
	writer := r.writers[p.Lock]
	writer.DryRun = dryRun
	a := newAttempt(p, &clusterStore{LockWriter: writer, role: p.Lock.Role}, t, progress)
	if pod := p.Leader().Pod; pod != nil {
		a.podStatus = clusterPod{r.Client, pod}
		if p.HoldsSide() {
			a.sideGone = func(ctx context.Context) bool { return r.sideIsGone(ctx, p) }
		}
	}
	if other := p.OtherHalf(); other != nil && r.writers[other].Client != nil {
		half := *p
		half.Lock = other
		a.otherHalf = newAttempt(&half, &clusterStore{LockWriter: r.writers[other]}, t, quiet)
	}
	return a
}
