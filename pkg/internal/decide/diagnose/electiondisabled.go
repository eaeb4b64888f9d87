package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var electionDisabledRule = Rule{
	Code: "election-disabled", Severity: Info, check: checkElectionDisabled, audit: checkElectionDisabled, auditTemplates: auditElectionDisabled,
	Summary: "Several replicas run with the election switched off by a flag, or a named workload has no lock",
}

func checkElectionDisabled(p *pass) {
	if len(p.Question.Refs) == 0 {
		p.needPods(p.Question.Namespace)
	}
	for _, w := range p.workloads {
		pods := p.runningAlike(w)
		// A DaemonSet's pods are meant to work side by side, each for its node.
		if len(pods) < 2 || w.Kind == snapshot.KindDaemonSet {
			continue
		}
		if flag, off := election.SwitchedOff(pods[0].Template); off {
			p.report(Finding{
				Subject:  workloadSubject(w),
				Message:  fmt.Sprintf("%d replicas run with the election switched off, so all of them work at once.", len(pods)),
				Evidence: append([]string{fmt.Sprintf("their flags have --%s=%s", flag.Name, flag.Value)}, podLines(pods, nil)...),
				Advice:   "If they are not designed to work at the same time, switch the election on or run one replica:",
				Commands: p.onWorkload(w, "edit"),
			})
		} else if p.hasNoElection(w) {
			p.report(p.uncoordinated(w, pods))
		}
	}
}

func auditElectionDisabled(p *pass) {
	for _, w := range failover.Templates(p.Answer) {
		needsNone := func(c snapshot.Container) bool { return product.InContainer(c.Name, c.Image).NeedsNoLeader }
		if _, off := failover.Electors(w); off != "" && w.Replicas > 1 && w.Kind != snapshot.KindDaemonSet && !slices.ContainsFunc(w.Containers, needsNone) {
			p.report(Finding{
				Subject:  workloadSubject(w.WorkloadRef),
				Message:  fmt.Sprintf("%d replicas would run with the election switched off, so all of them would work at once.", w.Replicas),
				Evidence: []string{off},
				Advice:   "If they are not designed to work at the same time, switch the election on or run one replica.",
			})
		}
	}
}

// hasNoElection reports whether the user named w, and nothing shows that it elects.
func (p *pass) hasNoElection(w snapshot.WorkloadRef) bool {
	return slices.ContainsFunc(p.Missing, func(missing *election.NotFoundError) bool {
		return slices.Contains(p.workloadIndex.WorkloadsOf([]election.Ref{missing.Ref}, missing.Namespace), w)
	}) && !slices.ContainsFunc(p.workloadIndex.IntentsOf(w), func(intent election.Intent) bool { return intent.Certain }) &&
		p.need(snapshot.Leases, w.Namespace)
}

func (p *pass) uncoordinated(w snapshot.WorkloadRef, pods []*snapshot.Pod) Finding {
	f := Finding{
		Subject:  workloadSubject(w),
		Message:  fmt.Sprintf("The %d replicas have no lock, so each of them acts on its own.", len(pods)),
		Evidence: append([]string{"no lock leads to these pods, and no flag switches an election on; a lock outside Kubernetes would not be seen"}, podLines(pods, nil)...),
		Advice:   "If they are not designed to work at the same time, switch their leader election on or run one replica:",
		Commands: p.onWorkload(w, "edit"),
		lockless: true,
	}
	if e := p.workloadIndex.PossibleLock(&election.Vacancy{Intent: election.Intent{Lock: snapshot.Key{Namespace: w.Namespace}}, Pods: pods}); e != nil {
		f.Message = fmt.Sprintf("The %d replicas have no lock, unless it is %s. Without one, each of them acts on its own.", len(pods), e.Key)
	}
	for _, c := range pods[0].Containers {
		if known := product.InContainer(c.Name, c.Image); known.EnableFlag != "" {
			f.Advice = fmt.Sprintf("%s elects a leader only with the flag --%s. Add it, or run one replica:", known.Name, known.EnableFlag)
		}
	}
	return f
}
