package plan

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

func canEvict(h election.Holder) bool {
	return h.Pod != nil && h.Workload.Kind != election.KindStaticPod
}

// isReplaced reports whether an eviction would stop the leader, and bring another pod.
func (p *Plan) isReplaced() bool { return canEvict(p.Leader()) && !p.Leader().Pod.Owner.IsZero() }

func unevictable(p *Plan) verdict {
	h := p.Leader()
	switch {
	case p.Method != Evict:
		return verdict{}
	case h.Condition == election.Gone:
		return objection(forbid, "its holder, pod %s, is gone, so there is nothing to evict. See: %s", h.Name(), p.Command("doctor"))
	case h.Pod == nil && p.Evict:
		return objection(forbid, "--evict needs the leader's pod, and that is not known (%s). Leave out --evict", h.Evidence)
	case h.Pod == nil:
		return objection(forbid, "it moves only when its holder's pod ends, and pod %s could not be found (%s)", h.Name(), h.Evidence)
	case h.Condition == election.Unreachable:
		return objection(forbid, "pod %s is on node %s, which is not ready, so it cannot be stopped and may still be working. Once you are sure that the node is off: %s",
			h.Name(), h.Node, p.Kubectl.Line(h.PodKey.Namespace, "delete", "pod/"+h.Name(), "--force"))
	case p.Evict && !canEvict(h):
		return objection(forbid, "pod %s is a static pod, which an eviction does not stop. Leave out --evict", h.Name())
	}
	return verdict{}
}

// notReplaced only warns where eviction is the one way to move the lock.
func notReplaced(p *Plan) verdict {
	if p.Method != Evict || !p.Leader().Pod.Owner.IsZero() {
		return verdict{}
	}
	level := warn
	if p.Evict {
		level = refuse
	}
	return objection(level, "pod %s has no controller, so nothing will replace it", p.Leader().Name())
}

func localData(p *Plan) verdict {
	if p.Method != Evict || !p.Leader().Pod.LocalData {
		return verdict{}
	}
	return objection(warn, "pod %s has local data in an emptyDir volume, which is deleted with the pod", p.Leader().Name())
}

// Faster says how --evict would shorten a fence, or returns "".
func (p *Plan) Faster() string {
	plain := p.Method == Fence && !p.EndsEarly && !p.Side && p.Hold == 0 && !p.Cautious && !p.NoWait && p.To == ""
	if !plain || !p.isReplaced() || p.whyNotReleasedAfterEviction() != nil {
		return ""
	}
	return "--evict replaces the pod instead, with no leader for about " + roughly(p.afterRelease())
}
