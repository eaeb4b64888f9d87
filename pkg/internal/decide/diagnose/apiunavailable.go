package diagnose

import (
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// APIUnavailable is the code of this rule.
const APIUnavailable Code = "api-unavailable"

var apiUnavailableRule = Rule{
	Code: APIUnavailable, Severity: Error, check: checkAPIUnavailable,
	Summary: "The API server leaves requests unanswered now, and does not say that etcd works; a warning if every election still had a leader",
}

// checkAPIUnavailable reports a stall that was seen while the cluster was read. Nobody
// can renew or take a lock then, so a vacant one is no fault of its controller.
func checkAPIUnavailable(p *pass) {
	stall := p.Snapshot.Stall
	if stall == nil {
		return
	}
	f := Finding{
		Subject:  Subject{Cluster: true},
		Message:  "The API server is up, but does not answer for Leases. The usual cause is etcd.",
		Evidence: []string{fmt.Sprintf("the API server did not answer %s in %ds", stall.Request, stall.Seconds), "its " + stall.Verdict()},
		Advice:   "While this lasts, no controller can renew or take a lock through this server, and restarting controllers does not help. Check etcd's members, quorum and disks. If a provider manages them, contact the provider. Run doctor again when this says ok:",
		Commands: []string{p.Kubectl.Line("", "get", "--raw", "/readyz")},
		explains: []Code{noLeader, vacantLock},
	}
	if stall.EtcdFails {
		f.Cause, f.Message = electorlog.Etcd, "The API server is up, but gets no answer from etcd."
	}
	for _, e := range p.elections {
		if e.State != election.Held {
			f.affects = append(f.affects, subjectOf(e))
		}
	}
	if len(p.elections) > 0 && len(f.affects) == 0 {
		f.Severity = Warning
	}
	p.report(f)
}
