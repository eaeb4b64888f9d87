package act

import (
	"cmp"
	"context"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// recordEvent leaves a trace of who did what on the lock. It does so also after an
// interrupt, but then with a short timeout. began is when the leader was made to stop, on the
// server's clock. It dates the end of the term, and shows whether the pod has restarted since.
func (r *Runner) recordEvent(ctx context.Context, a *attempt, result *plan.Result, began time.Time) error {
	ctx, cancel := finishing(ctx)
	defer cancel()
	l, to := result.Plan.Lock, cmp.Or(result.Successor.Identity, "a successor that was not confirmed")
	event := corev1.Event{
		Type: corev1.EventTypeNormal, Reason: snapshot.ReasonYield, FirstTimestamp: metav1.NewTime(began),
		Message: plan.EventMessage(userName(ctx, r.Client), l.Holder, to, result.Method()),
	}
	if !a.sawRenewal && l.OverdueAt(began) {
		event.Message += snapshot.NotRenewing
	}
	if result.Err != nil {
		event.Type = corev1.EventTypeWarning
	}
	return createEvent(ctx, r.Client, l.Lock, event)
}

func userName(ctx context.Context, client *cluster.Client) string {
	review, err := client.Typed.AuthenticationV1().SelfSubjectReviews().Create(ctx, &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
	if err != nil {
		return "an unknown user"
	}
	return review.Status.UserInfo.Username
}

// createEvent completes an Event about l, which ends now.
func createEvent(ctx context.Context, client *cluster.Client, l lock.Lock, event corev1.Event) error {
	key, gvk := snapshot.KeyOf(l.Object), snapshot.ResourceOf(l.Kind).GroupVersionKind()
	event.GenerateName, event.Source.Component = cluster.FieldManager+"-", cluster.FieldManager
	event.InvolvedObject = corev1.ObjectReference{
		APIVersion: gvk.GroupVersion().String(), Kind: gvk.Kind, Namespace: key.Namespace, Name: key.Name, UID: l.Object.GetUID(),
	}
	event.Count, event.LastTimestamp = 1, metav1.NewTime(client.Now())
	if event.FirstTimestamp.IsZero() {
		event.FirstTimestamp = event.LastTimestamp
	}
	_, err := client.Typed.CoreV1().Events(key.Namespace).Create(ctx, &event, metav1.CreateOptions{})
	return err
}
