package diagnose

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const (
	// clientTimeout is how long client-go's electors wait for a request, at the
	// usual timings.
	clientTimeout = 5 * time.Second
	// longDead is the age from which a lock that nothing would take is not blamed on
	// a webhook.
	longDead = 24 * time.Hour
)

var webhookInPathRule = Rule{
	Code: "webhook-in-path", Severity: Info, check: checkWebhookInPath,
	Summary: "An admission webhook matches the lock; an error once it has no ready backend and renewals have stopped",
}

func checkWebhookInPath(p *pass) {
	if len(p.elections)+len(p.vacancies) == 0 {
		return
	}
	p.need(snapshot.ValidatingWebhooks, "")
	p.need(snapshot.MutatingWebhooks, "")
	for _, config := range slices.SortedFunc(maps.Keys(p.Snapshot.Webhooks), func(a, b snapshot.WebhookConfig) int { return cmp.Compare(a.String(), b.String()) }) {
		for _, hook := range p.Snapshot.Webhooks[config] {
			p.checkWebhook(newWebhookMatcher(p, hook))
		}
	}
}

// checkWebhook gives an error for each election that the webhook blocks, and one
// note for all the others.
func (p *pass) checkWebhook(hook webhookMatcher) {
	blocked := false
	trouble, known := p.backendTrouble(hook.Webhook)
	for _, v := range p.vacancies {
		switch {
		case !p.stopped(v) || !hook.blocks(v):
		case !known:
			p.leaveOpen("%s: nobody renews it, and whether webhook %s answers is not known", vacancySubject(v), hook.Name)
		case trouble != "":
			blocked = true
			p.report(p.confirmCause(p.blockedFinding(hook, v, trouble), v, electorlog.AdmissionDenied, electorlog.Timeout))
		}
	}
	exposed := slices.DeleteFunc(slices.Clone(p.elections), func(e *election.Election) bool { return !hook.renews(e) })
	if len(exposed) == 0 || blocked {
		return
	}
	others := ""
	if len(exposed) > 1 {
		others = fmt.Sprintf(", and of %d more,", len(exposed)-1)
	}
	p.report(Finding{
		Subject:  subjectOf(exposed[0]),
		Message:  fmt.Sprintf("Every renewal of this lock%s passes through webhook %s, which can delay it by %s.", others, hook.Name, election.Span(hook.Timeout)),
		Evidence: append(hook.evidence(exposed[0].Namespace), lines(exposed[1:], func(e *election.Election) string { return "it also matches " + subjectOf(e).String() })...),
		Advice:   "If the webhook hangs, leaders lose their locks, even with failurePolicy Ignore. Exclude locks from its rules:",
		Commands: []string{p.Kubectl.Line("", "edit", hook.Config.String())},
	})
}

// stopped reports whether somebody probably tries to take the lock, and fails.
func (p *pass) stopped(v *election.Vacancy) bool {
	if v.Election == nil {
		return len(p.idlePods(v)) > 0 && p.Snapshot.Covers(snapshot.ResourceOf(v.Kinds[0]), v.Lock.Namespace)
	}
	age, _ := p.vacantFor(v.Election)
	abandoned := len(v.Pods) == 0 && (v.Elsewhere != nil || age > longDead && !v.Election.Primary().Product().MayHaveNoPod())
	return !abandoned && v.MovedTo == nil && (v.Election.State == election.Expired || p.overdue(v))
}

func (p *pass) blockedFinding(hook webhookMatcher, v *election.Vacancy, trouble string) Finding {
	f := Finding{
		Subject: vacancySubject(v), Severity: Error,
		Message:  fmt.Sprintf("Nobody leads, and webhook %s, which must admit every write to the lock, has no ready backend.", hook.Name),
		Evidence: slices.Concat(p.vacancyEvidence(v), hook.evidence(v.Lock.Namespace), []string{trouble}),
		Advice:   "Start the webhook's pods again. If they need this controller to start, exclude locks from the webhook's rules:",
		Commands: []string{p.Kubectl.Line(hook.Service.Namespace, "get", "pods"), p.Kubectl.Line("", "edit", hook.Config.String())},
		explains: []Code{noLeader, vacantLock, neverElected, abandonedLock},
	}
	switch {
	case hook.FailurePolicy != admissionv1.Ignore:
	case hook.Timeout >= clientTimeout:
		f.Evidence = append(f.Evidence, "failurePolicy Ignore does not help if calls hang: the replica stops waiting before the webhook times out")
	default:
		f.Evidence = append(f.Evidence, "with failurePolicy Ignore and such a short timeout, the webhook may not be the only cause")
		f.explains = nil
	}
	return f
}
