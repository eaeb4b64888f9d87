package act

import (
	"context"
	"fmt"
	"strings"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// evict evicts the leader's pod, and no later one of the same name.
func (a *attempt) evict(ctx context.Context, client *cluster.Client, dryRun bool) error {
	pod := a.Leader().Pod
	err := client.Evict(ctx, pod, dryRun)
	a.landed = !dryRun && (err == nil || mayHaveLanded(err))

	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return fmt.Errorf("a PodDisruptionBudget does not allow evicting pod %s now: %s. Add a ready replica, or relax the budget; see: %s",
			pod.Name, strings.TrimSuffix(cause.Message, "."), a.Kubectl.Line(pod.Namespace, "get", "poddisruptionbudgets"))
	}
	switch {
	case err == nil:
		return nil
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return fmt.Errorf("%w after the plan was made: pod %s is gone", errMoved, pod.Name)
	case strings.Contains(err.Error(), "more than one PodDisruptionBudget"):
		a.landed = false // A refusal, though its code is 500.
	}
	return fmt.Errorf("cannot evict pod %s: %w", pod.Name, err)
}

func (r *Runner) runEvict(ctx context.Context, a *attempt) (successor string, err error) {
	if err := a.checkLeader(); err != nil {
		return "", err
	}
	t := a.batchState
	t.evicting.Do(func() {
		t.evictErr = a.evict(ctx, r.Client, false)
		t.evicted = a.landed
		t.wrote.Store(a.landed)
	})
	if a.landed = t.evicted; t.evictErr != nil {
		return "", t.evictErr
	}
	a.report(0, "Evicted pod %s; waiting for it to end, and for a standby to take the lock", a.Leader().Name())
	if !a.Lock.Expires() || a.NoWait {
		return a.awaitOther(ctx)
	}

	// The lock expires whether or not the pod's work has stopped, so the pod comes first.
	deadline := time.Now().Add(a.successorTimeout(0))
	switch r.awaitOldLeader(ctx, a, deadline).State {
	case plan.OldLeaderRunning:
		return "", fmt.Errorf("pod %s was evicted, and is still running", a.Leader().Name())
	case plan.OldLeaderUnknown:
		return a.awaitOther(ctx)
	default:
	}
	if err := a.refresh(ctx); err != nil {
		return "", err
	}
	// From now on, only a new pod of the same name can renew under the old identity.
	last := a.current.Record
	return a.awaitSuccessor(ctx, deadline, func() (bool, error) {
		return a.current.Holder == a.Lock.Holder && a.current.RenewTime.Equal(last.RenewTime) || lock.IsPlaceholder(a.current.Holder), nil
	})
}
