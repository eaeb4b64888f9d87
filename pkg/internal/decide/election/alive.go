package election

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// This file is the one place that decides whether the holder of a lock is alive. A lock
// outlives its holder by up to a whole term, so only the holder's pod can tell.

// Condition is what is wrong with a holder's pod.
type Condition string

// The conditions. Their names are part of the JSON output.
const (
	Healthy     Condition = "" // or not known
	Terminating Condition = "terminating"
	Unreachable Condition = "unreachable" // its node is not ready
	Unready     Condition = "unready"     // in a format whose holder leads only while it is ready
	// ContainerExited is for a pod in which a container has ended, if it is not known
	// whether that one elects.
	ContainerExited Condition = "container-exited"

	Gone      Condition = "gone"
	Finished  Condition = "finished"
	Evicted   Condition = "evicted"
	Exited    Condition = "exited"    // its container has ended, and does not run
	Restarted Condition = "restarted" // the same, and runs again
	Replaced  Condition = "replaced"  // the pod is newer than the last renewal
)

// Ended reports whether the process that last wrote the lock has ended, or has lost its
// pod. Such a holder is no leader, although its lock has not expired.
func (h Holder) Ended() bool {
	return slices.Contains([]Condition{Gone, Finished, Evicted, Exited, Restarted, Replaced}, h.Condition)
}

// MayRunOn reports whether a holder that has Ended may yet be running: a pod that is
// deleted by force leaves its process behind.
func (h Holder) MayRunOn() bool { return h.Condition == Gone || h.Condition == Replaced }

// Trouble puts the Condition in words, such as "pod cart-0 is gone". It is "" for Healthy.
func (h Holder) Trouble() string {
	switch h.Condition {
	case Healthy:
		return ""
	case Unreachable:
		return fmt.Sprintf("pod %s is on a node that is not ready", h.Name())
	case Replaced:
		return fmt.Sprintf("pod %s was replaced after the last renewal", h.Name())
	case Restarted:
		return fmt.Sprintf("container %s of pod %s restarted after the last renewal", h.Stopped.Name, h.Name())
	case Exited, ContainerExited:
		return fmt.Sprintf("container %s of pod %s has exited with status %d", h.Stopped.Name, h.Name(), h.Stopped.LastExit.Code)
	default:
		return fmt.Sprintf("pod %s is %s", h.Name(), h.Condition)
	}
}

// checkProcess sets the conditions that come from comparing the holder's pod with the
// last renewal.
func (l *Lock) checkProcess() {
	h := &l.Who
	if l.Status != LockLive || h.Pod == nil || h.Ended() || l.stuck() {
		return
	}
	containers := possibleElectors(h.Pod, l)
	var ended []snapshot.ContainerStatus
	for _, c := range containers {
		if status := h.Pod.StatusOf(c); l.outlives(status) {
			ended = append(ended, status)
		}
	}
	if len(ended) == 0 {
		if l.olderThan(h.Pod) {
			h.Condition = Replaced
		}
		return
	}
	h.Stopped = ended[0]
	switch {
	case h.Stopped.LastExit == nil && h.Stopped.Restarts == 0 && len(ended) == len(containers):
		h.Condition = Replaced
	case len(ended) < len(containers):
		if h.Condition == Healthy && h.Stopped.LastExit != nil {
			h.Condition = ContainerExited
		}
	case h.Stopped.Started.IsZero():
		h.Condition = Exited
	default:
		h.Condition = Restarted
	}
}

// possibleElectors returns the containers of pod of which one holds l.
func possibleElectors(pod *snapshot.Pod, l *Lock) []snapshot.Container {
	if len(pod.Containers) < 2 {
		return []snapshot.Container{Elector(pod, l)}
	}
	if c, how := electorOf(pod.Template, pod.Namespace, l.Lock); how > guessed {
		return []snapshot.Container{c}
	}
	if found := filter(pod.Containers, func(c snapshot.Container) bool { return mayTake(c, pod.Namespace, l.Lock) }); len(found) > 0 {
		return found
	}
	return prefer(pod.Containers, func(c snapshot.Container) bool { return !product.IsSidecar(c.Name) })
}

// outlives reports whether the run of a container that last wrote l is over.
//
// The kubelet and the holder use one clock, the node's, and the kubelet rounds down to
// whole seconds. A renewal after an exit is the next run's, which the status does not
// show yet. A time after the end of the term is from a pod that was dumped later than
// its lock, and says nothing of the moment of the verdict, unless a watch saw the renewal come.
func (l *Lock) outlives(status snapshot.ContainerStatus) bool {
	exit, runs := status.LastExit, !status.Started.IsZero()
	if !l.Expires() { // The next run takes such a lock over without a write.
		return exit != nil && !runs && (status.Waiting != "" || l.Who.Pod.Unready)
	}
	renewed := l.RenewTime
	if l.Zoneless {
		renewed = l.Renewed
	}
	inTerm := func(t time.Time) bool { return l.Source == SourceObserved || t.Sub(renewed) <= l.Length()+Truncation }
	switch {
	case renewed.IsZero():
		return false
	case !status.HasExit(): // A new pod, or a container that the kubelet lost.
		return status.Started.Sub(renewed) > Truncation && inTerm(status.Started)
	case renewed.Sub(exit.Finished) >= time.Second || !inTerm(exit.Finished):
		return false
	case !runs || renewed.Before(status.Started):
		return true
	}
	// The exit, the restart and the renewal were all in one second.
	return HasRandomPart(l.Lock) && !l.Zoneless && !l.AcquireTime.IsZero() && l.AcquireTime.Before(exit.Finished)
}

// olderThan reports whether pod was made after the last renewal, and has not started yet.
// A static pod's mirror can be newer than its containers.
func (l *Lock) olderThan(pod *snapshot.Pod) bool {
	after := pod.Created.Sub(l.Renewed)
	return pod.Phase == corev1.PodPending && pod.Owner.Kind != "Node" &&
		l.Expires() && l.Source != SourceHolder && after > Truncation && after <= l.Length()+Truncation
}
