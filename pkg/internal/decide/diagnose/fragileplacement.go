package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const fragilePlacement Code = "fragile-placement"

var fragilePlacementRule = Rule{
	Code: fragilePlacement, Severity: Info, check: checkFragilePlacement, audit: checkFragilePlacement,
	Summary: "The leader and all its standbys share one node",
}

func checkFragilePlacement(p *pass) {
	for _, e := range p.onePerWorkload(func(l *election.Lock) bool { return l.Who.Node != "" }) {
		l := e.Primary()
		w, node := l.Who.Workload, l.Who.Node
		pods := p.workloadIndex.Electors(w)
		if slices.ContainsFunc(pods, func(pod *snapshot.Pod) bool { return pod.Node != node }) || len(p.runningAlike(w)) < 2 {
			continue
		}
		p.report(Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("The %d replicas of %s all run on node %s, so there is no standby if that node fails.", len(pods), w, node),
			Evidence: podLines(pods, l),
			Advice:   "If there are other nodes, spread the replicas with topologySpreadConstraints or podAntiAffinity:",
			Commands: p.onWorkload(w, "edit"),
		})
	}
}
