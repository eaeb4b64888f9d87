package diagnose

import (
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const abandonedLock Code = "abandoned-lock"

var abandonedLockRule = Rule{
	Code: abandonedLock, Severity: Info, check: checkAbandonedLock, includes: vacantLock,
	Summary: "Nobody holds a lock, and no running pod needs it",
}

func checkAbandonedLock(p *pass) {
	for _, v := range p.vacancies {
		if v.Election == nil || len(v.Pods) > 0 || !p.overdue(v) {
			continue
		}
		e, product, scope := v.Election, v.Election.Primary().Product(), v.Lock.Namespace
		if v.Workload.IsZero() && scope == metav1.NamespaceSystem {
			scope = "" // Workloads of any namespace keep their locks there.
		}
		if v.MovedTo != nil {
			p.report(Finding{
				Subject:  subjectOf(e),
				Message:  fmt.Sprintf("This lock is no longer used: %s leads in namespace %s.", product.Name, v.MovedTo.Key().Namespace),
				Evidence: []string{lockLine(e.Primary()), "in " + v.MovedTo.Key().Namespace + ", " + lockLine(v.MovedTo)},
				Advice:   "It does no harm. The election in use is:",
				Commands: []string{p.leader("describe", p.electionOf(v.MovedTo))},
				unused:   true,
			})
			continue
		}
		if product.MayHaveNoPod() && !slices.ContainsFunc(p.workloadIndex.PodsOf(v.Workload), p.runsOnReadyNode) || !p.needAllLocks(e.Namespace) {
			continue
		}
		caveat, read := p.needPods(scope)
		if !read {
			continue
		}
		age, _ := p.vacantFor(e)
		f := Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("Nobody has led for %s, and no running pod is known to use this lock.", election.Span(age)),
			Evidence: append(p.vacancyEvidence(v), caveat),
			Advice:   "If its controller was uninstalled, you can remove the lock:",
			Commands: []string{p.leader("prune", e)},
		}
		pods := slices.DeleteFunc(slices.Clone(p.workloadIndex.PodsOf(v.Workload)), (*snapshot.Pod).Finished)
		f.unused = v.Elsewhere != nil || len(pods) == 0 && p.meantToBeGone(v, age)
		switch {
		case v.Elsewhere != nil:
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s runs, but holds %s", v.Workload, v.Elsewhere.Key()))
			f.Advice = "If the workload no longer uses this lock, remove it:"
		case len(pods) > 0:
			f.Evidence = append(f.Evidence, podLines(pods, v.Primary())...)
			f.Advice, f.Commands = fmt.Sprintf("If %s should have a leader, see why its pods do not lead:", v.Workload), []string{p.onPod("describe", pods[0].Key)}
		case !v.Workload.IsZero():
			f.Evidence = append(f.Evidence, v.Workload.String()+" has no running pod")
			f.Advice = "If it is scaled to zero on purpose, nothing is wrong. If not, see why it has no pods:"
			if f.Commands = p.onWorkload(v.Workload, "describe"); f.Commands == nil {
				f.Commands = []string{p.Kubectl.Line(v.Workload.Namespace, "get", "pods")}
			}
		}
		if product.Protected() && (v.Workload.IsZero() || v.Elsewhere != nil) {
			f.Advice, f.Commands = "Do not remove it: it belongs to "+product.Name+", which may still need it. For details:", []string{p.leader("describe", e)}
		}
		p.report(f)
	}
}

// meantToBeGone reports whether a controller without pods was uninstalled or scaled to
// zero, and is not just down.
func (p *pass) meantToBeGone(v *election.Vacancy, vacantFor time.Duration) bool {
	if !v.Workload.IsZero() {
		w := p.Snapshot.Workloads[v.Workload]
		return w != nil && !w.Brief && w.Replicas == 0 || w == nil && p.Snapshot.Covers(snapshot.ResourceOf(v.Workload.Kind), v.Workload.Namespace)
	}
	// Any other holder may run outside the cluster, where nothing shows whether it is meant to.
	host := snapshot.Key{Namespace: v.Lock.Namespace, Name: election.Host(v.Primary().Holder)}
	ofDeployment := slices.ContainsFunc(election.PossibleOwners(host), func(w snapshot.WorkloadRef) bool { return w.Kind == snapshot.KindDeployment })
	return ofDeployment || vacantFor > longestWait
}

// Unused returns the finding that an election is abandoned, if nothing is meant to take its lock
// any more. A controller whose pods do not start has an abandoned lock too, but not this.
func (r Result) Unused(key snapshot.Key) (Finding, bool) {
	i := slices.IndexFunc(r.Findings, func(f Finding) bool { return f.unused && f.Subject == Subject{Key: key} })
	if i < 0 {
		return Finding{}, false
	}
	return r.Findings[i], true
}
