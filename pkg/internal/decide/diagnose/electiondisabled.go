package diagnose

import (
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func electionDisabled() Rule {
	return Rule{
		Code: ElectionDisabled, Severity: Info, check: checkElectionDisabled,
		Summary: "Several replicas run with the election switched off by a flag",
	}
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
		}
	}
}
