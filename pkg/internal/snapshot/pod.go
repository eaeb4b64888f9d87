package snapshot

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Pod is what elections need to know of a pod.
type Pod struct {
	Key
	UID     types.UID
	Created time.Time
	// Deadline is set once the pod is terminating: the end of its grace period.
	Deadline time.Time
	// Owner is the pod's controller; zero if it has none.
	Owner WorkloadRef
	*Template

	// Brief is set if only the metadata was read: of the rest, and of Template,
	// only the labels are known.
	Brief bool

	Node     string
	Hostname string // spec.hostname
	IP       string
	Phase    corev1.PodPhase
	Reason   string // status.reason, such as Evicted
	// VolumeClaim is the first PersistentVolumeClaim that it mounts, if any.
	VolumeClaim string
	// LocalData is set if it has an emptyDir volume. It is not saved.
	LocalData bool
	// Collected is set if the pod garbage collector has written its status.
	Collected bool
	// Debugged is set if it has ephemeral containers. It is not saved.
	Debugged bool
	// Ready and Unready are both false if the status does not say.
	Ready, Unready bool
	// ReadySince is when Ready last changed, to either value.
	ReadySince time.Time
	Statuses   []ContainerStatus
}

const byGarbageCollector = "DeletionByPodGC"

// ContainerStatus is the history of one of a pod's containers.
type ContainerStatus struct {
	Name     string
	Restarts int32
	// Started is zero unless the container is running.
	Started time.Time
	// Waiting is the reason why it is not running, such as CrashLoopBackOff.
	Waiting string
	// LastExit is nil if it has never ended, or if the kubelet has lost that.
	LastExit *Exit
}

// EndedBy returns when the container last ended; zero if it never did, or that is not known.
// The kubelet loses an exit, and the log before it, when the dead container is removed from the
// node. The result is then the time of the restart.
func (s ContainerStatus) EndedBy() time.Time {
	switch {
	case s.HasExit():
		return s.LastExit.Finished
	case s.Restarts > 0:
		return s.Started
	}
	return time.Time{}
}

// HasExit reports whether the kubelet saw the container end, and still knows when.
func (s ContainerStatus) HasExit() bool { return s.LastExit != nil && !s.LastExit.Finished.IsZero() }

// Terminating reports whether the pod is being deleted.
func (p *Pod) Terminating() bool { return !p.Deadline.IsZero() }

// Finished reports whether the pod's containers have ended for good.
func (p *Pod) Finished() bool {
	return p.Phase == corev1.PodSucceeded || p.Phase == corev1.PodFailed
}

// Running reports whether the pod runs and is meant to go on running.
func (p *Pod) Running() bool { return p.Phase == corev1.PodRunning && !p.Terminating() }

// StatusOf returns the status of one of the pod's containers; zero if not known.
func (p *Pod) StatusOf(c Container) ContainerStatus {
	if i := slices.IndexFunc(p.Statuses, func(s ContainerStatus) bool { return s.Name == c.Name || c.Name == "" }); i >= 0 {
		return p.Statuses[i]
	}
	return ContainerStatus{}
}

func (s *Snapshot) addPod(in *corev1.Pod, brief bool) {
	key := KeyOf(in)
	if known := s.Pods[key]; brief && known != nil && !known.Brief {
		return
	}
	pod := &Pod{
		Key:      key,
		UID:      in.UID,
		Created:  in.CreationTimestamp.UTC(),
		Owner:    controllerOf(in),
		Brief:    brief,
		Node:     in.Spec.NodeName,
		Hostname: in.Spec.Hostname,
		IP:       in.Status.PodIP,
		Phase:    in.Status.Phase,
		Reason:   in.Status.Reason,
		Debugged: len(in.Spec.EphemeralContainers) > 0,
	}
	if in.DeletionTimestamp != nil {
		pod.Deadline = in.DeletionTimestamp.UTC()
	}
	if i := slices.IndexFunc(in.Spec.Volumes, func(v corev1.Volume) bool { return v.PersistentVolumeClaim != nil }); i >= 0 {
		pod.VolumeClaim = in.Spec.Volumes[i].PersistentVolumeClaim.ClaimName
	}
	pod.LocalData = slices.ContainsFunc(in.Spec.Volumes, func(v corev1.Volume) bool { return v.EmptyDir != nil })
	pod.Template = s.share(pod.Owner, newTemplate(in.Labels, &in.Spec))
	// The fallbacks are for dumps that have been cut down.
	if started := in.Status.StartTime; pod.Created.IsZero() && started != nil {
		pod.Created = started.UTC()
	}
	if statuses := in.Status.ContainerStatuses; len(statuses) > 0 {
		pod.Unready = slices.ContainsFunc(statuses, func(c corev1.ContainerStatus) bool { return !c.Ready })
		pod.Ready = !pod.Unready
	}
	for _, c := range in.Status.Conditions {
		pod.Collected = pod.Collected || c.Reason == byGarbageCollector
		if c.Type == corev1.PodReady {
			pod.Ready, pod.ReadySince = c.Status == corev1.ConditionTrue, c.LastTransitionTime.UTC()
			pod.Unready = !pod.Ready
		}
	}
	for i := range in.Status.ContainerStatuses {
		pod.Statuses = append(pod.Statuses, newContainerStatus(key, &in.Status.ContainerStatuses[i]))
	}
	for i := range in.Status.InitContainerStatuses {
		status := &in.Status.InitContainerStatuses[i]
		if slices.ContainsFunc(pod.Containers, func(c Container) bool { return c.Name == status.Name }) {
			pod.Statuses = append(pod.Statuses, newContainerStatus(key, status))
		}
	}
	s.Pods[key] = pod
}

func newContainerStatus(pod Key, in *corev1.ContainerStatus) ContainerStatus {
	status := ContainerStatus{Name: in.Name, Restarts: in.RestartCount}
	if running := in.State.Running; running != nil {
		status.Started = running.StartedAt.UTC()
	}
	if waiting := in.State.Waiting; waiting != nil {
		status.Waiting = waiting.Reason
	}
	if end := cmp.Or(in.State.Terminated, in.LastTerminationState.Terminated); end != nil {
		status.LastExit = newExit(pod, in.Name, end)
	}
	return status
}

// controllerOf falls back on a sole owner that is not marked as the controller.
func controllerOf(obj metav1.Object) WorkloadRef {
	owner := metav1.GetControllerOfNoCopy(obj)
	if owners := obj.GetOwnerReferences(); owner == nil && len(owners) == 1 {
		owner = &owners[0]
	}
	if owner == nil {
		return WorkloadRef{}
	}
	return WorkloadRef{Kind: owner.Kind, Namespace: obj.GetNamespace(), Name: owner.Name}
}
