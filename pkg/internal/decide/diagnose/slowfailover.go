package diagnose

import (
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
)

var slowFailoverRule = Rule{
	Code: "slow-failover", Severity: Warning, audit: auditSlowFailover,
	Summary: "In audit: nobody would lead for longer than --max-gap after a drain, or after the loss of a node",
}

func auditSlowFailover(p *pass) {
	unsteady, untimed := 0, 0
	for _, f := range p.Audit.Forecasts {
		switch {
		case max(f.Drain.Length(), f.NodeLoss.Length()) > p.Audit.MaxGap:
			p.report(p.slowFailover(f))
		case f.Unsteady():
			unsteady++
		case f.NodeLoss.Kind == "" && !f.NoElection:
			untimed++
		}
	}
	if unsteady > 0 {
		p.leaveOpen("no single leader is known in %d of the elections; doctor says why", unsteady)
	}
	if untimed > 0 {
		p.leaveOpen("the lease duration of %d of the elections is not known", untimed)
	}
}

func (p *pass) slowFailover(forecast *failover.Forecast) Finding {
	f := Finding{Subject: NewSubject(forecast.Election, forecast.Workload), Evidence: forecast.Basis}
	f.Message = fmt.Sprintf("After the loss of its node, nobody would lead for about %s; --max-gap is %s.", forecast.NodeLoss, election.Span(p.Audit.MaxGap))
	if forecast.NodeLoss.Kind == failover.Manual {
		f.Message = "After the loss of its node, nobody would lead until the node is back, or somebody replaces the pod."
	}
	switch {
	case forecast.Lease == 0:
		f.Advice = "Move the controller from leader-for-life to a Lease, which expires."
	case forecast.Standbys.Elsewhere():
		f.Advice = "Shorten the lease duration and the renew deadline in the controller's settings. The usual ones are 15s and 10s."
	case forecast.Lease > p.Audit.MaxGap:
		f.Advice = "Run a standby on another node, and shorten the lease duration and the renew deadline. The usual ones are 15s and 10s."
	default:
		f.Advice = "Run a standby on another node."
	}
	return f
}
