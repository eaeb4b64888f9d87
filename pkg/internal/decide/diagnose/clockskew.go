package diagnose

import (
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// tolerance is half a term, within bounds: a slow request looks like a few seconds
// of skew, and half a minute is too much for any clock.
func tolerance(l *election.Lock) time.Duration {
	return min(max(l.Length()/2, 5*time.Second), 30*time.Second)
}

var clockSkewRule = Rule{
	Code: "clock-skew", Severity: Warning, check: checkClockSkew,
	Summary: "A holder that is renewing writes times that differ a lot from the API server's clock",
}

func checkClockSkew(p *pass) {
	nowIsSure := p.nowIsSure()
	for _, e := range p.elections {
		l := e.Primary()
		if l.Holder == "" || lock.IsPlaceholder(l.Holder) || l.Zoneless || l.RenewTime.IsZero() || l.Now.IsZero() {
			continue
		}
		skew, basis := p.measureSkew(l, nowIsSure)
		if skew.Abs() <= tolerance(l) {
			continue
		}
		p.doubt(l)
		w := p.watch(l)
		if !w.renewed && (w.stalled || !looksRenewed(l) || mayBeLateWrite(l, skew)) {
			continue
		}
		direction := "ahead of"
		if skew < 0 {
			direction = "behind"
		}
		f := Finding{
			Subject:  subjectOf(e),
			Message:  fmt.Sprintf("The clock of %s is about %s %s the API server's.", l.Who.Name(), election.Span(skew), direction),
			Evidence: []string{fmt.Sprintf("%s has the renew time %s, but %s", l.Key(), moment(l.RenewTime), basis), w.evidence()},
			Advice:   "This does not affect client-go. It affects election libraries and alerts that compare the time with their own clock. Fix time synchronization on the holder's machine:",
			Commands: []string{p.leader("describe", e)},
		}
		if l.Who.Node != "" {
			f.Commands = []string{p.describeNode(l.Who.Node)}
		}
		p.report(f)
	}
}

// measureSkew returns the least skew that the evidence allows.
func (p *pass) measureSkew(l *election.Lock, nowIsSure bool) (skew time.Duration, basis string) {
	if skew, known := l.Skew(); known {
		if w := p.watch(l); w.renewed && skew < 0 { // One of the two writes may have been sent late.
			if before, known := w.was.Skew(); known {
				skew = max(skew, min(before, 0))
			}
		}
		return skew, "the API server dated that write " + moment(l.Renewed)
	}
	basis = "it was read at " + moment(l.Now)
	switch w := p.watch(l); {
	case l.RenewTime.After(l.Now) && nowIsSure:
		return l.RenewTime.Sub(l.Now), basis
	case w.renewed:
		return min(l.RenewTime.Sub(w.was.Now), 0), "it was written after " + moment(w.was.Now)
	case p.Snapshot.Live && l.Status != election.LockLive: // Only watching tells it from a holder that stopped.
		return l.RenewTime.Sub(l.Now), basis
	}
	return 0, ""
}

// looksRenewed is false for a lock whose last write may have been its creation, as
// by a restore.
func looksRenewed(l *election.Lock) bool {
	return l.Status == election.LockLive && (l.Source == election.SourceHolder || l.Renewed.Sub(l.Object.GetCreationTimestamp().Time) > election.Truncation)
}

// mayBeLateWrite reports whether a pause explains an old renew time as well as a slow clock does. After
// a pause of more than a term, another has the lock or the holder exits.
func mayBeLateWrite(l *election.Lock, skew time.Duration) bool {
	return skew < 0 && (-skew <= l.Length() || l.Who.Ended())
}

// nowIsSure reports whether the snapshot's time is sure enough to judge a holder's clock by.
// One given by flag may just be too early, unless other Leases agree with it.
func (p *pass) nowIsSure() bool {
	if p.Snapshot.Clock != snapshot.GivenClock {
		return p.Snapshot.Clock != snapshot.LocalClock
	}
	for _, reading := range p.Snapshot.Locks {
		if l := reading.Locks[0]; !l.Zoneless && l.Holder != "" && reading.At.Sub(l.RenewTime).Abs() < election.UsualTerm {
			return true
		}
	}
	return false
}
