package diagnose

import (
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// zombieGrace is how long after it should have stopped a holder may still renew: a
// kill takes a moment, and clocks differ.
const zombieGrace = 5 * time.Second

const zombieLeader Code = "zombie-leader"

var zombieLeaderRule = Rule{
	Code: zombieLeader, Severity: Warning, check: checkZombieLeader, includes: vacantLock,
	Summary: "The leader still renews, although its pod is deleted or its node is not ready; or it lost its lock, and neither exited nor tried again",
}

func checkZombieLeader(p *pass) {
	p.checkFormerLeaders()
	for e, l := range p.leaders {
		if l.Who.Pod != nil && l.Expires() {
			p.needNode(l.Who.Pod)
		}
		reason := p.reasonToStop(l)
		if reason == nil || !l.Expires() {
			continue
		}
		p.doubt(l)
		w := p.watch(l)
		seen := w.renewed && p.reasonToStop(w.was) != nil
		dated := reason.since != nil && l.Renewed.Sub(*reason.since) > zombieGrace
		if !seen && (!dated || w.stalled) {
			continue
		}
		f := Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("Pod %s still renews the lock, although %s.", l.Who.Name(), reason.clause),
			Evidence: []string{lockLine(l), w.evidence(), reason.evidence},
			Advice:   "Deleting the pod does not stop the process. Move the leadership to a standby, and then check the node:",
			Commands: []string{p.leader("yield", e)},
		}
		if standbys, known := p.PodIndex.Standbys(e, l); l.Product().Protected() || known && len(standbys) == 0 {
			f.Advice, f.Commands = "Deleting the pod does not stop the process. Check the node, and stop the process there if it should not run:", []string{p.leader("describe", e)}
		}
		if l.Who.Node != "" {
			f.Commands = append(f.Commands, p.describeNode(l.Who.Node))
		}
		p.report(f)
	}
}

// stopReason is why a holder should not be leading.
type stopReason struct {
	clause, evidence string
	// since is nil if only watching can tell a renewal after it.
	since *time.Time
}

func (p *pass) reasonToStop(l *election.Lock) *stopReason {
	pod := l.Who.Pod
	switch {
	case l.Who.Match == election.Vanished:
		return &stopReason{clause: "the pod was deleted", evidence: l.Who.Evidence}
	case pod == nil || pod.Finished():
		return nil
	case pod.Terminating() && l.Now.After(pod.Deadline) && (l.Who.Condition != election.Unreachable || l.Renewed.Sub(pod.Deadline) > zombieGrace):
		return &stopReason{"it is past its grace period", fmt.Sprintf("%s; its grace period ended %s", podLine(pod, l), ago(l.Now, pod.Deadline)), &pod.Deadline}
	case l.Who.Condition == election.Unreachable && p.Snapshot.Nodes[pod.Node].NotReady():
		node := p.Snapshot.Nodes[pod.Node]
		return &stopReason{"its node is not ready", nodeLine(node, l.Now), &node.ReadySince}
	}
	return nil
}
