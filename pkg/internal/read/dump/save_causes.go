package dump

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// statedCause is all that a snapshot keeps of a log or a termination message: that an
// elector led, lost its lock, waits for it or fails to take it, when, and the cause. It has no text.
type statedCause struct {
	Namespace    string           `json:"namespace,omitempty"`
	Name         string           `json:"name,omitempty"`
	PodNamespace string           `json:"podNamespace,omitempty"`
	Pod          string           `json:"pod,omitempty"`
	Container    string           `json:"container,omitempty"`
	Outcome      string           `json:"outcome"`
	Cause        electorlog.Cause `json:"cause,omitempty"`
	// Failures and User are those of an electorlog.Run.
	Failures int       `json:"failures,omitempty"`
	User     string    `json:"user,omitempty"`
	Time     time.Time `json:"time,omitzero"`
	// Started is set if the log shows the start of an elector that never led.
	Started time.Time `json:"started,omitzero"`
	// Acquired and, after a loss, FirstFailure and LastLine are too.
	Acquired     time.Time `json:"acquired,omitzero"`
	FirstFailure time.Time `json:"firstFailure,omitzero"`
	LastLine     time.Time `json:"lastLine,omitzero"`
}

// The values of Outcome.
const (
	outcomeLost       = "lost"
	outcomeLed        = "led"
	outcomeStopped    = "stopped"
	outcomeWaiting    = "waiting"
	outcomeFailing    = "failing"
	outcomeOnlyFailed = "onlyFailed"
)

// causesOf returns those of the logs and termination messages in snap, oldest first.
func causesOf(snap *snapshot.Snapshot) (causes []statedCause) {
	runs := election.Runs(snap)
	last := sets.New(electorlog.LastRuns(runs)...)
	for _, r := range runs {
		c := statedCause{
			Namespace: r.Lock.Namespace, Name: r.Lock.Name, PodNamespace: r.Pod.Namespace, Pod: r.Pod.Name, Container: r.Container,
			Outcome: outcomeFailing, Cause: r.Cause, Failures: r.Failures, User: r.User, Time: r.LastFailure, Acquired: r.Acquired,
		}
		if r.Attempted && !r.Led {
			c.Started = r.Started
		}
		switch {
		case r.Lost:
			c.Outcome, c.Time, c.FirstFailure, c.LastLine = outcomeLost, r.Until, r.FirstFailure, r.LastLine
		case !last.Has(r) && !r.Led && c.Started.IsZero():
			continue
		case !last.Has(r) || !r.Failing():
			c.Outcome, c.Time, c.Cause, c.Failures, c.User = outcomeWaiting, r.Until, "", 0, ""
			if r.Led {
				c.Outcome = outcomeLed
			}
			if r.Led && r.Stopped {
				c.Outcome = outcomeStopped
			}
		case r.OnlyFailed():
			c.Outcome = outcomeOnlyFailed
		}
		causes = append(causes, c)
	}
	slices.SortFunc(causes, func(a, b statedCause) int {
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.PodNamespace, b.PodNamespace), cmp.Compare(a.Pod, b.Pod), cmp.Compare(a.Name, b.Name))
	})
	return causes
}

// run returns a run that gives the same findings.
func (c statedCause) run() electorlog.Run {
	lost, stopped := c.Outcome == outcomeLost, c.Outcome == outcomeStopped
	return electorlog.Run{
		Lock: snapshot.Key{Namespace: c.Namespace, Name: c.Name}, Source: "the snapshot", Process: c.Pod,
		Pod: snapshot.Key{Namespace: c.PodNamespace, Name: c.Pod}, Container: c.Container,
		Led: lost || stopped || c.Outcome == outcomeLed || !c.Acquired.IsZero(), Stopped: stopped, Acquired: c.Acquired, FirstFailure: c.FirstFailure, LastLine: c.LastLine,
		Lost: lost, NeverSucceeded: c.Outcome == outcomeOnlyFailed, Cause: c.Cause, Until: c.Time, LastFailure: c.Time,
		Failures: c.Failures, User: c.User, Started: c.Started, Attempted: !c.Started.IsZero(),
	}
}
