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
			m.write(now, i, lock.Record{Duration: time.Second, AcquireTime: now, RenewTime: now, Transitions: p.Transitions}, p.request)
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
	m.handover = lock.Handover{}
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
