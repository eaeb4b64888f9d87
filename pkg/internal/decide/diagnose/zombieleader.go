package diagnose

import (
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// zombieGrace is how long after it should have stopped a holder may still renew: a
// kill takes a moment, and clocks differ.
const zombieGrace = 5 * time.Second

func zombieLeader() Rule {
	return Rule{
		Code: ZombieLeader, Severity: Warning, check: checkZombieLeader,
		Summary: "Renewals go on although the pod is past its grace period, or its node is not ready",
	}
}

func checkZombieLeader(p *pass) {
	for e, l := range p.leaders {
		if l.Who.Pod != nil && l.Expires() {
			p.needNode(l.Who.Pod)
		}
		fate, found := p.fateOf(l)
		if !found || !l.Expires() {
			continue
		}
		p.doubt(l)
		w := p.watch(l)
		if w.renewed {
			_, found = p.fateOf(w.was)
		}
		if seen, dated := w.renewed && found, fate.over != nil && l.Renewed.Sub(*fate.over) > zombieGrace; !seen && (!dated || w.stalled) {
			continue
		}
		f := Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("Pod %s still renews the lock, although %s.", l.Who.Name(), fate.clause),
			Evidence: []string{lockLine(l), w.evidence(), fate.evidence},
			Advice:   "Deleting the pod's object does not stop the process. Step it down, so that a standby takes over, and then look at its machine:",
			Commands: []string{p.leader("yield", e)},
		}
		if l.Product().Untouchable != "" {
			f.Advice, f.Commands = "Deleting the pod's object does not stop the process: stop it on its machine.", []string{p.leader("describe", e)}
		}
		if l.Who.Node != "" {
			f.Commands = append(f.Commands, p.Kubectl.Line("", "describe", "node/"+l.Who.Node))
		}
		p.report(f)
	}
}

// fate is why a holder should not be leading.
type fate struct {
	clause, evidence string
	// over is since when; nil if only watching can tell a renewal after it.
	over *time.Time
}

func (p *pass) fateOf(l *election.Lock) (fate, bool) {
	pod := l.Who.Pod
	switch {
	case l.Who.Match == election.Vanished:
		return fate{clause: "its object is gone", evidence: l.Who.Evidence}, true
	case pod == nil || pod.Finished():
		return fate{}, false
	case pod.Terminating() && l.Now.After(pod.Deadline) && (l.Who.Condition != election.Unreachable || l.Renewed.Sub(pod.Deadline) > zombieGrace):
		return fate{"it is past its grace period", fmt.Sprintf("%s; its grace period ended %s", podLine(pod, l), ago(l.Now, pod.Deadline)), &pod.Deadline}, true
	case l.Who.Condition == election.Unreachable && p.Snapshot.Nodes[pod.Node].NotReady():
		node := p.Snapshot.Nodes[pod.Node]
		return fate{"its node is not ready", nodeLine(node, l.Now), &node.ReadySince}, true
	}
	return fate{}, false
}
