package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const noLeader Code = "no-leader"

var noLeaderRule = Rule{
	Code: noLeader, Severity: Error, check: checkNoLeader,
	Summary: "Nobody has led for longer than a takeover needs, although the controller runs",
}

func checkNoLeader(p *pass) {
	unknown := slices.DeleteFunc(slices.Clone(p.elections), func(e *election.Election) bool {
		return e.State != election.Unknown || e.Primary().Err != nil
	})
	for _, doubt := range election.AllCaveats(unknown) {
		p.leaveOpen("%s", doubt)
	}
	for _, e := range p.elections {
		if e.State == election.Stuck {
			p.checkUnready(e)
		}
	}
	for _, v := range p.vacancies {
		if v.Election == nil && p.hadLeader(v) {
			p.checkLockless(v) // Its lock was deleted.
		}
		if v.Election != nil && v.Elsewhere == nil && v.MovedTo == nil {
			p.checkVacant(v)
		}
	}
}

// checkVacant leaves it to vacant-lock where it cannot show a fault.
func (p *pass) checkVacant(v *election.Vacancy) {
	e, idlePods := v.Election, p.idlePods(v)
	known := e.Primary().Product()
	age, _ := p.vacantFor(e)
	p.needPods(v.Lock.Namespace)
	switch {
	case !p.overdue(v):
	case len(idlePods) > 0 && (known.Essential || p.needAllLocks(v.Lock.Namespace)):
		p.report(p.idleFinding(v, idlePods, fmt.Sprintf("Nobody has led for %s: the lock is %s, and the running pods do not take it.", election.Span(age), strings.ToLower(string(e.State)))))
	case known.Essential && e.LockOf(lock.Lease) != nil && !slices.ContainsFunc(slices.Concat(v.Pods, p.workloadIndex.PodsOf(v.Workload)), p.runsOnReadyNode):
		f := Finding{
			Subject: subjectOf(e), Message: fmt.Sprintf("Nobody has led for %s, and the cluster does not work without %s.", election.Span(age), known.Name),
			Evidence: append(p.vacancyEvidence(v), "no pod of it is seen to run on a ready node"),
			Advice:   "Check the control plane nodes. If a provider manages them, contact the provider. To check the API server:",
			Commands: []string{p.readyz()},
		}
		if !p.Snapshot.Covers(snapshot.Leases, "") && age > longDead {
			f.Evidence = append(f.Evidence, "not all namespaces were read; on OpenShift this Lease is a leftover, and the real one is in another namespace")
		}
		p.report(f)
	}
}

func (p *pass) runsOnReadyNode(pod *snapshot.Pod) bool {
	return pod.Running() && !p.Snapshot.Nodes[pod.Node].NotReady()
}

// checkUnready reports a holder that has long been unready, in a format where that
// ends its leadership.
func (p *pass) checkUnready(e *election.Election) {
	l := e.Primary()
	pod := l.Who.Pod
	if l.Who.Condition != election.Unready || l.Now.Sub(snapshot.Latest(pod.Created, pod.ReadySince)) <= startupGrace || pod.Terminating() {
		return
	}
	p.report(Finding{
		Subject:  subjectOf(e),
		Message:  fmt.Sprintf("Nobody leads: pod %s holds the lock but is not ready, and no other replica has taken it.", pod.Name),
		Evidence: append([]string{lockLine(l), podLine(pod, l), "with " + l.Product().Name + ", only a ready pod leads"}, p.standbyLines(e, l)...),
		Advice:   "See why the pod is not ready:",
		Commands: []string{p.onPod("describe", pod.Key)},
	})
}

func (p *pass) idleFinding(v *election.Vacancy, idlePods []*snapshot.Pod, message string) Finding {
	f := Finding{
		Subject: vacancySubject(v), Message: message, Evidence: append(p.vacancyEvidence(v), podLines(idlePods, v.Primary())...),
		Advice:   "The logs say whether the pods fail to take the lock or have stopped trying. If they have stopped, restart them:",
		Commands: []string{p.logs(idlePods[0], v.Primary())},
	}
	if len(idlePods[0].Containers) > 1 && len(p.workloadIndex.HeldBy(v.Workload)) > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s holds other locks, but through other containers", v.Workload))
	}
	switch restart := p.onWorkload(v.Workload, "rollout", "restart"); {
	case election.ElectorStatus(idlePods[0], v.Primary()).Waiting != "":
		f.Advice, f.Commands = "See why the container exits:", []string{p.logs(idlePods[0], v.Primary(), "--previous")}
	case restart == nil || v.Election != nil && v.Election.Primary().Product().Untouchable != "":
		f.Advice = "The logs say whether the pods fail to take the lock or have stopped trying:"
	default:
		f.Commands = append(f.Commands, restart...)
	}
	p.setCauseOfVacancy(&f, v)
	return f
}
