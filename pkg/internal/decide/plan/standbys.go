package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// EventMessage returns the message of the Event that records a yield. A later plan
// reads the old leader from it.
func EventMessage(user, from, to string, method Method) string {
	return fmt.Sprintf("%s yielded the lock from %s to %s %s", user, from, to, methodNote(method))
}

func methodNote(m Method) string { return "(method: " + string(m) + ")" }

// findDoubtful returns the standbys that have led, and have not restarted since. Some
// programs do not try to lead again after they lose the lock, and yet run on.
func (p *Plan) findDoubtful() map[snapshot.Key]bool {
	if p.Lock.OffersHandover() || p.Lock.Product().Rejoins || !p.Lock.Expires() {
		return nil
	}
	led, rejoins := map[snapshot.Key]time.Time{}, map[snapshot.Key]bool{}
	for _, event := range p.pods.Events(p.Election) {
		at := event.Last // Its process ran then.
		switch event.Says {
		case snapshot.Yielded:
			at = event.First
		case snapshot.StoppedLeading:
			at = at.Add(-election.Truncation) // It may restart within the same second.
		case snapshot.Released:
			continue // That process has ended.
		case snapshot.BecameLeader:
		}
		h := p.pods.ResolveOther(p.Lock.Lock, event.Identity)
		if h.Pod != nil && at.After(led[h.PodKey]) {
			led[h.PodKey] = at
		}
		if event.ByElect || event.Says == snapshot.Yielded && strings.Contains(event.Message, methodNote(Ask)) {
			rejoins[h.PodKey] = true // It uses pkg/elect.
		}
	}
	doubtful := map[snapshot.Key]bool{}
	for _, h := range p.Standbys {
		// A standby with an identity has a LeaseCandidate, which shows that it takes part.
		if at, found := led[h.PodKey]; found && !rejoins[h.PodKey] && h.Identity == "" && !cmp.Or(election.ElectorStatus(h.Pod, p.Lock).Started, h.Pod.Created).After(at) {
			doubtful[h.PodKey] = true
		}
	}
	return doubtful
}

// Doubtful reports whether a standby has led before and has not restarted since.
func (p *Plan) Doubtful(standby election.Holder) bool { return p.doubtful[standby.PodKey] }

// dependable reports whether nothing suggests that a standby would fail to take over.
func (p *Plan) dependable(standby election.Holder) bool {
	return !p.Doubtful(standby) && (standby.Pod == nil || !standby.Pod.Unready)
}

func (p *Plan) cordoned(standby election.Holder) bool {
	node := p.pods.Node(standby.Node)
	return node != nil && node.Cordoned
}

// PassesOver reports whether a standby should not win: it is in the avoided area, or on a
// cordoned node while there is a better one.
func (p *Plan) PassesOver(standby election.Holder) bool {
	better := func(h election.Holder) bool { return !p.Avoid.Has(h) && !p.cordoned(h) && p.dependable(h) }
	return p.Avoid.Has(standby) || p.To == "" && p.cordoned(standby) && slices.ContainsFunc(p.Standbys, better)
}

// cordonedSuccessor warns of a successor that a drain may soon stop again.
func cordonedSuccessor(p *Plan) verdict {
	possible := slices.Clone(p.Standbys)
	if p.standby != nil {
		possible = []election.Holder{*p.standby}
	} else if p.choosesSuccessor() {
		possible = slices.DeleteFunc(possible, p.PassesOver)
	}
	i := slices.IndexFunc(possible, p.cordoned)
	if i < 0 || p.HoldsSide() || p.To != "" && p.standby == nil {
		return verdict{}
	}
	return objection(warn, "the successor may be %s, whose node %s is cordoned; a drain would stop it again", possible[i].Name(), possible[i].Node)
}

func (p *Plan) choosesSuccessor() bool { return p.Target != "" || len(p.Steer) > 0 || p.Method == Ask }

// mayAnswer warns if a request for a handover may find nobody to answer it.
func mayAnswer(p *Plan) verdict {
	alike := func(h election.Holder) bool { return h.Revision == p.Leader().Revision && !p.PassesOver(h) }
	if p.Method != Ask || len(p.Standbys) == 0 || p.standby == nil && slices.ContainsFunc(p.Standbys, alike) || p.standby != nil && alike(*p.standby) {
		return verdict{}
	}
	return objection(warn, "the standby is of another revision than the leader, and can answer only if it uses pkg/elect too")
}

func (p *Plan) whyDoubtful(standby election.Holder) string {
	return fmt.Sprintf("%s led before and has not restarted since, so it may no longer try to lead. To restart it: %s",
		standby.Name(), p.Kubectl.Line(standby.PodKey.Namespace, "delete", "pod/"+standby.Name()))
}

func noStandby(p *Plan) verdict {
	h := p.Leader()
	outside := slices.DeleteFunc(slices.Clone(p.Standbys), p.Avoid.Has)
	switch {
	case p.HoldsSide():
		return verdict{}
	case !p.StandbysKnown && p.Method == Ask && !p.Force:
		return objection(warn, "whether there is a standby is not known (%s); if there is none, the leader keeps leading", h.Evidence)
	case !p.StandbysKnown:
		return objection(warn, "whether there is a standby is not known (%s); if there is none, nobody leads until the old leader is back", h.Evidence)
	case len(p.Standbys) == 0 && p.Method == Evict && h.Condition != election.Healthy, p.Method == Release && p.Avoid.IsZero():
		return verdict{} // It does no work now; its replacement can only do more.
	case len(p.Standbys) == 0:
		return objection(refuse, "there is no standby, so nobody would lead until %s is back%s", h.Name(), p.howToGetStandby())
	case len(outside) == 0:
		return objection(refuse, "there is no standby outside %s", p.Avoid)
	case p.To == "" && !slices.ContainsFunc(outside, func(h election.Holder) bool { return !p.Doubtful(h) }):
		return objection(refuse, "there is no standby that is sure to take over: %s", p.whyDoubtful(outside[0]))
	case !p.choosesSuccessor() && len(outside) < len(p.Standbys):
		return objection(warn, "some standbys are in %s too, and one of them may win. Steering would prevent that, but %s", p.Avoid, cmp.Or(p.unsteered, "it needs a lock that can be blocked or released"))
	}
	return verdict{}
}

// howToGetStandby returns a sentence to append, or "".
func (p *Plan) howToGetStandby() string {
	w := p.Leader().Workload
	if w.Kind != snapshot.KindDeployment && w.Kind != snapshot.KindStatefulSet {
		return ""
	}
	// More replicas would not help, and two may be fewer than it has.
	if slices.ContainsFunc(p.pods.PodsOf(w), func(pod *snapshot.Pod) bool { return pod != p.Leader().Pod && !pod.Finished() && !pod.Terminating() }) {
		return fmt.Sprintf(". The other pods of %s cannot take over; see: %s", w, p.Kubectl.Line(w.Namespace, "get", "pods", "-o", "wide"))
	}
	return ". Start one first: " + p.Kubectl.Line(w.Namespace, "scale", w.String(), "--replicas=2")
}
