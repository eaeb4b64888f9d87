package diagnose

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// competitor is a workload that competes for a lock.
type competitor struct {
	snapshot.WorkloadRef
	// pod is one of its running pods, and why shows that it competes.
	pod *snapshot.Pod
	why string
}

const sharedLock Code = "shared-lock"

var sharedLockRule = Rule{
	Code: sharedLock, Severity: Warning, check: checkSharedLock, audit: checkSharedLock, auditTemplates: auditSharedLock,
	Summary: "Different workloads use one lock by mistake, so only one of them works",
}

func checkSharedLock(p *pass) {
	for e, l := range p.leaders {
		competitors := p.competitors(e, l)
		if len(competitors) < 2 || byDesign(l, competitors) {
			continue
		}
		f := Finding{
			Subject: subjectOf(e),
			Message: fmt.Sprintf("Different workloads compete for this lock, so only one of them works: %s.",
				strings.Join(lines(competitors, func(r competitor) string { return r.String() }), ", ")),
			Evidence: append([]string{lockLine(l)}, lines(competitors, func(r competitor) string {
				return fmt.Sprintf("%s in %s %s; %s", r, r.Namespace, r.why, podLine(r.pod, l))
			})...),
			Advice:   "Give each a lock name of its own or, if one replaces the other, remove the old one:",
			Commands: p.onWorkload(competitors[1].WorkloadRef, "edit"),
		}
		if f.Commands == nil {
			f.Commands = []string{p.leader("describe", e)}
		}
		p.report(f)
	}
}

// auditSharedLock reports, of workloads that do not run yet, each whose flags name the lock
// of an earlier one.
func auditSharedLock(p *pass) {
	first := map[snapshot.Key]*snapshot.Workload{}
	for _, w := range failover.Templates(p.Answer) {
		for _, key := range election.LocksNamedBy(w.Template, w.Namespace) {
			switch other := first[key]; {
			case w.Replicas == 0 && w.Kind != snapshot.KindDaemonSet, other == w:
			case other == nil:
				first[key] = w
			default:
				p.report(Finding{
					Subject:  workloadSubject(w.WorkloadRef),
					Message:  fmt.Sprintf("Different workloads would compete for one lock, so only one of them would work: %s, %s.", other.WorkloadRef, w.WorkloadRef),
					Evidence: []string{"both name the lock " + key.String() + " in their flags, or by default"},
					Advice:   "Give each a lock name of its own.",
				})
			}
		}
	}
}

// competitors has the holder's workload first.
func (p *pass) competitors(e *election.Election, l *election.Lock) []competitor {
	var competitors []competitor
	add := func(w snapshot.WorkloadRef, why string, fits func(*snapshot.Pod) bool) {
		if w.IsZero() || slices.ContainsFunc(competitors, func(r competitor) bool { return r.WorkloadRef == w }) {
			return
		}
		pods := p.workloadIndex.Electors(w)
		if i := slices.IndexFunc(pods, fits); i >= 0 {
			competitors = append(competitors, competitor{w, pods[i], why})
		}
	}
	always := func(*snapshot.Pod) bool { return true }
	add(l.Who.Workload, "holds it", always)
	for _, w := range p.workloadIndex.WorkloadsByFlags(e) {
		// One that holds another lock must derive its lock's name from the flag.
		if len(p.workloadIndex.HeldBy(w)) == 0 {
			add(w, "names it in its flags, or by default", func(pod *snapshot.Pod) bool {
				return election.NamesLock(pod, l.Key().Key)
			})
		}
	}
	for _, former := range p.PodIndex.FormerLeaders(e) {
		// Only the very pod that led is known to be still configured for this lock.
		add(former.Workload, "led "+ago(l.Now, former.Event.Last), func(pod *snapshot.Pod) bool {
			return pod == former.Pod && !pod.Created.After(former.Event.Last)
		})
	}
	if product := l.Product(); product.Common {
		for _, w := range p.workloadIndex.WorkloadsByName(e) {
			add(w, "runs "+product.Name, always)
		}
	}
	return competitors
}

// byDesign reports whether the competitors are revisions of a product that shares its
// locks between them.
func byDesign(l *election.Lock, competitors []competitor) bool {
	product := l.Product()
	if product.RevisionLabel == "" {
		return false
	}
	seen := map[string]bool{}
	for _, r := range competitors {
		revision := r.pod.Labels[product.RevisionLabel]
		// A record with a key was written by a release that knows of revisions.
		if revision == "" && l.HolderKey == "" && product.Common || revision != "" && seen[revision] {
			return false
		}
		seen[revision] = true
	}
	return true
}
