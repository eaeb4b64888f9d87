package diagnose

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

var splitBrainRule = Rule{
	Code: "split-brain", Severity: Error, check: checkSplitBrain,
	Summary: "Two locks of one name are renewed by different holders, or two logs show a leader at once; a warning if only one is seen to renew",
}

func checkSplitBrain(p *pass) {
	for _, e := range p.elections {
		for _, kind := range snapshot.LockKinds() {
			p.need(snapshot.ResourceOf(kind), e.Namespace)
		}
		if e.State == election.SplitBrain || e.State == election.Disputed {
			p.report(p.disagreement(e))
		}
	}
	for _, s := range p.stories {
		if e := s.Election; e == nil || e.State != election.SplitBrain && e.State != election.Disputed {
			p.checkLoggedTerms(s)
		}
	}
}

// checkLoggedTerms reports two logs that show a leader at the same time. Where the lock was
// read, it is better evidence of the present, and lost-lease tells of the past.
func (p *pass) checkLoggedTerms(s *history.Story) {
	var longest history.Span
	for _, span := range s.Spans() {
		logged := func(i int) bool { return slices.Contains(span.Terms[i].Sources, history.FromLog) }
		if span.Leaders == history.TwoLeaders && logged(0) && logged(1) && span.Length() > longest.Length() {
			longest = span
		}
	}
	if longest.Length() == 0 || s.Election != nil && longest.Terms[0].End != nil {
		return
	}
	p.report(Finding{
		Subject: Subject{Key: s.Key},
		Message: fmt.Sprintf("There were two leaders for %s, from %s on.", election.Span(longest.Length()), moment(longest.Start)),
		Evidence: append(lines(longest.Terms, func(t *history.Term) string {
			if t.End != nil {
				return fmt.Sprintf("%s led from %s, and %s at %s", t.Name(), moment(t.First), t.Action(), moment(t.End.At))
			}
			return fmt.Sprintf("%s led from %s, and had not lost the lock by %s", t.Name(), moment(t.First), moment(t.Last))
		}), "this holds if both logs are from one cluster, and their clocks and time zones agree"),
		Advice:   "Check what both did in that time. Usual causes are replicas that use different kinds of lock or share an identity, a deleted lock, and a paused leader. To check the locks:",
		Commands: []string{p.Kubectl.Line(s.Namespace, "leader", "doctor")},
	})
}

func (p *pass) disagreement(e *election.Election) Finding {
	first, second := e.Sides()
	f := Finding{Subject: subjectOf(e), explains: []Code{renamedLock, sharedLock}}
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
