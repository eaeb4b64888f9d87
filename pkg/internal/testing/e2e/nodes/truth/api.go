package truth

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
)

const handoverAnnotation = "kubectl-leader.io/handover.v1"

// Lock is one version of the Lease, or its absence.
type Lock struct {
	Missing bool
	UID     types.UID
	// Holder is empty once it is released. Pod is empty unless a replica holds it.
	Holder, Pod string
	// Asked is set if somebody has asked the holder to hand over.
	Asked    bool
	Duration time.Duration
	// It was written between Written and Seen.
	Written, Seen time.Time
	// Current is all the time in which a reader may have got this version.
	Current Span
}

// Blocked reports whether the holder is no replica, and so a placeholder of yield.
func (l Lock) Blocked() bool { return l.Holder != "" && l.Pod == "" }

// Released reports whether the Lease exists, and has no holder.
func (l Lock) Released() bool { return !l.Missing && l.Holder == "" }

// Locks returns the versions in order. The first is the absence before the first leader.
func (s *Scene) Locks() []Lock {
	locks := []Lock{{Missing: true, Current: Until(Forever())}}
	for _, version := range s.Leases {
		before, lease := &locks[len(locks)-1], version.Object
		lock := Lock{Missing: version.Deleted, Written: before.Written, Seen: version.Seen}
		if !lock.Missing {
			lock.UID, lock.Holder = lease.UID, ptr.Deref(lease.Spec.HolderIdentity, "")
			lock.Duration = time.Duration(ptr.Deref(lease.Spec.LeaseDurationSeconds, 0)) * time.Second
			lock.Asked = lease.Annotations[handoverAnnotation] != ""
			if renewed := lease.Spec.RenewTime; renewed != nil && renewed.After(lock.Written) && renewed.Time.Before(lock.Seen) {
				lock.Written = renewed.Time
			}
		}
		if pod, _, _ := strings.Cut(lock.Holder, "_"); slices.ContainsFunc(s.Runs, func(r Run) bool { return r.Pod == pod }) {
			lock.Pod = pod
		}
		before.Current.To, lock.Current = lock.Seen, Span{lock.Written, Forever()}
		locks = append(locks, lock)
	}
	return locks
}

// LastLock returns the newest version.
func (s *Scene) LastLock() Lock {
	locks := s.Locks()
	return locks[len(locks)-1]
}

// LocksIn returns the versions that a reader may have got in the span.
func (s *Scene) LocksIn(span Span) []Lock {
	return slices.DeleteFunc(s.Locks(), func(l Lock) bool { return !l.Current.Overlaps(span) })
}

// PodsAt returns the pods as the API had shown them by then, in the order of their last change.
func (s *Scene) PodsAt(at time.Time) []*corev1.Pod {
	var pods []*corev1.Pod
	for _, version := range s.Pods {
		if version.Seen.After(at) {
			break
		}
		pods = slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return pod.Name == version.Object.Name })
		if !version.Deleted {
			pods = append(pods, version.Object)
		}
	}
	return pods
}

// PodWas reports whether the API had by then shown a version of the pod that fits.
func (s *Scene) PodWas(name string, by time.Time, fits func(PodVersion) bool) bool {
	return slices.ContainsFunc(s.Pods, func(v PodVersion) bool { return v.Object.Name == name && !v.Seen.After(by) && fits(v) })
}

// ShownEnded reports whether the API had by then shown that the run has ended.
func (s *Scene) ShownEnded(run Run, by time.Time) bool {
	return s.PodWas(run.Pod, by, func(v PodVersion) bool {
		finished := v.Object.Status.Phase == corev1.PodFailed || v.Object.Status.Phase == corev1.PodSucceeded
		return v.Deleted || finished || exitOf(run, v.Object) != nil || restartedSince(run, v.Object)
	})
}

// restartedSince reports whether the pod shows a later run. The kubelet may have lost the exit before it.
func restartedSince(run Run, pod *corev1.Pod) bool {
	life := run.Life()
	return slices.ContainsFunc(Statuses(pod), func(s corev1.ContainerStatus) bool {
		now := s.State.Running
		return s.RestartCount > 0 && now != nil && now.StartedAt.After(life.From) && !now.StartedAt.Time.Before(life.To.Truncate(time.Second))
	})
}

// exitOf finds the run among the exits of the pod's containers, whose times are in whole seconds.
func exitOf(run Run, pod *corev1.Pod) *corev1.ContainerStateTerminated {
	life := run.Life()
	for _, status := range Statuses(pod) {
		for _, exit := range []*corev1.ContainerStateTerminated{status.State.Terminated, status.LastTerminationState.Terminated} {
			if exit != nil && !exit.FinishedAt.Time.Before(life.To.Truncate(time.Second)) {
				return exit
			}
		}
	}
	return nil
}

// ExitTime returns when the kubelet says that the run ended, or else the time of its
// last line. They differ for a run that was killed while it was paused.
func (s *Scene) ExitTime(run Run) time.Time {
	last := run.Life().To
	for _, version := range s.Pods {
		if exit := exitOf(run, version.Object); exit != nil && version.Object.Name == run.Pod {
			return last.Add(max(0, exit.FinishedAt.Sub(last)))
		}
	}
	return last
}

// ExitedWith reports whether the kubelet ever reported such an exit status of the pod.
func (s *Scene) ExitedWith(pod, status string) bool {
	is := func(exit *corev1.ContainerStateTerminated) bool {
		return exit != nil && fmt.Sprint(exit.ExitCode) == status
	}
	return s.PodWas(pod, Forever(), func(v PodVersion) bool {
		return slices.ContainsFunc(Statuses(v.Object), func(c corev1.ContainerStatus) bool {
			return is(c.State.Terminated) || is(c.LastTerminationState.Terminated)
		})
	})
}

// Statuses returns those of all the pod's containers.
func Statuses(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// Ready reports whether the pod is.
func Ready(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}

// NotReady reports whether the API showed the node as not ready at some time of the span.
func (s *Scene) NotReady(node string, span Span) bool {
	notReady := false
	for _, version := range s.Nodes {
		if version.Object.Name != node {
			continue
		}
		if version.Seen.After(span.To) || notReady && version.Seen.After(span.From) {
			break
		}
		notReady = !slices.ContainsFunc(version.Object.Status.Conditions, func(c corev1.NodeCondition) bool {
			return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
		})
	}
	return notReady
}

// Tenures groups the versions of the Lease into rows with one holder.
func (s *Scene) Tenures() [][]Lock {
	var tenures [][]Lock
	var before Lock
	for i, lock := range s.Locks()[1:] {
		if i == 0 || lock.Holder != before.Holder || lock.UID != before.UID {
			tenures = append(tenures, nil)
		}
		tenures[len(tenures)-1], before = append(tenures[len(tenures)-1], lock), lock
	}
	return tenures
}
