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
	if m.allFree(now, "") {
		m.continueRound(now)
		return
	}
	m.round = nil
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
