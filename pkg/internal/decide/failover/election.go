package failover

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// ofElection gives estimates only for one holder that may lead. In files without a time, it is
// not known whether that still renews.
func ofElection(e *election.Election, pods *election.PodIndex, seen Seen) *Forecast {
	l := e.Primary()
	f := &Forecast{Key: e.Key, Election: e, Workload: l.Who.Workload}
	if l.Expires() && l.Holder != "" {
		f.Lease = l.Length()
	}
	mayLead := steady(e) || e.State == election.Unknown && len(e.Locks) == 1 && l.Holder != "" && !lock.IsPlaceholder(l.Holder) && !l.Who.Ended()
	if !mayLead || l.Expires() && f.Lease <= 0 {
		return f
	}
	m := model{
		lease: f.Lease, startup: startupOf(l), watches: l.OffersHandover(), standbys: standbysOf(e, pods),
		workloadKind: f.Workload.Kind, bare: l.Who.Pod != nil && f.Workload.IsZero(),
	}
	if l.Expires() {
		var period, release string
		m.period, period = periodOf(m.lease, seen.Periods[l.Key()], l.Product(), l.Elector())
		m.release, release = releaseOf(e, pods, seen)
		f.Basis = []string{"the lease duration is " + election.Span(m.lease) + ", and " + period, release}
	}
	m.apply(f)
	return f
}

// steady reports whether e simply has one leader.
func steady(e *election.Election) bool { return e.State == election.Held && e.Leader() != nil }

func standbysOf(e *election.Election, pods *election.PodIndex) *Standbys {
	leader := e.Primary().Who
	all, known := pods.Standbys(e, e.Primary())
	if !known {
		return nil
	}
	var s Standbys
	var otherNode, otherZone, unplaced bool
	for _, h := range all {
		if h.Pod != nil {
			if _, off := election.SwitchedOff(h.Pod.Template); off || h.Pod.Unready {
				continue
			}
		}
		s.Ready++
		placed := h.Node != "" && leader.Node != ""
		unplaced = unplaced || !placed
		otherNode = otherNode || placed && h.Node != leader.Node
		otherZone = otherZone || h.Zone != "" && leader.Zone != "" && h.Zone != leader.Zone
	}
	switch {
	case otherZone:
		s.Spread = OtherZone
	case otherNode:
		s.Spread = OtherNode
	case s.Ready > 0 && !unplaced:
		s.Spread = SameNode
	}
	return &s
}

// startupOf goes by the leader's own start, unless its pod had to wait for something.
func startupOf(l *election.Lock) time.Duration {
	const longest = 2 * time.Minute
	pod := l.Who.Pod
	if pod == nil {
		return usualStartup
	}
	status := pod.StatusOf(l.Elector())
	if took := status.Started.Sub(pod.Created); status.Restarts == 0 && !status.Started.IsZero() && took >= 0 && took <= longest {
		return took
	}
	return usualStartup
}

// periodOf returns the retry period, and a clause on how it is known. measured may be zero.
func periodOf(lease, measured time.Duration, ofLock product.Product, c snapshot.Container) (time.Duration, string) {
	if period := c.Timing(product.RetryPeriod); period > 0 && period < lease {
		return period, "a flag gives the retry period " + election.FineSpan(period)
	}
	if measured > 0 && measured < lease {
		return measured, "the leader was seen to renew after " + election.FineSpan(measured)
	}
	period := usualPeriod(lease, ofLock, c)
	return period, "the retry period is assumed to be " + election.FineSpan(period)
}

// WorthTiming returns the locks whose estimate may be seconds off unless their renewals are
// measured. The wait for a released lock depends on nothing but the retry period.
func WorthTiming(answer *election.Answer, seen Seen) (locks []*election.Lock) {
	const closeEnough = 3 * time.Second
	for _, e := range answer.Elections {
		l := e.Primary()
		if !steady(e) || usualPeriod(l.Length(), l.Product(), l.Elector()) <= closeEnough || l.OffersHandover() || l.Elector().Timing(product.RetryPeriod) > 0 {
			continue
		}
		if release, _ := releaseOf(e, answer.PodIndex, seen); release == released {
			locks = append(locks, l)
		}
	}
	return locks
}
