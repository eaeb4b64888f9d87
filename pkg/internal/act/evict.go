package act

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// evict evicts the leader's pod, and no later one of the same name. mayHave is set unless
// the pod is known to be untouched.
func (a *attempt) evict(ctx context.Context, client *cluster.Client, dryRun bool) (mayHave bool, err error) {
	pod := a.Leader().Pod
	err = client.Evict(ctx, pod, dryRun)
	switch cause, byBudget := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); {
	case err == nil:
		return !dryRun, nil
	case byBudget:
		return false, fmt.Errorf("a PodDisruptionBudget does not allow evicting pod %s now: %s. Add a ready replica, or relax the budget; see: %s",
			pod.Name, strings.TrimSuffix(cause.Message, "."), a.Kubectl.Line(pod.Namespace, "get", "poddisruptionbudgets"))
	case apierrors.IsNotFound(err), apierrors.IsConflict(err):
		return false, fmt.Errorf("%w after the plan was made: pod %s is gone", errMoved, pod.Name)
	}
	refused := strings.Contains(err.Error(), "more than one PodDisruptionBudget") // Though its code is 500.
	return !dryRun && !refused && mayHaveLanded(err), fmt.Errorf("cannot evict pod %s: %w", pod.Name, err)
}

func (r *Runner) runEvict(ctx context.Context, a *attempt, roundTrip time.Duration) (successor string, err error) {
	if err := a.checkLeader(); err != nil {
		return "", err
	}
	last := clusterPod{r.Client, a.pod}.follow(ctx)
	defer newFence(a, roundTrip).endSteer(ctx)
	if len(a.Steer) > 0 { // A leader may release the lock by itself, as soon as it is told to stop.
		if _, err := a.evict(ctx, r.Client, true); err != nil {
			return "", err
		}
		if err := a.steerAhead(ctx); err != nil {
			return "", err
		}
	}
	if err := a.awaitGate(ctx); err != nil {
		return "", err
	}

	t := a.batchState
	a.mayStop(plan.SinceEviction)
	t.evicting.Do(func() {
		t.evicted, t.evictErr = a.evict(ctx, r.Client, false)
		t.wrote.Store(t.evicted)
	})
	if a.landed = a.landed || t.evicted; t.evictErr != nil {
		return "", t.evictErr
	}
	a.report(0, "Evicted pod %s; waiting for it to end, and for a standby to take the lock", a.Leader().Name())
	if !a.Lock.Expires() || a.NoWait {
		return a.awaitOther(ctx)
	}

	// The lock expires whether or not the pod's work has stopped, so the pod comes first.
	deadline := time.Now().Add(a.successorTimeout(0))
	if err := a.awaitEnd(ctx, last, deadline); err != nil {
		return "", err
	}
	// From now on, only a new pod of the same name can renew under the old identity.
	ended := a.current.Record
	return a.awaitSuccessor(ctx, deadline, func() (bool, error) {
		return a.current.Holder == a.Lock.Holder && a.current.RenewTime.Equal(ended.RenewTime) || lock.IsPlaceholder(a.current.Holder), nil
	})
}

// awaitEnd returns when the evicted leader has ended, and releases its lock if that is proven.
func (a *attempt) awaitEnd(ctx context.Context, last *atomic.Pointer[sighting], deadline time.Time) error {
	var (
		judged   *sighting
		unproven error
		steered  = time.Now()
	)
	for {
		seen, holds := last.Load(), a.checkLeader() == nil
		stopped := seen.gone || a.OldLeader(a.pod, seen.pod).State != plan.OldLeaderRunning
		releases := a.Releases && holds
		if releases && stopped && seen != judged {
			judged, unproven = seen, a.release(ctx, seen.pod)
		}
		switch {
		case a.Released:
			return nil
		case stopped && !releases:
			return a.refresh(ctx)
		case seen.gone:
			a.notes = append(a.notes, fmt.Sprintf("%s was left to expire: %v", a.Lock.Key(), unproven))
			return a.refresh(ctx)
		case time.Now().After(deadline):
			return fmt.Errorf("pod %s was evicted, and is still running", a.Leader().Name())
		case holds && len(a.Steer) > 0 && time.Since(steered) > plan.SteerRefresh(a.RetryPeriod()):
			steered = time.Now()
			_ = a.steerAhead(ctx) // If the steer lapses, the result shows that.
		}
		if _, err := a.await(ctx, time.Now().Add(20*time.Millisecond)); err != nil {
			return err
		}
	}
}
