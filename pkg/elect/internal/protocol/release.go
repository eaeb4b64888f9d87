package protocol

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// startRelease begins to give up whatever this replica holds.
func (m *Machine) startRelease(now time.Time) {
	m.enter(Releasing)
	// One stalled request, be it the last renewal, must leave time for another.
	m.giveUp, m.retryAt = now.Add(2*m.config.RequestTimeout()), now
	for _, p := range m.objects {
		// A claim that was never answered may have landed.
		p.stale = p.stale || len(p.claims) > 0 && !p.own
	}
}

func (m *Machine) stepRelease(now time.Time) {
	for i, p := range m.objects {
		holds := p.Holder == m.config.Identity && m.free(now, p)
		unsure := p.stale && len(p.claims) > 0
		switch {
		case !holds && !unsure, m.due(now, m.giveUp):
			continue
		case !m.due(now, m.retryAt):
		case p.stale:
			m.send(now, Request{Verb: Get, Index: i})
		case m.handover.ID != "":
			m.pass(now, i)
		default:
			m.release(now, i)
		}
		return
	}

	m.enter(Standby)
	if m.quitting {
		m.enter(Done)
	} else if m.handover.ID == "" {
		// Let others have the half of the lock that this replica could not use.
		m.retryAt = now.Add(m.config.slowestPoll())
	}
	if m.steppingAside {
		for _, p := range m.objects {
			if p.own { // The release has failed, so the record must expire.
				p.own, p.freeAt = false, now.Add(m.config.LeaseDuration)
			}
			p.claims, p.claimedAt = nil, time.Time{}
		}
	}
	m.handover, m.steppingAside = lock.Handover{}, false
}

// release writes the record that client-go writes when it gives up a lock.
func (m *Machine) release(now time.Time, index int) {
	p := m.objects[index]
	m.write(now, index, lock.Record{Duration: time.Second, AcquireTime: now, RenewTime: now, Transitions: p.Transitions}, p.request)
}

// pass names the successor as the holder of an object.
func (m *Machine) pass(now time.Time, index int) {
	request := m.handover
	request.State, request.Transitions = lock.HandoverPassed, m.objects[index].Transitions
	m.write(now, index, lock.Record{
		Holder: request.Successor, Duration: m.config.reservation(),
		AcquireTime: now, RenewTime: now, Transitions: nextTransition(request.Transitions),
	}, request)
}
