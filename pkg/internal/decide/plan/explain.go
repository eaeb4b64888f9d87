package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Action says what will be done.
func (p *Plan) Action() string {
	key, length := p.Lock.Key(), election.Span(p.FenceLength(p.Lock.Length()))
	block := fmt.Sprintf("block %s for %s with a placeholder holder, so that the leader stops", key, length)
	steered := ""
	if len(p.Steer) > 0 {
		steered = ", and then let only " + strings.Join(p.SteeredTo(), " or ") + " take it"
	}
	switch {
	case p.Method == Ask:
		return fmt.Sprintf("ask the leader to hand %s over to %s", key, cmp.Or(p.To, "a standby"))
	case p.Method == Release:
		return fmt.Sprintf("release %s, because the kubelet reports that its holder has ended%s", key, steered)
	case p.Releases:
		return fmt.Sprintf("evict pod %s; release %s when the kubelet reports that the leader has ended%s", p.Leader().Name(), key, steered)
	case p.Method == Evict && p.Lock.Expires() && !p.NoWait:
		return fmt.Sprintf("evict pod %s; %s is left to expire, because %v", p.Leader().Name(), key, p.whyNotReleasedAfterEviction())
	case p.Method == Evict:
		return fmt.Sprintf("evict pod %s; %s is not touched", p.Leader().Name(), key)
	case p.Method == Prefer:
		return fmt.Sprintf("set spec.preferredHolder on %s, which asks the leader to step down", key)
	case p.Target != "":
		return block + ", and then give it to " + p.Target
	case p.EndsEarly:
		return fmt.Sprintf("block %s with a placeholder holder until the leader's container has exited, or else for %s%s", key, length, steered)
	case len(p.Steer) > 0:
		return block + steered
	case p.OtherHalf() != nil:
		return fmt.Sprintf("%s before a standby takes over; block %s too, in case a standby reads only that", block, p.OtherHalf().Key())
	}
	return block + " before a standby takes over"
}

// Effect says what will most likely come of it.
func (p *Plan) Effect() string {
	switch known := p.Lock.Product(); {
	case p.Method == Ask && p.Force && p.To == "":
		return "the leader stops its work and passes the lock on; if no standby answers, the lock is blocked instead"
	case p.Method == Ask:
		return "the leader stops its work and passes the lock on; if no standby answers, it keeps leading"
	case p.Method == Evict && known.WorksOnAfterLoss:
		return "the pod is deleted, because " + known.Name + " would keep working if it only lost the lock"
	case p.Method == Evict:
		return "the pod shuts down, and is deleted"
	case p.Method == Release:
		return "no process is stopped, and the standbys need not wait for the lock to expire"
	case p.Lock.Status == election.LockExpired:
		return fmt.Sprintf("the standbys are kept waiting for another %s", election.Span(p.FenceLength(p.Lock.Length())))
	case p.Method == Prefer:
		return "the leader will most likely exit and restart; the API server picks the successor"
	case known.WorksOnAfterLoss:
		return "the leader loses the lock, and most likely keeps working"
	case p.HoldsSide():
		return "this lock's holder will most likely exit and restart, and the other lock's holder is the only leader meanwhile; this ends when the pods that use this lock are gone, or after --hold"
	case known.Rejoins && len(p.Steer) > 0:
		return "the leader stops its work and becomes a standby"
	case known.Rejoins:
		return "the leader stops its work and becomes a standby, so it may win again"
	}
	return "the leader will most likely exit and restart"
}

// WhyNotTaken explains a successor that is none of the Chosen.
func (p *Plan) WhyNotTaken() string {
	chosen := p.Chosen()
	text := strings.Join(chosen, " and ") + " did not take the lock"
	if i := slices.IndexFunc(p.Standbys, func(h election.Holder) bool { return h.Pod != nil && h.Name() == chosen[0] }); i >= 0 {
		pod := p.Standbys[i].Pod
		return fmt.Sprintf("%s. It seems that %s is not trying to lead; see its log: %s",
			text, pod.Name, p.Kubectl.Line(pod.Namespace, "logs", "pod/"+pod.Name, "-c", election.Elector(pod, p.Lock).Name))
	}
	return text + ". It seems that no standby with that name is trying to lead"
}
