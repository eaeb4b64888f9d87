package diagnose

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// eventLife is how long the API server keeps an Event by default.
const eventLife = time.Hour

// loss is the last term of an election that ended in trouble.
type loss struct {
	key snapshot.Key
	// election is nil if only logs tell of it.
	election *election.Election
	history.End
	// age is the time from the loss to the end of the evidence.
	age time.Duration
}

// losses returns the last loss of each of the elections, and of each logged lock. A
// process that held several locks has one. troubled says what counts as a loss.
func (p *pass) losses(elections []*election.Election, troubled func(history.End) bool) (losses []loss) {
	exits, times := sets.New[*snapshot.Exit](), map[string][]time.Time{}
	for _, e := range elections {
		if l := e.Primary(); e.State == election.Heartbeat || !l.Expires() || l.Product().OnDemand {
			continue
		}
		if end, found := lastEnd(p.endsOf(e), troubled); found && (end.Exit == nil || !exits.Has(end.Exit)) {
			exits.Insert(end.Exit)
			times[end.Pod.Name] = append(times[end.Pod.Name], end.At)
			losses = append(losses, loss{e.Key, e, end, e.Primary().Now.Sub(end.At)})
		}
	}
	for _, key := range p.logged {
		end, found := lastEnd(p.past.LoggedEnds(key), troubled)
		// A log that names no lock may tell of a loss that its pod's status has shown.
		if !found || key.Name == "" && (end.Pod.Name != "" && len(times[end.Pod.Name]) > 0 || len(losses) > 0 && losses[0].At.Sub(end.At).Abs() <= time.Minute) {
			continue
		}
		now := p.Snapshot.Now
		for _, r := range p.past.Runs(key) {
			now = snapshot.Latest(now, r.Until)
		}
		losses = append(losses, loss{key, nil, end, now.Sub(end.At)})
	}
	for i, l := range losses {
		if l.At.IsZero() { // The log has no times.
			losses[i].age = 0
		}
	}
	return losses
}

// checkLostLease leaves out a loss whose cause an error has already, and so must come
// after the rules that give those.
func checkLostLease(p *pass) {
	reported, causes := sets.New[snapshot.Key](), map[Subject]electorlog.Cause{}
	for _, f := range p.findings {
		if f.Severity == Error && f.Cause != "" {
			causes[f.Subject] = f.Cause
		}
	}
	for _, l := range p.losses(p.elections, func(end history.End) bool { return end.Lost || end.Led && end.Cause != "" }) {
		if l.age > history.Lately && l.Exit != nil {
			continue
		}
		if reported.Insert(l.key); l.Cause == "" || l.Cause != causes[Subject{Key: l.key}] {
			p.report(p.lossFinding(l))
		}
	}
	for _, l := range p.losses(p.elections, exitedAsLeader) {
		if !reported.Has(l.key) && l.age <= history.Lately {
			p.leaveOpen("%s: pod %s probably led when it exited at %s, and nothing that was read shows why", Subject{Key: l.key}, l.Pod.Name, moment(l.At))
		}
	}
}

// exitedAsLeader reports whether a leader ended as electors do after a loss, although
// nothing says that there was one. A reboot gives the reason Unknown.
func exitedAsLeader(end history.End) bool {
	return end.Led && !end.Lost && end.Cause == "" && end.Exit.Reason == "Error" && (end.Exit.Code == 1 || end.Exit.Code == 255)
}

func (p *pass) lossFinding(l loss) Finding {
	who, what, when := "The leader", "lost the lock", ""
	if l.Pod.Name != "" {
		who = "Pod " + l.Pod.Name
	}
	if !l.Lost {
		what = "exited while it was the leader"
	}
	switch {
	case l.election != nil && !l.At.IsZero():
		when = " " + ago(l.At.Add(l.age), l.At)
	case !l.At.IsZero():
		when = " at " + moment(l.At)
	}

	f := Finding{Subject: Subject{Key: l.key}, Message: who + " " + what + when + "."}
	if l.election != nil {
		f.Evidence = []string{lockLine(l.election.Primary())}
	}
	if p.setCauseOfEnd(&f, l.key, l.End); f.Cause == "" {
		f.Evidence = slices.Concat(l.Evidence, f.Evidence)
		f.Advice = "Nothing that was read shows why. Look for failed requests in the lines before the loss:"
		f.Commands = []string{p.previousLog(culprit{l.key, l.Pod, l.Container})}
	}
	switch {
	case l.age > history.Lately:
		f.Severity = Info
	case l.Cause == electorlog.Conflict && l.election != nil && l.age > eventLife:
		f.Severity, f.Evidence = Info, append(f.Evidence, "a yield looks the same once its Event has expired")
	}
	return f
}
