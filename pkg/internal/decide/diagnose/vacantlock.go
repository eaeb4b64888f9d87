package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const vacantLock Code = "vacant-lock"

var vacantLockRule = Rule{
	Code: vacantLock, Severity: Info, check: checkVacantLock,
	Summary: "Nobody leads now, as during a takeover or a yield, and nothing shows a fault",
}

// checkVacantLock makes sure that every election without a leader has a finding.
func checkVacantLock(p *pass) {
	report := func(e *election.Election, message string, evidence ...string) {
		p.report(Finding{
			Subject: subjectOf(e), Message: message, Evidence: append([]string{lockLine(e.Primary())}, evidence...),
			Advice: "To see what happens next:", Commands: []string{p.leader("watch", e)},
		})
	}
	for _, v := range p.vacancies {
		if v.Election != nil {
			report(v.Election, p.whyVacant(v), podLines(v.Pods, v.Primary())...)
		} else {
			p.checkAwaitedLock(v)
		}
	}
	for _, e := range p.elections {
		switch l := e.Primary(); {
		case e.State == election.Yielding && !e.HasHolder():
			report(e, whyYielding(e))
		case e.State == election.Stuck:
			report(e, fmt.Sprintf("Nobody leads: pod %s is %s, and no other replica has taken the lock yet.", l.Who.Name(), l.Who.Condition))
		case e.HolderEnded() && (!l.Who.MayRunOn() || !p.watch(l).renewed):
			report(e, whyHolderEnded(l))
		case e.Blocked() != nil:
			report(e, fmt.Sprintf("%s leads through %s. %s. If replicas still use that lock when the block ends, there are two leaders again.", l.Who.Name(), l.Key(), e.BlockNote()))
		}
	}
}

// checkAwaitedLock reports a lock that does not exist, while its pods still have time to make it.
// After that it is an error.
func (p *pass) checkAwaitedLock(v *election.Vacancy) {
	if !v.Certain || len(v.Pods) == 0 || len(p.idlePods(v)) > 0 || !p.lockIsMissing(v, p.runsOf(v)) {
		return
	}
	p.report(Finding{
		Subject: vacancySubject(v), lockless: true,
		Message:  fmt.Sprintf("The pods have not created %s yet, or it was deleted. %s", lockName(v), p.whyNoneIsIdle(v.Pods)),
		Evidence: append(p.vacancyEvidence(v), podLines(v.Pods, nil)...),
		Advice:   "To see what happens next:", Commands: []string{p.Kubectl.Line(v.Lock.Namespace, "leader", "watch")},
	})
}

// whyNoneIsIdle takes pods of which idlePods has found none.
func (p *pass) whyNoneIsIdle(pods []*snapshot.Pod) string {
	cutOff := func(pod *snapshot.Pod) bool { return p.Snapshot.Nodes[pod.Node].NotReady() }
	switch starting := slices.DeleteFunc(slices.Clone(pods), cutOff); len(starting) {
	case len(pods):
		return "The pods have only just started."
	case 0:
		return "The pods are on nodes that are not ready."
	}
	return "Some pods have only just started, and the others are on nodes that are not ready."
}

func whyHolderEnded(l *election.Lock) string {
	verdict := "Nobody leads"
	if l.Who.MayRunOn() {
		verdict = "Probably nobody leads"
	}
	if !l.Expires() {
		return fmt.Sprintf("%s: %s. The pod keeps the lock, and leads again when the container runs.", verdict, l.Who.Trouble())
	}
	return fmt.Sprintf("%s: %s. A standby can take over in %s.", verdict, l.Who.Trouble(), election.Span(l.Remaining()))
}

func (p *pass) whyVacant(v *election.Vacancy) string {
	age, known := p.vacantFor(v.Election)
	since := "Nobody has led for " + election.Span(age)
	switch product := v.Primary().Product(); {
	case v.Primary().SteerNote() != "":
		return "Nobody leads now: " + v.Primary().SteerNote() + "."
	case !known:
		return "Nobody leads: the lock was released, and it does not say when."
	case !p.overdue(v):
		return fmt.Sprintf("Nobody leads now. The lock was last written %s ago, and a normal takeover can take up to %s.", election.Span(age), election.Span(takeover(v)))
	case v.Elsewhere != nil:
		return fmt.Sprintf("%s. The flags of %s name this lock, but it holds %s.", since, v.Workload, v.Elsewhere.Key())
	case len(v.Pods) > 0 && len(p.idlePods(v)) == 0:
		return since + ". " + p.whyNoneIsIdle(v.Pods)
	case len(v.Pods) == 0 && product.MayHaveNoPod():
		return fmt.Sprintf("%s. Whether %s still runs cannot be seen from here.", since, product.Name)
	}
	return since + ". Too little was read to tell whether a controller still needs this lock."
}

func whyYielding(e *election.Election) string {
	l := e.Primary()
	if !lock.IsPlaceholder(l.Holder) {
		return fmt.Sprintf("A takeover is under way: %s was asked to step down.", l.Who.Name())
	}
	blocked := fmt.Sprintf("kubectl leader yield blocks %s, for another %s unless it renews the block.", l.Key(), election.Span(l.Remaining()))
	for _, other := range e.Live() {
		if !lock.IsPlaceholder(other.Holder) {
			return fmt.Sprintf("%s Meanwhile %s holds %s, but is not seen to renew it.", blocked, other.Who.Name(), other.Key())
		}
	}
	if s, live := steer.Live(l.Lock, l.Now); live {
		blocked += fmt.Sprintf(" It is handing the lock to %s; the steering policy denies it to others for another %s.", s.To, election.Span(s.Remaining(l.Now)))
	}
	return blocked + " The old leader has stopped, or stops before the block ends."
}
