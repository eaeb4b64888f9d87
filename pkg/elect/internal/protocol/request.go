package protocol

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Verb is a kind of request.
type Verb int

// Get must be a consistent read, and Update a compare-and-swap.
const (
	Get Verb = iota
	Create
	Update
)

// Request is one call to the API server. At most one is out at a time.
type Request struct {
	Verb  Verb
	Index int
	// Object is what to write.
	Object lock.Object
	// Timeout is how long to wait for the answer.
	Timeout time.Duration
}

// Outcome is how a request ended.
type Outcome int

const (
	// OK comes with the object, or with nil for a Get that found none.
	OK Outcome = iota
	// Conflict is a write that was refused because the object had changed.
	Conflict
	// Failed is any other error. A write may have landed, or may yet.
	Failed
)

type pending struct {
	Request
	sent time.Time
	// base is the object's version when the request was sent.
	base uint64
	// probe marks a read that checks on the watch.
	probe bool
	// claim is zero unless the request writes this replica as the holder. unique
	// says that no earlier write could have left the same record.
	claim  claim
	unique bool
	// confirmed says that the write is known to have landed.
	confirmed bool
}

// Answer takes in the result of the latest Request.
func (m *Machine) Answer(now time.Time, outcome Outcome, obj lock.Object) {
	request := m.pending
	m.pending = nil
	p := m.objects[request.Index]
	// A refusal may be fast although a request that succeeds is slow.
	if took, last := now.Sub(request.sent), p.lastTook(request.Verb); outcome == OK || took > *last {
		*last = took
	}
	newerSeen := p.version != request.base

	switch outcome {
	case Conflict:
		m.round = nil
		p.stale = !newerSeen
	case Failed:
		if request.confirmed {
			break // Only the answer was lost.
		}
		m.backOff(request.sent)
		if m.phase == Standby && m.round != nil && request.Index > 0 {
			m.startRelease(now) // Half a lock would only keep others from leading.
		}
		m.round = nil
		p.stale = p.stale || m.phase == Releasing || request.probe && !newerSeen
	case OK:
		wasStale, before := p.stale && p.Status != 0, p.Observation
		// Unless the watch has delivered an event since, an answer is newer than all that is
		// known, whatever its number: etcd may have been restored.
		if !newerSeen || obj != nil && Version(obj) > p.version {
			if obj != nil {
				p.version = Version(obj)
			}
			p.see(now, Classify(obj), m.config)
		}
		switch changed := p.version != request.base || p.Status != before.Status; {
		case request.Verb != Get:
			m.written(now, request, obj)
		case request.probe && changed && !newerSeen:
			m.ready.Rewatch = true
		case wasStale && !changed && m.phase != Releasing:
			m.backOff(request.sent) // There was a conflict, but the object has not changed.
		}
	}
}

// written takes in the object as the server stored it, which admission may have
// changed.
func (m *Machine) written(now time.Time, request *pending, obj lock.Object) {
	p, stored := m.objects[request.Index], Classify(obj)
	switch {
	case request.claim == claim{}:
	case !slices.Contains(p.claims, request.claim):
		// Another holder has been seen since. A creation succeeds all the same if that
		// holder's object has been deleted.
		m.round = nil
	case !p.own && p.Holder == m.config.Identity && p.sameRecord(stored):
		p.markOwn(now, m.phase == Standby)
	}
	m.confirm(request, obj)

	sent, _ := Classify(request.Object).Handover()
	if got, found := stored.Handover(); found && got.State != sent.State && got.State.Open() {
		m.backOff(now) // Or the same write would be repeated without a pause.
	}
}

func (m *Machine) backOff(since time.Time) {
	pause := m.config.RetryPeriod
	if m.phase != Standby {
		pause /= 4
	}
	m.retryAt = since.Add(pause)
}

func (m *Machine) send(now time.Time, request Request) {
	// A server that is slow for everybody must still get a leader.
	p, usual := m.objects[request.Index], m.config.RequestTimeout()
	request.Timeout = max(usual, 2*min(*p.lastTook(request.Verb), usual))
	if m.phase == Releasing {
		request.Timeout = min(request.Timeout, m.giveUp.Sub(now))
	}
	m.pending = &pending{Request: request, sent: now, base: p.version}
	m.ready.Request = &request
}

// write sends an object with a new record and request. Only a record that names
// this replica carries its offer.
func (m *Machine) write(now time.Time, index int, record lock.Record, request lock.Handover) {
	p := m.objects[index]
	mine := record.Holder == m.config.Identity
	obj, err := p.With(record, p.blank)
	if err == nil {
		obj, err = Classify(obj).WithHandover(mine, request)
	}
	if err == nil {
		if len(m.config.Labels) > 0 {
			obj.SetLabels(labels.Merge(obj.GetLabels(), m.config.Labels))
		}
		setHeldLabel(obj, record, mine && m.offerDropped)
	}
	m.store(now, index, obj, err)
	if mine && err == nil {
		m.pending.claim = claimOf(Classify(obj).Record)
		m.pending.unique = p.remember(m.pending.claim)
	}
}

// store sends obj, unless making it failed with err.
func (m *Machine) store(now time.Time, index int, obj lock.Object, err error) {
	switch {
	case err != nil:
		m.ready.Err, m.round = err, nil
		m.backOff(now)
		m.due(now, m.retryAt)
	case m.objects[index].Status == Absent:
		m.send(now, Request{Verb: Create, Index: index, Object: obj})
	default:
		m.send(now, Request{Verb: Update, Index: index, Object: obj})
	}
}

// readStale reads an object that is unknown or known to be out of date, if any.
func (m *Machine) readStale(now time.Time) bool {
	for i, p := range m.objects {
		if p.stale {
			m.send(now, Request{Verb: Get, Index: i})
			return true
		}
	}
	return false
}

// poll reads an object whose watch is closed or has been silent, if one is due.
func (m *Machine) poll(now time.Time) {
	for i, p := range m.objects {
		switch {
		case !p.watched && p.request.State.Open() && m.due(now, p.receivedAt.Add(m.config.RetryPeriod/10)),
			!p.watched && m.phase == Standby && m.due(now, p.receivedAt.Add(m.config.RetryPeriod)):
			m.send(now, Request{Verb: Get, Index: i})
			return
		case p.watched && !p.probeAt.IsZero() && m.due(now, p.probeAt):
			p.probeAt, p.stale = time.Time{}, p.Status == Unsupported
			if next := now.Add(m.config.LeaseDuration); next.Before(p.freeAt) {
				p.probeAt = next // A long duration may be undone while the watch is broken.
			}
			m.send(now, Request{Verb: Get, Index: i})
			m.pending.probe = true
			return
		}
	}
}
