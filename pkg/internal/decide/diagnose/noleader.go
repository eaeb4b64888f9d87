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
	}
	for _, v := range p.vacancies {
		switch {
		case v.Elsewhere != nil:
		case v.Election == nil:
			p.checkLockless(v)
		default:
			if _, read := p.needPods(v.Lock.Namespace); read || len(v.Pods) > 0 {
				p.checkVacant(v)
			}
		}
	}
}

func (p *pass) checkVacant(v *election.Vacancy) {
	e, idlers := v.Election, p.idlers(v)
	state, product := strings.ToLower(string(e.State)), e.Primary().Product()
	age, known := p.vacantFor(e)
	switch {
	case !known:
		p.leaveOpen("%s: it was released, and the record does not say when", subjectOf(e))
	case !p.overdue(v):
		p.leaveOpen("%s: %s, and last written %s ago; a takeover may take %s", subjectOf(e), state, election.Span(age), election.Span(takeover(v)))
	case len(idlers) > 0 && p.needAllLocks(v.Lock.Namespace):
		p.report(p.idle(v, idlers, fmt.Sprintf("Nobody has led for %s: the lock is %s, and the running pods do not take it.", election.Span(age), state)))
	case len(idlers) > 0:
	case len(v.Pods) > 0:
		p.leaveOpen("%s: nobody has led for %s, but its pods have only just started, or their nodes are not ready", subjectOf(e), election.Span(age))
	case product.Essential && e.LockOf(lock.Lease) != nil:
		p.report(Finding{
			Subject: subjectOf(e), Message: fmt.Sprintf("Nobody has led for %s, and the cluster does not work without %s.", election.Span(age), product.Name),
			Evidence: append(p.vacancyEvidence(v), "no running pod of it is visible"),
			Advice:   "Look at the control plane's nodes or, if it is managed, ask the provider.",
			Commands: []string{p.Kubectl.Line("", "get", "--raw", "/readyz?verbose")},
		})
	case product.MayHaveNoPod():
		p.leaveOpen("%s: nobody has led for %s, and whether %s still runs cannot be seen from here", subjectOf(e), election.Span(age), product.Name)
	}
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
		Subject: vacancySubject(v), Message: message, Evidence: append(p.vacancyEvidence(v), lines(idlers, podLine)...),
		Advice:   "The logs say whether they fail to take it or have stopped trying. If they have stopped, restart them:",
		Commands: []string{p.logs(idlers[0])},
	}
	switch restart := p.onWorkload(v.Workload, "rollout", "restart"); {
	case mainStatus(idlers[0]).Waiting != "":
		f.Advice, f.Commands = "See why the container ends:", []string{p.logs(idlers[0], "--previous")}
	case restart == nil || v.Election != nil && v.Election.Primary().Product().Untouchable != "":
		f.Advice = "The logs say whether they fail to take it or have stopped trying:"
	default:
		f.Commands = append(f.Commands, restart...)
	}
	return f
}
