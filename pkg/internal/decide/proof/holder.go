package proof

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// tokenLife is how long the token of a pod may work after the pod was deleted by force:
// the API server's cache of 10s, and the rounding of two clocks.
const tokenLife = 15 * time.Second

// Possible says why no status of the pod could prove the end of the holder of l, or
// returns nil.
func Possible(l lock.Lock, r Report) error {
	switch pod := r.Pod; {
	case pod == nil || pod.UID == "" || pod.Brief:
		return errors.New("its pod was not found")
	case !isNamedAfter(l, pod):
		return fmt.Errorf("its identity does not show for certain that it runs in pod %s", pod.Name)
	case pod.Debugged:
		return fmt.Errorf("pod %s has an ephemeral container, which may be the elector", pod.Name)
	case pod.Collected:
		return fmt.Errorf("the status of pod %s is from the garbage collector, not from its kubelet", pod.Name)
	case r.Node == nil:
		return errors.New("its node cannot be read")
	case r.Node.Ready != corev1.ConditionTrue:
		return errors.New("its node is not ready")
	case l.Zoneless || l.AcquireTime.IsZero() || l.RenewTime.Before(l.AcquireTime):
		return errors.New("the lock does not say when its term began")
	case skew(l) < -election.Truncation: // Then the exit of an earlier run could seem to come after this run's renewals.
		return errors.New("its clock is behind the API server's, and may have been set back")
	case mayBeAnotherPods(l, r):
		return fmt.Errorf("the holder may be another pod that had or has the name %s", pod.Name)
	}
	return r.Namesakes.ruleOut(l, r.Pod, r.Now)
}

// skew returns how far the holder's clock is ahead of the API server's; zero if not known.
func skew(l lock.Lock) time.Duration {
	if l.Stamp.IsZero() {
		return 0
	}
	return l.RenewTime.Sub(l.Stamp)
}

func isStatic(pod *snapshot.Pod) bool { return pod.Owner.Kind == "Node" }

// hasUniqueName reports whether the pod's name ends in a random part.
func hasUniqueName(pod *snapshot.Pod) bool {
	return slices.Contains([]string{snapshot.KindReplicaSet, snapshot.KindDaemonSet, "Job", "ReplicationController"}, pod.Owner.Kind)
}

// isNamedAfter is stricter than tracing a holder. Any process on a node may have the
// node's name, and a StatefulSet's pod has the same name in every namespace.
func isNamedAfter(l lock.Lock, pod *snapshot.Pod) bool {
	local := pod.Namespace == l.Object.GetNamespace()
	if !GoesByNode(l, pod) {
		return local || hasUniqueName(pod)
	}
	return local && election.NamesNode(l.Holder, pod.Node) && isStatic(pod) && pod.Labels[election.ComponentLabel] == l.Name()
}

// mayBeAnotherPods is about a name that is used again, as in a StatefulSet. A pod that was
// deleted by force may run on beside its replacement.
func mayBeAnotherPods(l lock.Lock, r Report) bool {
	pod, renewed := r.Pod, cmp.Or(l.Stamp, l.RenewTime)
	switch {
	case r.Current != nil && r.Current.UID != pod.UID && !r.Current.Created.After(renewed):
		return true // The replacement may have renewed.
	case hasUniqueName(pod):
		return false
	case skew(l) > election.Truncation: // Its times cannot be compared with those of pods.
		return true
	case isStatic(pod):
		return false // One kubelet runs them all, one after another.
	case pod.Created.After(l.AcquireTime):
		return true
	}
	// A predecessor that stood by can still take the lock, for as long as it can log in. The
	// age of the Lease does not show that there was none: a Lease that is deleted is made again.
	ownLogin := slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool { _, found := c.Flag(product.Kubeconfig); return found })
	return ownLogin || renewed.Sub(pod.Created) < tokenLife
}
