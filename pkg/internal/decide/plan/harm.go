package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// These guards are about locks whose loss does more than restart a controller.

func untouchable(p *Plan) verdict {
	for _, l := range p.Election.Locks {
		if known := l.Product(); known.Untouchable != "" {
			return objection(forbid, "%s; instead, %s", known.Untouchable, p.instead(known))
		}
	}
	return verdict{}
}

func (p *Plan) instead(known product.Product) string {
	if len(known.InsteadArgs) == 0 {
		return known.Instead
	}
	return known.Instead + ": " + p.Kubectl.Line(p.Election.Namespace, known.InsteadArgs...)
}

// harm returns the harm that the plan may do, and what to do instead; or "".
func (p *Plan) harm() string {
	known := p.Lock.Product()
	if known.Hazard != "" {
		return fmt.Sprintf("this lock belongs to %s: %s; instead, %s", known.Name, known.Hazard, p.instead(known))
	}
	if known.Name != "" && !known.Library {
		return ""
	}
	for _, possible := range p.pods.PossibleProducts(p.Lock) {
		if harm := cmp.Or(possible.Hazard, possible.Untouchable); harm != "" {
			return fmt.Sprintf("the leader's pod is not known, and may be one of %s: %s; instead, %s", possible.Name, harm, p.instead(possible))
		}
	}
	if owner := customOwner(p.Election); owner != "" && p.Method != Ask { // A leader that offers a handover is ready for one.
		return fmt.Sprintf("this lock is owned by the custom resource %s, so it may guard data, such as a database's primary; instead, use that operator's own switchover. See: %s",
			owner, p.Kubectl.Line(p.Election.Namespace, "describe", owner))
	}
	return ""
}

// customOwner returns KIND.GROUP/NAME of a custom resource that owns a lock of e, or "".
func customOwner(e *election.Election) string {
	for _, l := range e.Locks {
		for _, owner := range l.Object.GetOwnerReferences() {
			if kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind(); isCustomGroup(kind.Group) {
				return strings.ToLower(kind.String()) + "/" + owner.Name
			}
		}
	}
	return ""
}

// isCustomGroup relies on this: the group of a custom resource must have a dot. So
// have some of Kubernetes' own, and custom ones may end in k8s.io too.
func isCustomGroup(group string) bool {
	name, inK8s := strings.CutSuffix(group, ".k8s.io")
	return strings.Contains(group, ".") && (!inK8s || !slices.Contains([]string{
		"admissionregistration", "apiextensions", "apiregistration", "certificates", "coordination", "discovery", "events",
		"flowcontrol.apiserver", "networking", "node", "rbac.authorization", "resource", "scheduling", "storage",
	}, name))
}

// harmInArea does not let one --force, meant for some election on a node or in a drill, cover a
// lock that the user has not looked at.
func harmInArea(p *Plan) verdict {
	if harm := p.harm(); harm != "" && (!p.Avoid.IsZero() || p.IsDrill()) {
		return objection(forbid, "%s. With --node, --zone, --all or --selector, such a lock is never moved", harm)
	}
	return verdict{}
}

func hazard(p *Plan) verdict { return verdict{refuse, p.harm()} }

// guardsMore reports whether the leader must not be restarted for the sake of
// another lock.
func (p *Plan) guardsMore() bool { return untouchable(p).text != "" || p.harm() != "" }

func persistentVolume(p *Plan) verdict {
	pod := p.Leader().Pod
	if pod == nil || pod.VolumeClaim == "" || p.Method == Ask {
		return verdict{}
	}
	return objection(warn, "pod %s mounts the PersistentVolumeClaim %s; if this lock chooses which replica writes data, use the application's own switchover instead",
		pod.Name, pod.VolumeClaim)
}

// worksOnAfterLoss objects to a fence on a leader that a fence does not stop.
func worksOnAfterLoss(p *Plan) verdict {
	known := p.Lock.Product()
	if !known.WorksOnAfterLoss || p.Method != Fence || p.Lock.Status != election.LockLive {
		return verdict{}
	}
	why := "Its pod was not found, so it cannot be evicted; instead, stop the process " + p.Lock.Holder + " yourself"
	switch h := p.Leader(); {
	case canEvict(h):
		why = "Leave out --to, --hold and --cautious, and yield evicts its pod instead"
	case h.Pod != nil:
		why = "A static pod cannot be evicted; instead, stop it on node " + h.Node
	}
	return objection(refuse, "%s keeps working after it loses the lock, so there may be two leaders. %s", known.Name, why)
}

func caveat(p *Plan) verdict { return verdict{warn, p.Lock.Product().Caveat} }
