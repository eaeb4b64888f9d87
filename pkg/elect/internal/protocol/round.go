package protocol

import (
	"math"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// round is an attempt to write this replica into every object, in order.
type round struct {
	start time.Time
	next  int
	// version is that of the latest write.
	version uint64
}

// continueRound sends the next write of the round, which it starts if need be.
func (m *Machine) continueRound(now time.Time) {
	if m.round == nil {
		m.round = &round{start: now}
	}
	p := m.objects[m.round.next]
	record := lock.Record{
		Holder: m.config.Identity, Duration: m.config.LeaseDuration,
		AcquireTime: now, RenewTime: now, Transitions: p.Transitions,
	}
	var request lock.Handover
	switch {
	case m.inTerm():
		record.AcquireTime = p.AcquireTime
		request = m.decideRequest(now, p)
	case p.request.State == lock.HandoverPassed && p.Holder == m.config.Identity:
		request = p.request
		request.State = lock.HandoverCompleted
	case p.Status != Absent && p.Status != Unused:
		// Also after a term of its own: the count is what tells terms apart.
		record.Transitions = nextTransition(p.Transitions)
		if p.own && p.request.State == lock.HandoverCompleted {
			request = p.request // The requester may not have seen it yet.
		}
	}
	m.write(now, m.round.next, record, request)
}

func nextTransition(n int) int {
	if n == math.MaxInt32 {
		return 0
	}
	return n + 1
}

// confirm counts a write that has landed towards the round, if there is one.
func (m *Machine) confirm(write *pending, obj lock.Object) {
	if write.claim != (claim{}) && !m.offerDropped && !Classify(obj).OffersHandover() {
		m.offerDropped, m.round = true, nil // Start again, so that no term begins without the label.
	}
	if m.round != nil && !write.confirmed {
		m.round.next++
		m.round.version = Version(obj)
	}
	write.confirmed = true
}

// lastingLeases is for how many lease durations a replica must keep the lock to
// show that it is fast enough. One that is nearly too slow renews now and then.
const lastingLeases = 2

// finishRound begins or extends the term, if every object has been written. A
// round that ends late neither revives a term nor begins one.
func (m *Machine) finishRound(now time.Time) {
	r := m.round
	if r == nil || r.next < len(m.objects) {
		return
	}
	m.round = nil
	validUntil := r.start.Add(m.config.RenewDeadline)
	if m.phase == Standby {
		if !now.Before(validUntil) || !m.isHolder() {
			return
		}
		m.phase, m.term = Leading, Term{Number: r.version}
	}
	for _, p := range m.objects {
		if !p.claimedAt.IsZero() && now.Sub(p.claimedAt) >= lastingLeases*m.config.LeaseDuration {
			p.claimedAt, m.slowUntil = time.Time{}, time.Time{}
		}
	}
	m.term.ValidUntil, m.term.SafeUntil = validUntil, r.start.Add(m.config.safeDuration())
	m.renewAt = r.start.Add(m.config.RetryPeriod)
	m.due(now, validUntil)
}
