package proof

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Namesakes are the pods that may use the same host name as the holder's. A namespace that
// was restored under another name has them, and so has a StatefulSet that is installed twice.
type Namesakes struct {
	// Pods has those of the same name in all namespaces. For a static pod it has those of
	// its component instead, since the nodes cp.zone-a and cp.zone-b are both cp.
	Pods []*snapshot.Pod
	// OwnLease has the namespaces with a Lease of the lock's name. Their pods elect there.
	OwnLease []string
	// Hidden is set if other namespaces may not be read.
	Hidden bool
}

// GoesByNode reports whether pod, if it holds l, does so under its node's name.
func GoesByNode(l lock.Lock, pod *snapshot.Pod) bool { return election.Host(l.Holder) != pod.Name }

// ruleOut says why a namesake of pod may be the holder of l, or returns nil.
func (n Namesakes) ruleOut(l lock.Lock, pod *snapshot.Pod) error {
	home := l.Object.GetNamespace()
	if n.Hidden && (pod.Namespace != home || !hasUniqueName(pod)) {
		return fmt.Errorf("a pod named %s in another namespace may be the holder, and pods cannot be listed in all namespaces", pod.Name)
	}
	for _, other := range n.Pods {
		switch {
		case other.Key == pod.Key, hasEnded(other):
		case GoesByNode(l, other) && !isNamedAfter(l, other):
		case other.Namespace != home && slices.Contains(n.OwnLease, other.Namespace):
		default:
			return fmt.Errorf("the holder may be pod %s, which uses the same name", other.Key)
		}
	}
	return nil
}
