package diagnose

import (
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

var nodeStallRule = Rule{
	Code: "node-stall", Severity: Warning, check: checkNodeStall,
	Summary: "Three or more unrelated leaders on one node lost their locks within a minute",
}

func checkNodeStall(p *pass) {
	stalls := p.stalls(func(s history.Stall) bool { return s.Node != "" })
	for len(stalls) > 0 {
		node := stalls[0].Node
		f := p.stallFinding(slices.DeleteFunc(slices.Clone(stalls), func(s history.Stall) bool { return s.Node != node }), " on node "+node)
		f.Advice = "The controllers are not at fault. Check that node at that time: its network, load and disk, and whether it restarted. If an API server runs on it, or no leaders run elsewhere, check the API server too:"
		f.Commands = []string{p.describeNode(node), p.readyz()}
		p.report(f)
		stalls = slices.DeleteFunc(stalls, func(s history.Stall) bool { return s.Node == node })
	}
}
