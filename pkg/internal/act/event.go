package act

import (
	"context"
	"fmt"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// recordEvent leaves a trace of who did what on the lock. It does so also after an
// interrupt, but then with a short timeout. began, on the server's clock, lets a later plan
// tell whether the old leader has restarted since.
func (r *Runner) recordEvent(ctx context.Context, result *plan.Result, began time.Time) error {
	ctx, cancel := finishing(ctx)
	defer cancel()

	user := "an unknown user"
	if review, err := r.Client.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{}); err == nil {
		user = review.Status.UserInfo.Username
	}
	l := result.Plan.Lock
	to, kind := "a successor that was not confirmed", corev1.EventTypeNormal
	if result.Successor.Identity != "" {
		to = result.Successor.Identity
	}
	if result.Err != nil {
		kind = corev1.EventTypeWarning
	}
	gvk, now := snapshot.ResourceOf(l.Kind).GroupVersionKind(), metav1.NewTime(r.Client.Now())
	_, err := r.Client.Typed.CoreV1().Events(l.Key().Namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s.%x", cluster.FieldManager, now.UnixNano())},
		InvolvedObject: corev1.ObjectReference{
			APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind, Namespace: l.Key().Namespace, Name: l.Key().Name, UID: l.Object.GetUID(),
		},
		Type:    kind,
		Reason:  snapshot.ReasonYield,
		Message: plan.EventMessage(user, l.Holder, to, result.Method()),
		Source:  corev1.EventSource{Component: cluster.FieldManager},
		Count:   1, FirstTimestamp: metav1.NewTime(began), LastTimestamp: now,
	}, metav1.CreateOptions{})
	return err
}
