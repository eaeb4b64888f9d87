package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

var rbacDeniedRule = Rule{
	Code: "rbac-denied", Severity: Error, check: checkRBACDenied, audit: checkRBACDenied, auditTemplates: auditRBACDenied,
	Summary: "The workload's ServiceAccount is not allowed to get, create or renew its lock",
}

func checkRBACDenied(p *pass) {
	authorizer := newAuthorizer(p)
	for _, v := range p.vacancies {
		// A lock that was only just released was written a moment ago.
		if v.Election != nil && !p.overdue(v) && (v.Migrating || v.Election.State == election.Released) {
			continue
		}
		accesses := v.Accesses()
		if len(v.RenewVerbs()) > 1 { // Either verb will do, and a denial names the usual one.
			accesses = slices.DeleteFunc(accesses, func(a snapshot.Access) bool { return a.Verb == snapshot.VerbPatch || authorizer.allowsPatch(a) })
		}
		denied, basis := authorizer.denied(accesses)
		switch {
		case len(denied) == 0:
		case v.Election != nil && !p.needAllLocks(v.Lock.Namespace): // It may have moved on to another lock.
		case v.Account.Name == "default" && wroteBefore(v, denied):
			p.leaveOpen("%s: ServiceAccount %s is not allowed to write the lock, but its pods wrote it; they may use other credentials", vacancySubject(v), v.Account)
		default:
			p.report(p.confirmCause(p.denial(v, denied, basis), v, electorlog.Forbidden))
		}
	}
}

// wroteBefore reports whether the pods that now run once made the very write that their
// account is denied.
func wroteBefore(v *election.Vacancy, denied []snapshot.Access) bool {
	if v.Election == nil {
		return false
	}
	l := v.Election.Primary()
	return slices.ContainsFunc(denied, func(a snapshot.Access) bool { return slices.Contains(v.RenewVerbs(), a.Verb) && a.Lock.Kind == l.Kind }) &&
		slices.ContainsFunc(v.Pods, func(pod *snapshot.Pod) bool { return !pod.Created.IsZero() && !pod.Created.After(l.Renewed) })
}

func (p *pass) denial(v *election.Vacancy, denied []snapshot.Access, basis string) Finding {
	f := Finding{
		Subject:  vacancySubject(v),
		Message:  "Nobody can lead: " + denialText(denied),
		Evidence: slices.Concat(p.vacancyEvidence(v), []string{basis}, podLines(v.Pods, v.Primary())),
		Advice:   "Grant the permissions now, and add them to the workload's manifests:",
		Commands: p.grant(denied, v.RenewVerbs()),
		explains: []Code{noLeader, vacantLock, neverElected, stuckLock},
	}
	if wroteBefore(v, denied) {
		f.Evidence = append(f.Evidence, "the pods already ran when it was last written, so the permissions were taken away, unless they use other credentials")
	}
	if l := v.Primary(); l != nil && l.Product().Patches {
		f.Evidence = append(f.Evidence, "the lock was written by "+l.Product().Name+", which renews with patch")
	}
	if v.Migrating && denied[0].Lock.Kind == lock.Lease {
		f.Evidence = append(f.Evidence, "there is no Lease, and the pods are newer than the last leader: their version probably needs a Lease")
	}
	if v.Election == nil && v.Lock.Namespace != v.Account.Namespace {
		f.Advice = fmt.Sprintf("Move the lock to namespace %s with the workload's flag for that, or grant the permissions:", v.Account.Namespace)
	}
	return f
}

// denialText takes the accesses of one account in one namespace.
func denialText(denied []snapshot.Access) string {
	var verbs []string
	for _, access := range denied {
		verbs = append(verbs, access.Verb)
	}
	slices.Sort(verbs)
	return fmt.Sprintf("ServiceAccount %s is not allowed to %s %s in namespace %s.",
		denied[0].Account, election.Series(slices.Compact(verbs), "or"), election.Series(resourcesOf(denied), "or"), denied[0].Lock.Namespace)
}

// grant returns the commands that allow what was denied.
func (p *pass) grant(denied []snapshot.Access, renewVerbs []string, flags ...string) []string {
	account, namespace := denied[0].Account, denied[0].Lock.Namespace
	role, verbs := account.Name+"-elects", "get,create,"+strings.Join(renewVerbs, ",")
	create := func(words ...string) string {
		return p.Kubectl.Line(namespace, slices.Concat([]string{"create"}, words, flags)...)
	}
	return []string{
		create("role", role, "--verb="+verbs, "--resource="+strings.Join(resourcesOf(denied), ",")),
		create("rolebinding", role, "--role="+role, "--serviceaccount="+account.Namespace+":"+account.Name),
	}
}

// resourcesOf returns the kinds of lock as kubectl create role takes them.
func resourcesOf(accesses []snapshot.Access) (resources []string) {
	for _, access := range accesses {
		r := snapshot.ResourceOf(access.Lock.Kind)
		resources = append(resources, strings.TrimSuffix(string(r)+"."+r.GroupVersionKind().Group, "."))
	}
	return slices.Compact(resources)
}
