package lab

import (
	"context"
	"encoding/json"
	"sync"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
)

// podStatus keeps a Pod object's status in step with its container. It writes
// in the background so that, as on a real node, an unreachable API server does
// not delay a restart.
type podStatus struct {
	client  corev1client.PodInterface
	pod     *corev1.Pod
	changed chan struct{}

	mu        sync.Mutex
	container corev1.ContainerStatus
	since     metav1.Time // of the last start or exit
}

func newPodStatus(client corev1client.PodInterface, pod *corev1.Pod) *podStatus {
	s := &podStatus{client: client, pod: pod, changed: make(chan struct{}, 1)}
	s.container.Name, s.container.Image = pod.Spec.Containers[0].Name, pod.Spec.Containers[0].Image
	s.setRunning()
	return s
}

func (s *podStatus) setRunning() {
	s.since = metav1.Now()
	s.container.Ready, s.container.Started = true, ptr.To(true)
	s.container.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: s.since}}
}

func (s *podStatus) restarted() {
	s.update(func() {
		s.container.RestartCount++
		s.setRunning()
	})
}

func (s *podStatus) exited(e exit) {
	s.update(func() {
		terminated := &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: s.since, FinishedAt: metav1.Now()}
		switch {
		case e.killed:
			terminated.Reason, terminated.ExitCode = "Error", 137
		case e.err != nil:
			terminated.Reason, terminated.ExitCode, terminated.Message = "Error", 1, e.err.Error()
		}
		s.since = terminated.FinishedAt
		s.container.Ready, s.container.Started = false, ptr.To(false)
		s.container.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
		s.container.LastTerminationState = corev1.ContainerState{Terminated: terminated}
	})
}

func (s *podStatus) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	select {
	case s.changed <- struct{}{}:
	default:
	}
}

// publish writes the status after each change, until ctx ends.
func (s *podStatus) publish(ctx context.Context) {
	for {
		select {
		case <-s.changed:
			// After a very long outage, the next change makes up for this one.
			_ = retry(ctx, s.write)
		case <-ctx.Done():
			return
		}
	}
}

func (s *podStatus) write(ctx context.Context) error {
	patch, err := json.Marshal(struct {
		Status corev1.PodStatus `json:"status"`
	}{s.current()})
	if err != nil {
		return err
	}
	// A strategic merge keeps conditions that others have set.
	_, err = s.client.Patch(ctx, s.pod.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{FieldManager: "kubelet"}, "status")
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

func (s *podStatus) current() corev1.PodStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	ready := corev1.ConditionFalse
	if s.container.Ready {
		ready = corev1.ConditionTrue
	}
	created := s.pod.CreationTimestamp
	return corev1.PodStatus{
		Phase:     corev1.PodRunning,
		StartTime: &created,
		Conditions: []corev1.PodCondition{
			{Type: corev1.PodScheduled, Status: corev1.ConditionTrue, LastTransitionTime: created},
			{Type: corev1.PodInitialized, Status: corev1.ConditionTrue, LastTransitionTime: created},
			{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: s.since},
			{Type: corev1.PodReady, Status: ready, LastTransitionTime: s.since},
		},
		ContainerStatuses: []corev1.ContainerStatus{s.container},
	}
}
