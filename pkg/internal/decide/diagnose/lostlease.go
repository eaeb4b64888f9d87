package diagnose

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// endedInTrouble reports whether a leader lost its lock, or ended for a known cause.
func endedInTrouble(t *history.Term) bool {
	return t.End != nil && !t.End.Yielded && (t.End.Lost || t.End.Cause != "")
}

// age returns the time from a loss to the end of the evidence; zero if its log has no times.
func (p *pass) age(l history.Loss) time.Duration {
	if l.End.At.IsZero() {
		return 0
	}
	now := p.Snapshot.Now
	if e := l.Story.Election; e != nil && !e.Primary().Now.IsZero() {
		now = e.Primary().Now
	}
	for _, r := range p.past.Runs(l.Story.Key) {
		now = snapshot.Latest(now, r.Until)
	}
	return max(now.Sub(l.End.At), 0)
}

const lostLease Code = "lost-lease"

var lostLeaseRule = Rule{
	Code: lostLease, Severity: Warning, check: checkLostLease,
	Summary: "A leader lost its lock lately, too rarely for flapping; info if that was long ago",
}

func checkLostLease(p *pass) {
	// A process that held several locks has one finding.
	exits := sets.New[*snapshot.Exit]()
	blocked := slices.DeleteFunc(slices.Clone(p.All), func(e *election.Election) bool { return e.Blocked() == nil })
	for _, s := range p.stories {
		if e := s.Election; e != nil && (!e.Primary().Expires() || e.Primary().Product().OnDemand) {
			continue
		}
		l, subject := history.Loss{Term: s.LastTerm(endedInTrouble), Story: s}, Subject{Key: s.Key}
		if l.Term != nil && slices.ContainsFunc(blocked, func(e *election.Election) bool { return mayBeYieldOf(e.Blocked(), l) }) {
			p.leaveOpen("pod %s lost a lock that it does not name, perhaps the one that kubectl leader yield blocks", l.PodKey.Name)
			continue
		}
		// An old exit matters only if it is all that files tell of the election.
		if l.Term != nil && (l.End.Exit == nil || p.age(l) <= history.Lately || s.Election == nil && !p.Snapshot.Live) {
			if l.End.Exit == nil || !exits.Has(l.End.Exit) {
				exits.Insert(l.End.Exit)
				p.report(p.lossFinding(l))
			}
			continue
		}
		if l.Term = s.LastTerm(func(t *history.Term) bool { return t.End != nil && t.End.ExitedAsLoser() }); l.Term != nil && p.age(l) <= history.Lately {
			p.leaveOpen("%s: pod %s probably led when it exited at %s, and nothing that was read shows why", subject, l.PodKey.Name, moment(l.End.At))
		}
	}
}

// mayBeYieldOf reports whether a loss that names no lock may be that of a blocked side of a split
// brain. Its placeholder has the acquire time of the leader that it replaced, but not its name.
func mayBeYieldOf(blocked *election.Lock, l history.Loss) bool {
	displaced := l.End.Cause == "" || l.End.Cause == electorlog.Conflict
	return l.Story.Name == "" && displaced && l.PodKey.Namespace == blocked.Key().Namespace && l.End.At.After(blocked.Acquired())
}

func (p *pass) lossFinding(l history.Loss) Finding {
	who, what, when := "The leader", "lost the lock", ""
	if l.PodKey.Name != "" {
		who = "Pod " + l.PodKey.Name
	}
	end, age, key, e := l.End, p.age(l), l.Story.Key, l.Story.Election
	switch {
	case l.Inferred && !end.Lost:
		what = "exited, probably as the leader,"
	case !end.Lost && end.Exit == nil && end.Cause == electorlog.Crash:
		what = "crashed while it was the leader"
	case !end.Lost:
		what = "exited while it was the leader"
	}
	switch {
	case e != nil && !end.At.IsZero():
		when = " " + ago(end.At.Add(age), end.At)
	case !end.At.IsZero():
		when = " at " + moment(end.At)
	}

	f := Finding{Subject: Subject{Key: key}, Message: who + " " + what + when + "."}
	if e != nil {
		f.Evidence = []string{lockLine(e.Primary())}
	}
	for _, s := range l.Story.Spans() {
		if s.Leaders == history.TwoLeaders && slices.Contains(s.Terms, l.Term) {
			f.Evidence = append(f.Evidence, fmt.Sprintf("%s and %s both led for %s, from %s on", s.Terms[0].Name(), s.Terms[1].Name(), election.Span(s.Length()), moment(s.Start)))
		}
	}
	p.setCauseOfEnd(&f, key, l.PodKey, *end)
	switch {
	case age > history.Lately:
		f.Severity = Info
	case end.Cause == electorlog.Conflict && e != nil && age > snapshot.EventLife:
		f.Severity, f.Evidence = Info, append(f.Evidence, "a yield looks the same once its Event has expired")
	}
	return f
}
