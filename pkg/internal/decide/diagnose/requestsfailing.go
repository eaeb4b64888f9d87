package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const requestsFailing Code = "requests-failing"

var requestsFailingRule = Rule{
	Code: requestsFailing, Severity: Warning, check: checkRequestsFailing,
	Summary: "A replica's log ends in failed requests for the lock",
}

// checkRequestsFailing reports the logs that end in failures, unless they show enough for
// never-elected.
func checkRequestsFailing(p *pass) {
	for _, key := range p.logged {
		if p.neverElectedRun(key) == nil {
			p.reportFailing(key, nil)
		}
	}
	for _, e := range p.elections {
		p.reportFailing(e.Key, e)
	}
}

// reportFailing takes a nil e if the lock was not read.
func (p *pass) reportFailing(key snapshot.Key, e *election.Election) {
	runs := p.failingRuns(key, e)
	if len(runs) == 0 {
		return
	}
	r := slices.MaxFunc(runs, func(a, b *electorlog.Run) int { return a.Failures - b.Failures })
	f := Finding{Subject: Subject{Key: key}, Message: fmt.Sprintf("%s could not take or renew the lock: its log ends in failed requests.", replicaName(r))}
	if r.Cause == electorlog.Conflict {
		f.Message = replicaName(r) + " keeps finding that somebody else has just written the lock."
	} else if !r.FailedOften() {
		f.Message = fmt.Sprintf("%s logged a failed request for the lock, and its log ends too soon to show whether the next one worked.", replicaName(r))
	}
	if len(runs) > 1 {
		f.Evidence = []string{fmt.Sprintf("the logs of %d replicas end so", len(runs))}
	}
	if e != nil {
		f.Evidence = append(f.Evidence, lockLine(e.Primary()))
	}
	if serverWasStarting(r) {
		f.Severity, f.Evidence = Info, append(f.Evidence, "an API server that is starting denies its own components for a moment")
	}
	p.setCauseOfRun(&f, r)
	f.explains, f.affects = nil, nil
	p.report(f)
}

func replicaName(r *electorlog.Run) string {
	if r.Pod.Name == "" {
		return "This replica"
	}
	return "Pod " + r.Pod.Name
}

// serverWasStarting reports whether a component of the control plane was denied as it
// started, and no more than it is on every restart of its node.
func serverWasStarting(r *electorlog.Run) bool {
	return r.OnlyFailed() && !r.FailedOften() && strings.HasPrefix(r.User, "system:kube-")
}

// failingRuns returns the last runs of the replicas whose requests for a lock fail, as far as
// is known. e is nil if the lock was not read.
func (p *pass) failingRuns(key snapshot.Key, e *election.Election) []*electorlog.Run {
	return slices.DeleteFunc(p.lastRuns(key), func(r *electorlog.Run) bool {
		return !r.Failing() || p.overtaken(r, key, e)
	})
}

// overtaken reports whether objects show that the failures in a log have ended.
func (p *pass) overtaken(r *electorlog.Run, key snapshot.Key, e *election.Election) bool {
	if r.LastFailure.IsZero() {
		return false
	}
	// An elector logs each try that fails, so a few failures and then silence are a success.
	const silence = 2 * time.Minute
	pod := p.past.PodOf(key, r)
	if (e != nil || pod != nil) && !r.FailedOften() && p.Snapshot.Now.Sub(r.LastFailure) > silence {
		return true
	}
	if e == nil || e.State != election.Held {
		return false
	}
	l := e.Primary()
	renewedSince := r.Pod.Name != "" && r.Pod.Name == l.Who.PodKey.Name && l.Renewed.After(r.LastFailure)
	return renewedSince || l.Acquired().After(r.LastFailure) || !r.Cause.Lasting() && l.Now.Sub(r.LastFailure) > recently
}
