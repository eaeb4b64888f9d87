package protocol

import (
	"cmp"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Config describes one candidate.
type Config struct {
	Timings
	// Identity is shared with no other process, past or future.
	Identity string
	Pod      string
	// Labels are added to each object that this candidate writes a record into.
	Labels map[string]string
	// Predecessors are the identities of processes that are proven to be dead.
	Predecessors []string
	// Objects are the lock's objects, empty but for namespace and name, in the
	// order in which every candidate writes them: the Lease last.
	Objects []lock.Object
}

// Phase says what the work should be doing.
type Phase int

const (
	// Standby campaigns.
	Standby Phase = iota
	// Leading has the work run.
	Leading
	// Draining has the work stop, while the term is still being renewed.
	Draining
	// Lost has the work stop, because the term is over.
	Lost
	// Releasing releases the lock or passes it on. The work has returned.
	Releasing
	// Done is the last phase, after [Machine.Quit].
	Done
)

// Ready is what a Machine wants of its driver.
type Ready struct {
	Phase Phase
	// Term describes the latest term.
	Term Term
	// Request, if any, is to be sent now, and answered with [Machine.Answer].
	Request *Request
	// Wake, unless zero, is when to step again if nothing happens before.
	Wake time.Time
	// Rewatch says that a watch has missed a change, and should be replaced.
	Rewatch bool
	// SteppedAside says that this replica is giving up a lock that it was too slow
	// to keep.
	SteppedAside bool
	// Err is a record that could not be written. The machine tries again.
	Err error
}

// Term is one stretch of leadership.
type Term struct {
	// Number is the resourceVersion of the write that began the term.
	Number uint64
	// ValidUntil is when the work must be told to stop, and SafeUntil when it
	// must have stopped. Renewals move both.
	ValidUntil, SafeUntil time.Time
	// Successor is who the term is being passed to, if anybody.
	Successor string
}

// Machine is one candidate. Call Step after every other method, with times that
// never go back. It is not safe for concurrent use.
type Machine struct {
	config  Config
	objects []*objectState

	phase    Phase
	quitting bool
	term     Term
	handover lock.Handover // accepted in this term, or zero
	renewAt  time.Time
	// giveUp ends the renewals of Draining, and the attempts of Releasing.
	giveUp time.Time

	round   *round
	pending *pending
	retryAt time.Time
	// offerDropped says that admission has removed this replica's offer, so that its
	// claims need the heldLabel.
	offerDropped bool
	// Until slowUntil this replica lets the others claim first, by slowDelay, because
	// it was too slow to keep a term. steppingAside marks the release that follows.
	slowUntil     time.Time
	slowDelay     time.Duration
	steppingAside bool

	// ready collects the result of the next Step.
	ready Ready
}

// New returns a candidate that knows nothing of its lock yet.
func New(config Config) *Machine {
	m := &Machine{config: config}
	for _, blank := range config.Objects {
		m.objects = append(m.objects, &objectState{blank: blank, stale: true})
	}
	return m
}

// Observe takes in a watch event. It may be late or repeated.
func (m *Machine) Observe(now time.Time, index int, obj lock.Object, deleted bool) {
	p, version := m.objects[index], Version(obj)
	if version <= p.version {
		return
	}
	p.version = version
	if deleted {
		obj = nil
	}
	p.see(now, Classify(obj), m.config)
	// The event proves as well as the answer that the write has landed.
	if w := m.pending; w != nil && w.Index == index && w.unique && p.own && claimOf(p.Record) == w.claim {
		m.confirm(w, obj)
	}
}

// SetWatched says whether an object's watch is open. While it is not, the machine
// polls.
func (m *Machine) SetWatched(index int, watched bool) { m.objects[index].watched = watched }

// Quit asks the machine to end its term, release the lock and be Done.
func (m *Machine) Quit() { m.quitting = true }

// Expire ends the term, for a driver that has found it over by its own timer.
func (m *Machine) Expire() {
	if m.inTerm() {
		m.enter(Lost)
	}
}

// Stopped says that the work has returned, and that its writes have ended.
func (m *Machine) Stopped(now time.Time) {
	if m.quitting || m.handover.ID != "" {
		m.startRelease(now)
	} else {
		m.enter(Standby)
	}
}

// Observation returns the newest version seen of an object.
func (m *Machine) Observation(index int) Observation { return m.objects[index].Observation }

// Step returns what is to be done now. Every term is first returned as Leading.
func (m *Machine) Step(now time.Time) Ready {
	m.advance(now)
	m.finishRound(now)
	if m.pending == nil && m.phase == Releasing {
		m.stepRelease(now)
	}
	if m.pending == nil && m.due(now, m.retryAt) {
		switch m.phase {
		case Standby:
			m.stepStandby(now)
		case Leading, Draining:
			m.stepLeader(now)
		}
	}
	ready := m.ready
	ready.Phase, ready.Term = m.phase, m.term
	m.ready = Ready{}
	return ready
}

// advance makes the changes of phase that need no request.
func (m *Machine) advance(now time.Time) {
	switch {
	case m.phase == Standby && m.quitting:
		m.startRelease(now)
	case !m.inTerm():
	case m.due(now, m.term.ValidUntil), !m.isHolder():
		m.enter(Lost)
	case m.phase == Leading:
		for _, p := range m.objects {
			if p.request.State == lock.HandoverAccepted && p.request.Successor != m.config.Identity {
				m.handover, m.term.Successor = p.request, p.request.Successor
			}
		}
		switch {
		case m.quitting:
			m.phase, m.giveUp = Draining, now.Add(m.config.DrainTimeout)
		case m.handover.ID != "":
			m.phase, m.giveUp = Draining, now.Add(cmp.Or(m.config.HandoverTimeout, m.config.DrainTimeout))
		}
	}
}

// enter begins a phase that no write from before may count for.
func (m *Machine) enter(phase Phase) { m.phase, m.round = phase, nil }

func (m *Machine) inTerm() bool { return m.phase == Leading || m.phase == Draining }

// isHolder reports whether every object has this replica as its holder.
func (m *Machine) isHolder() bool {
	for _, p := range m.objects {
		if p.Status != Held || p.Holder != m.config.Identity {
			return false
		}
	}
	return true
}

// due reports whether t has come. If not, it asks to be woken then.
func (m *Machine) due(now, t time.Time) bool {
	if !now.Before(t) {
		return true
	}
	if m.ready.Wake.IsZero() || t.Before(m.ready.Wake) {
		m.ready.Wake = t
	}
	return false
}
