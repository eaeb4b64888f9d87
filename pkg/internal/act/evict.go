package act

import (
	"context"
	"fmt"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
)

// evict evicts the leader's pod, and no later one of the same name.
func (a *attempt) evict(ctx context.Context, client *cluster.Client, dryRun bool) error {
	pod := a.Leader().Pod
	eviction := &policyv1.Eviction{
		ObjectMeta:    metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		DeleteOptions: &metav1.DeleteOptions{Preconditions: &metav1.Preconditions{UID: &pod.UID}},
	}
	if dryRun {
		eviction.DeleteOptions.DryRun = []string{metav1.DryRunAll}
	}
	// Without retries: a budget's refusal comes with a Retry-After, and would be
	// waited on in silence.
	err := client.Typed.PolicyV1().RESTClient().Post().AbsPath("/api/v1").Namespace(pod.Namespace).Resource("pods").Name(pod.Name).
		SubResource("eviction").MaxRetries(0).Body(eviction).Do(ctx).Error()
	a.landed = !dryRun && (err == nil || !rejected(err))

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

func (a *attempt) runEvict(ctx context.Context, client *cluster.Client) (successor string, err error) {
	if err := a.checkLeader(); err != nil {
		return "", err
	}
	t := a.team
	t.evicting.Do(func() {
		t.evictErr = a.evict(ctx, client, false)
		t.evicted = a.landed
		t.wrote.Store(a.landed)
	})
	if a.landed = t.evicted; t.evictErr != nil {
		return "", t.evictErr
	}
	a.report(0, "Evicted pod %s; waiting for it to end, and for a standby to take the lock", a.Leader().Name())
	return a.awaitOther(ctx)
}
