package proof

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Namesakes are the pods that may use the same host name as the holder's. A namespace that
// was restored under another name has them, and so has a StatefulSet that is installed twice.
// The copy of a pod that kubectl debug makes has another name, but the same host name.
type Namesakes struct {
	// Pods has those that MayUseName.
	Pods []*snapshot.Pod
	// Leases has those of the lock's name, in all namespaces.
	Leases []lock.Lock
	// Hidden is set if some of them may not be read.
	Hidden bool
}

// GoesByNode reports whether pod, if it holds l, does so under its node's name.
func GoesByNode(l lock.Lock, pod *snapshot.Pod) bool { return election.Host(l.Holder) != pod.Name }

// MayUseName reports whether a process in pod may have the host name of the holder of l. Of
// the pods that have a node's name, only those of the lock's component count.
func MayUseName(l lock.Lock, pod *snapshot.Pod) bool {
	if host := election.Host(l.Holder); host == pod.Name || host == pod.Hostname {
		return true
	}
	return election.NamesNode(l.Holder, pod.Node) && (pod.Labels[election.ComponentLabel] == l.Name() ||
		slices.ContainsFunc(pod.Containers, func(c snapshot.Container) bool { return c.Name == l.Name() }))
}

// ruleOut says why a namesake of pod may be the holder of l, or returns nil.
func (n Namesakes) ruleOut(l lock.Lock, pod *snapshot.Pod, now time.Time) error {
	home := l.Object.GetNamespace()
	// A Lease that is only left over, or was restored with its namespace, shows nothing.
	electsElsewhere := func(p *snapshot.Pod) bool {
		return p.Namespace != home && slices.ContainsFunc(n.Leases, func(own lock.Lock) bool {
			renewedHere := own.RenewTime.After(own.Object.GetCreationTimestamp().Time)
			return own.Object.GetNamespace() == p.Namespace && own.Holder != "" && renewedHere && now.Sub(own.RenewTime) < own.Duration
		})
	}
	switch {
	case n.Hidden && (pod.Namespace != home || !hasUniqueName(pod)):
		return fmt.Errorf("another pod may use the name of %s, and pods cannot be listed in all namespaces", pod.Name)
	case electsElsewhere(pod):
		return fmt.Errorf("pod %s may elect through the Lease of its own namespace", pod.Key)
	}
	for _, other := range n.Pods {
		if other.Key != pod.Key && mayRun(other) && !electsElsewhere(other) {
			return fmt.Errorf("the holder may be pod %s, which uses the same name", other.Key)
		}
	}
	return nil
}

// mayRun is false only if the pod's kubelet has reported an end that is final. A static pod
// starts again with its node, and its mirror shows that later, or never.
func mayRun(pod *snapshot.Pod) bool { return !hasEnded(pod) || pod.Collected || isStatic(pod) }
