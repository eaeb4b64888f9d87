package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

func duplicateInstall() Rule {
	return Rule{
		Code: DuplicateInstall, Severity: Info, check: checkDuplicateInstall,
		Summary: "The same image leads under the same lock name in several namespaces",
	}
}

func checkDuplicateInstall(p *pass) {
	type install struct{ name, image string }
	var order []install
	installs := map[install][]*election.Election{}
	for e, l := range p.leaders {
		if l.Who.Pod == nil {
			continue
		}
		key := install{e.Name, product.Repository(election.MainContainer(l.Who.Pod.Template).Image)}
		if installs[key] == nil {
			order = append(order, key)
		}
		installs[key] = append(installs[key], e)
	}
	for _, key := range order {
		elections := installs[key]
		first := elections[0].Leader()
		// One workload that keeps a lock in each namespace is one installation.
		other := slices.IndexFunc(elections, func(e *election.Election) bool {
			return e.Leader().Pod != first.Pod && (first.Workload.IsZero() || e.Leader().Workload != first.Workload)
		})
		if key.image == "" || other < 0 {
			continue
		}
		p.report(Finding{
			Subject: subjectOf(elections[0]),
			Message: fmt.Sprintf("The image %s leads under this lock name in %d namespaces.", key.image, len(elections)),
			Evidence: lines(elections, func(e *election.Election) string {
				return "in " + e.Namespace + ", " + lockLine(e.Primary())
			}),
			Advice:   "That is fine if each keeps to its own namespace. If they watch the whole cluster they conflict, and one should go:",
			Commands: []string{p.leader("describe", elections[0]), p.leader("describe", elections[other])},
		})
	}
}
