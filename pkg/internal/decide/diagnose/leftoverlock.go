package diagnose

import (
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

var leftoverLockRule = Rule{
	Code: "leftover-lock", Severity: Info, check: checkLeftoverLock,
	Summary: "A ConfigMap or Endpoints lock has expired, and a Lease of the same name is held",
}

func checkLeftoverLock(p *pass) {
	for _, e := range p.elections {
		for _, l := range e.Locks {
			if e.State == election.Held && e.Primary().Kind == lock.Lease && e.Stale(l) {
				p.report(Finding{
					Subject:  subjectOf(e),
					Message:  fmt.Sprintf("The %s is left over from before this election moved to a Lease.", l.Kind),
					Evidence: []string{lockLine(l), lockLine(e.Primary())},
					Advice:   "It does no harm, but it shows an old leader. To remove it:",
					Commands: []string{p.Kubectl.Line(e.Namespace, "leader", "prune", l.Key().String())},
				})
			}
		}
	}
}
