// Package proof decides whether the process that holds a lock has ended. It is the only
// ground on which a lock is released for its holder, so any doubt is a no. It does no
// I/O and reads no clock. docs/design/yield.md has the argument and its assumptions.
//
// A proof is about one version of a lock. The write that relies on it must be a
// compare-and-swap on that version.
package proof

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Report is what the cluster says of the holder's pod.
type Report struct {
	// Pod is the pod as it was last seen, perhaps long ago and before it was removed.
	Pod *snapshot.Pod
	// Current is the pod of that name as read after the lock; nil if there was none.
	Current *snapshot.Pod
	// Node is the pod's; nil if it cannot be read.
	Node *snapshot.Node
	// Now is the API server's time.
	Now time.Time
	// Namesakes matter only once all else is proven, so they may be read last.
	Namesakes Namesakes
}

// End is the end of a holder's process.
type End struct {
	// At is on the node's clock, rounded down to a second.
	At time.Time
	// How is such as "pod cart-0 has ended".
	How string
}

// Ended returns the end of the process that last wrote l, or else why that is not proven.
func Ended(l lock.Lock, r Report) (End, error) {
	if r.Pod != nil && r.Current != nil && r.Current.UID == r.Pod.UID {
		r.Pod = r.Current
	}
	if err := Possible(l, r); err != nil {
		return End{}, err
	}
	pod, whole := r.Pod, hasEnded(r.Pod)
	statuses := pod.Statuses
	if !whole {
		elector, err := soleElector(pod)
		if err != nil {
			return End{}, err
		}
		statuses = []snapshot.ContainerStatus{pod.StatusOf(elector)}
	}
	for _, status := range statuses {
		exit := status.LastExit
		switch {
		case !isExit(exit), !beganInTime(l, pod, exit.Started), !endedLast(l, pod, status, whole):
		case exit.Finished.Sub(r.Now) > max(skew(l), 0)+election.Truncation: // The clock was set back since.
		case whole:
			return End{exit.Finished, fmt.Sprintf("pod %s has ended", pod.Name)}, nil
		default:
			return End{exit.Finished, fmt.Sprintf("container %s of pod %s exited with status %d", status.Name, pod.Name, exit.Code)}, nil
		}
	}
	return End{}, fmt.Errorf("the kubelet has not reported that the holder's process in pod %s ended after its last renewal", pod.Name)
}

// PossibleForContainer is Possible for the exit of a container that runs now, in a pod
// that stays.
func PossibleForContainer(l lock.Lock, r Report) error {
	if err := Possible(l, r); err != nil {
		return err
	}
	elector, err := soleElector(r.Pod)
	if err == nil && !beganInTime(l, r.Pod, r.Pod.StatusOf(elector).Started) {
		return fmt.Errorf("the status of pod %s does not show that container %s ran when the lock was taken", r.Pod.Name, elector.Name)
	}
	return err
}

// isExit is false for the other reasons, such as Unknown and ContainerStatusUnknown. They
// are given for a container that the kubelet has lost track of.
func isExit(exit *snapshot.Exit) bool {
	return exit != nil && slices.Contains([]string{"Completed", "Error", "OOMKilled"}, exit.Reason)
}

// hasEnded reports whether every container has ended, and none will start again.
func hasEnded(pod *snapshot.Pod) bool {
	return pod.Finished() && !slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool {
		status := pod.StatusOf(c)
		return !status.Started.IsZero() || status.Waiting != "" || !isExit(status.LastExit)
	})
}

// soleElector returns the container of pod that takes part in elections, if no other can.
// Beside it there may be only well-known sidecars, and then its flags have to show it.
func soleElector(pod *snapshot.Pod) (snapshot.Container, error) {
	possible := slices.DeleteFunc(slices.Clone(pod.Containers), func(c snapshot.Container) bool { return product.IsSidecar(c.Name) && len(c.Flags) == 0 })
	if len(possible) != 1 || len(pod.Containers) > 1 && len(possible[0].Flags) == 0 {
		return snapshot.Container{}, fmt.Errorf("it is not certain which container of pod %s is the elector", pod.Name)
	}
	return possible[0], nil
}

// beganInTime reports whether a run that started then can be the holder's. Only an identity
// that is the pod's own name passes a term on from one run to the next.
func beganInTime(l lock.Lock, pod *snapshot.Pod, started time.Time) bool {
	switch {
	case started.IsZero():
		return false
	case isStatic(pod): // Its mirror may be newer than its containers.
		return !started.After(l.AcquireTime)
	case pod.Created.Sub(started) > election.Truncation: // The node's clock was wrong.
		return false
	case election.HasRandomPart(l):
		return !started.After(l.AcquireTime)
	}
	return !started.After(l.RenewTime)
}

// endedLast reports whether the lock has not been written since the last exit in status.
// A container runs once at a time, so then that run or an earlier one wrote it.
func endedLast(l lock.Lock, pod *snapshot.Pod, status snapshot.ContainerStatus, whole bool) bool {
	finished, restarted := status.LastExit.Finished, !status.Started.IsZero()
	switch {
	case restarted && status.Started.Before(finished): // The clock was set back.
		return false
	case finished.After(l.RenewTime):
		return true
	case !finished.Add(time.Second).After(l.RenewTime):
		return false
	}
	// They were in the same second, so a later run may have renewed, if it can have this identity.
	if restarted && !status.Started.After(l.RenewTime) {
		return false
	}
	// An identity that no other run has belongs to the run that took the lock.
	return whole && hasUniqueName(pod) || hasOwnUUID(l, pod) && finished.After(l.AcquireTime)
}

// hasOwnUUID reports whether the identity ends in a UUID that the process made up.
func hasOwnUUID(l lock.Lock, pod *snapshot.Pod) bool {
	return election.IsClientGoIdentity(l.Holder) && !strings.HasSuffix(l.Holder, "_"+string(pod.UID))
}
