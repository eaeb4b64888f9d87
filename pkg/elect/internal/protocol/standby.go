package protocol

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (m *Machine) stepStandby(now time.Time) {
	if m.readStale(now) {
		m.round = nil
		return
	}
	for i, p := range m.objects {
		if p.unconfirmed {
			p.unconfirmed = false
			m.markSlow(now)
		}
		if p.abandoned {
			// Released and not just taken, so that a replica in a crash loop has no
			// advantage. If this write fails, the record is free all the same.
			p.abandoned, m.round = false, nil
			m.release(now, i)
			return
		}
	}
	if m.allFree(now, "") {
		m.campaign(now)
		return
	}
	m.round = nil
	for _, p := range m.objects {
		p.claimedAt = time.Time{} // It waits for another holder, and is not slow.
	}
	for i, p := range m.objects {
		request := p.request
		// A volunteer that could not then take the whole lock would leave the
		// election without a leader.
		if request.State == lock.HandoverRequested && request.From != m.config.Identity &&
			request.Admits(m.config.Pod) && m.allFree(now, request.From) {
			request.State, request.Successor = lock.HandoverAnswered, m.config.Identity
			obj, err := p.WithHandover(true, request)
			m.store(now, i, obj, err)
			return
		}
	}
	m.poll(now)
}

// slowLeases is for how many lease durations a slow replica claims last. It is
// long enough for several slow replicas to step aside in turn.
const slowLeases = 20

// campaign claims a lock that is free. Every claim that lands restarts the other
// standbys' wait, so a replica whose claims do not lead to a lasting term must
// not keep making them.
func (m *Machine) campaign(now time.Time) {
	if m.round != nil {
		m.continueRound(now)
		return
	}
	var freeSince time.Time
	mine := false
	for _, p := range m.objects {
		if !p.claimedAt.IsZero() && now.Sub(p.claimedAt) >= m.config.RequestTimeout() {
			m.stepAside(now)
			return
		}
		mine = mine || p.own || p.Holder == m.config.Identity && p.request.State == lock.HandoverPassed
		if p.freeAt.After(freeSince) {
			freeSince = p.freeAt
		}
	}
	if mine || !now.Before(m.slowUntil) || m.due(now, freeSince.Add(m.slowDelay)) {
		m.continueRound(now)
	} else {
		m.poll(now)
	}
}

// markSlow lets the others claim first for a while. The delay grows with each
// failure, so that a replica that failed once goes before one that keeps failing.
func (m *Machine) markSlow(now time.Time) {
	if now.Before(m.slowUntil) {
		m.slowDelay = min(m.slowDelay+m.config.slowestPoll(), 2*m.config.headStart())
	} else {
		m.slowDelay = m.config.headStart()
	}
	m.slowUntil = now.Add(slowLeases * m.config.LeaseDuration)
}

// stepAside releases a lock that this replica is too slow to keep.
func (m *Machine) stepAside(now time.Time) {
	m.markSlow(now)
	m.steppingAside, m.ready.SteppedAside = true, true
	m.startRelease(now)
	m.stepRelease(now)
	m.due(now, m.retryAt)
}

// allFree reports whether every object is free, or else held by except.
func (m *Machine) allFree(now time.Time, except string) bool {
	for _, p := range m.objects {
		if (p.Status != Held || p.Holder != except) && !m.free(now, p) {
			return false
		}
	}
	return true
}

func (m *Machine) free(now time.Time, p *objectState) bool {
	return p.Status != Unsupported && m.due(now, p.freeAt)
}
