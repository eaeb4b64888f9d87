package elect

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	recordutil "k8s.io/client-go/tools/record/util"
	"k8s.io/client-go/tools/reference"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// eventReason is that of client-go's Events.
const eventReason = "LeaderElection"

// recordEvent creates the Event that client-go would. It does without an
// EventRecorder, whose queue cannot be flushed before an exit.
func (c *client) recordEvent(ctx context.Context, about lock.Object, identity, what string, at metav1.Time) {
	ctx, cancel := c.sideContext(ctx)
	defer cancel()
	subject, err := reference.GetReference(scheme.Scheme, about)
	if err == nil {
		_, err = c.core.Events(subject.Namespace).Create(ctx, &corev1.Event{
			ObjectMeta:          metav1.ObjectMeta{Name: recordutil.GenerateEventName(subject.Name, at.UnixNano())},
			InvolvedObject:      *subject,
			Type:                corev1.EventTypeNormal,
			Reason:              eventReason,
			Message:             identity + " " + what,
			Source:              corev1.EventSource{Component: identity},
			ReportingController: "kubectl-leader.io/elect", // Tells yield that this replica tries to lead again.
			ReportingInstance:   identity,
			FirstTimestamp:      at,
			LastTimestamp:       at,
			Count:               1,
		}, metav1.CreateOptions{})
	}
	if err != nil {
		klog.FromContext(ctx).V(2).Info("Could not record an Event", "event", what, "err", err)
	}
}
