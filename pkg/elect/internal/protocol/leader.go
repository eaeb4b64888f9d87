package protocol

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (m *Machine) stepLeader(now time.Time) {
	if m.phase == Draining && m.due(now, m.giveUp) {
		return // Work that will not stop must not hold the lock for ever.
	}
	if m.readStale(now) {
		m.round = nil
		return
	}
	renew := m.round != nil || m.due(now, m.renewAt)
	for _, p := range m.objects {
		// An edit may have shortened the term in the eyes of standbys.
		renew = renew || !p.own || m.decideRequest(now, p).State != p.request.State
	}
	if renew {
		m.continueRound(now)
	} else {
		m.poll(now)
	}
}

// decideRequest returns the object's request as the leader would write it now.
func (m *Machine) decideRequest(now time.Time, p *objectState) lock.Handover {
	request := p.request
	switch {
	case request.State != lock.HandoverRequested && request.State != lock.HandoverAnswered:
	case m.phase != Leading:
		// "kubectl leader yield" matches on this reason: do not reword it.
		request.State, request.Reason = lock.HandoverDeclined, "the leader is already stepping down"
	case request.To == m.config.Pod, request.Successor == m.config.Identity:
		request.State, request.Reason = lock.HandoverDeclined, "that pod already leads"
	case m.due(now, p.answerDeadline()):
		request.State = lock.HandoverExpired
	case request.State == lock.HandoverAnswered:
		request.State = lock.HandoverAccepted
	}
	return request
}
