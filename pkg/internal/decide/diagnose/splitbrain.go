package diagnose

import (
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

func checkSplitBrain(p *pass) {
	for _, e := range p.elections {
		for _, kind := range snapshot.LockKinds() {
			p.need(snapshot.ResourceOf(kind), e.Namespace)
		}
		if e.State == election.SplitBrain || e.State == election.Disputed {
			p.report(p.disagreement(e))
		} else {
			p.checkLoggedTerms(e.Key)
		}
	}
	for _, key := range p.logged {
		p.checkLoggedTerms(key)
	}
}

// checkLoggedTerms reports two logs that show a leader at the same time. Of a cluster's
// logs only the ends are read, and its locks are better evidence.
func (p *pass) checkLoggedTerms(key snapshot.Key) {
	overlap := history.LongestOverlap(p.past.Runs(key))
	if overlap.Length == 0 || p.Snapshot.Live {
		return
	}
	p.report(Finding{
		Subject: Subject{Key: key},
		Message: fmt.Sprintf("There were two leaders for %s, from %s on.", election.Span(overlap.Length), moment(overlap.Second.Acquired)),
		Evidence: append(lines([]*electorlog.Run{overlap.First, overlap.Second}, func(r *electorlog.Run) string {
			if r.Lost {
				return fmt.Sprintf("%s: it took the lock at %s, and lost it at %s", r.Writer(), moment(r.Acquired), moment(r.Until))
			}
			return fmt.Sprintf("%s: it took the lock at %s, and had not lost it by %s", r.Writer(), moment(r.Acquired), moment(r.Until))
		}), "this holds if both logs are from one cluster, and their clocks and time zones agree"),
		Advice:   "Check what both did in that time. Usual causes are replicas that use different kinds of lock or share an identity, a deleted lock, and a paused leader. To check the locks:",
		Commands: []string{p.Kubectl.Line(key.Namespace, "leader", "doctor")},
	})
}

func (p *pass) disagreement(e *election.Election) Finding {
	first, second := e.Sides()
	f := Finding{Subject: subjectOf(e), explains: []Code{RenamedLock, SharedLock}}
	for _, l := range []*election.Lock{first, second} {
		f.Evidence = append(f.Evidence, lockLine(l), p.watch(l).evidence())
		if l.Who.Pod != nil {
			f.Evidence = append(f.Evidence, podLine(l.Who.Pod, l))
		}
	}

	if e.State == election.Disputed && (!p.watch(first).renewed || !p.watch(second).renewed) {
		p.doubt(first)
		p.doubt(second)
		f.Severity = Warning
		f.Message = fmt.Sprintf("The %s names %s and the %s names %s, but only one of them is known to be renewing.", first.Kind, first.Who.Name(), second.Kind, second.Who.Name())
		f.Advice = "A new replica that uses both locks can cause this for one lease duration, without leading. Check whether it continues:"
		f.Commands = []string{p.leader("watch", e)}
		return f
	}
	f.Message = fmt.Sprintf("There are two leaders: %s through the %s, and %s through the %s.", first.Who.Name(), first.Kind, second.Who.Name(), second.Kind)
	// Leases come first, so the second lock is that of the older protocol.
	if second.Expires() && second.Product().Untouchable == "" {
		f.Advice = fmt.Sprintf("The two do not read each other's lock. Block the %s for 10 minutes now, and in that time stop the replicas that use it:", second.Kind)
		f.Commands = []string{p.Kubectl.Line(e.Namespace, "leader", "yield", second.Key().String(), "--hold", "10m")}
	} else {
		f.Advice = fmt.Sprintf("The two do not read each other's lock, and the %s cannot be blocked. Find the replicas that use it, and stop them:", second.Kind)
		f.Commands = []string{p.leader("describe", e)}
	}
	return f
}
