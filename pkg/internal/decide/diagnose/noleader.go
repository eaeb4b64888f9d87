package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func noLeader() Rule {
	return Rule{
		Code: NoLeader, Severity: Error, check: checkNoLeader,
		Summary: "A lock stays vacant for longer than a takeover needs, while its workload runs and renews no other",
	}
}

func checkNoLeader(p *pass) {
	for _, e := range p.elections {
		if e.State == election.Unknown && e.Primary().Err == nil {
			p.leaveOpen("%s: %s", subjectOf(e), strings.Join(e.Doubts(), "; "))
		}
		if e.State == election.Stuck {
			p.checkUnready(e)
		}
	}
	for _, v := range p.vacancies {
		switch {
		case v.Elsewhere != nil || v.MovedTo != nil:
		case v.Election == nil:
			p.checkLockless(v)
		default:
			p.checkVacant(v)
		}
	}
}

// checkVacant leaves it to vacant-lock where it cannot show a fault.
func (p *pass) checkVacant(v *election.Vacancy) {
	e, idlers := v.Election, p.idlers(v)
	known := e.Primary().Product()
	age, _ := p.vacantFor(e)
	p.needPods(v.Lock.Namespace)
	switch {
	case !p.overdue(v):
	case len(idlers) > 0 && (known.Essential || p.needAllLocks(v.Lock.Namespace)):
		p.report(p.idle(v, idlers, fmt.Sprintf("Nobody has led for %s: the lock is %s, and the running pods do not take it.", election.Span(age), strings.ToLower(string(e.State)))))
	case known.Essential && e.LockOf(lock.Lease) != nil && !slices.ContainsFunc(slices.Concat(v.Pods, p.workloadIndex.PodsOf(v.Workload)), p.runsOnReadyNode):
		f := Finding{
			Subject: subjectOf(e), Message: fmt.Sprintf("Nobody has led for %s, and the cluster does not work without %s.", election.Span(age), known.Name),
			Evidence: append(p.vacancyEvidence(v), "no pod of it is seen to run on a ready node"),
			Advice:   "Look at the control plane's nodes or, if it is managed, ask the provider.",
			Commands: []string{p.Kubectl.Line("", "get", "--raw", "/readyz?verbose")},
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
	if l.Who.Condition != election.Unready || l.Now.Sub(latest(pod.Created, pod.ReadySince)) <= startupGrace || pod.Terminating() {
		return
	}
	standbys, _ := p.PodIndex.Standbys(e, l)
	p.report(Finding{
		Subject:  subjectOf(e),
		Message:  fmt.Sprintf("Nobody leads: pod %s holds the lock but is not ready, and no other replica has taken it.", pod.Name),
		Evidence: append([]string{lockLine(l), podLine(pod, l), "with " + l.Product().Name + ", only a ready pod leads"}, standbyLines(standbys)...),
		Advice:   "See why the pod is not ready:",
		Commands: []string{p.onPod("describe", pod.Key)},
	})
}

// checkLockless speaks only of a workload that the user asked about, and whose lock
// is known by name. Otherwise the lock may be one that cannot be tied to it.
func (p *pass) checkLockless(v *election.Vacancy) {
	if len(p.Question.Refs) == 0 || v.Lock.Name == "" || !v.Certain || !p.need(snapshot.Pods, v.Workload.Namespace) {
		return
	}
	unread := slices.ContainsFunc(v.Kinds, func(kind lock.Kind) bool { return !p.need(snapshot.ResourceOf(kind), v.Lock.Namespace) })
	if idlers := p.idlers(v); len(idlers) > 0 && !unread {
		p.report(p.idle(v, idlers, fmt.Sprintf("Nobody leads: the pods run, but have not created the lock %s.", v.Lock)))
	}
}

func (p *pass) idle(v *election.Vacancy, idlers []*snapshot.Pod, message string) Finding {
	f := Finding{
		Subject: vacancySubject(v), Message: message, Evidence: append(p.vacancyEvidence(v), podLines(idlers, v.Primary())...),
		Advice:   "The logs say whether they fail to take it or have stopped trying. If they have stopped, restart them:",
		Commands: []string{p.logs(idlers[0], v.Primary())},
	}
	if len(idlers[0].Containers) > 1 && len(p.workloadIndex.HeldBy(v.Workload)) > 0 {
		f.Evidence = append(f.Evidence, fmt.Sprintf("%s holds other locks, but through other containers", v.Workload))
	}
	switch restart := p.onWorkload(v.Workload, "rollout", "restart"); {
	case electorStatus(idlers[0], v.Primary()).Waiting != "":
		f.Advice, f.Commands = "See why the container ends:", []string{p.logs(idlers[0], v.Primary(), "--previous")}
	case restart == nil || v.Election != nil && v.Election.Primary().Product().Untouchable != "":
		f.Advice = "The logs say whether they fail to take it or have stopped trying:"
	default:
		f.Commands = append(f.Commands, restart...)
	}
	return f
}
