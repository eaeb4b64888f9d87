package diagnose

import "github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"

var apiStallRule = Rule{
	Code: "api-stall", Severity: Warning, check: checkAPIStall,
	Summary: "Three or more unrelated leaders on different nodes lost their locks within a minute",
}

func checkAPIStall(p *pass) {
	if len(p.stalls(func(s history.Stall) bool { return !s.Server && s.Node == "" })) > 0 {
		p.leaveOpen("several leaders lost their locks within a minute, but the files do not show whether they ran on different nodes")
	}
	stalls := p.stalls(func(s history.Stall) bool { return s.Server })
	if len(stalls) == 0 {
		return
	}
	f := p.stallFinding(stalls, "")
	f.Message += " The API server or etcd probably stalled."
	f.Advice = "The controllers are not at fault. Check the API server and etcd at that time: restarts, etcd's leader changes and disk latency, and slow admission webhooks. If a provider manages them, contact the provider:"
	f.Commands = []string{p.readyz(), p.Kubectl.Line("", "leader", "timeline", "-A")}
	p.report(f)
}
