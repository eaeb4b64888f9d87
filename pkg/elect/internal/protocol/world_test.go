package protocol

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// slot is one of the two objects that the simulated server stores.
type slot int

const (
	configMapSlot slot = iota
	leaseSlot
)

func (s slot) blank() lock.Object {
	if s == leaseSlot {
		return &coordinationv1.Lease{}
	}
	return &corev1.ConfigMap{}
}

// world is one history: true time, an API server, and the checks.
type world struct {
	*rand.Rand
	timings Timings
	bug     bug

	now    time.Duration
	agenda []event // latest first
	// faultsEnd is when faults and edits stop.
	faultsEnd time.Duration

	objects [2]lock.Object
	version uint64
	nodes   []*node
	// slots are the objects of a steadyWorld's lock.
	slots []slot
	// deletedUntil keeps replicas from starting while a deletion could fool
	// them, which the package does not claim to survive.
	deletedUntil time.Duration
	deleted      bool
	requested    map[string]time.Duration
	// admit, if set, changes what an elector writes, as a mutating webhook does.
	admit func(obj, current lock.Object)
	// slow has the pods that stay slow after the faults end.
	slow map[string]slowness
	// stalledUntil is when the server handles requests again.
	stalledUntil time.Duration
	// restartsFast says whether a restarted process knows its predecessors.
	restartsFast bool

	worker     string
	workSince  time.Duration
	writes     int
	lastNumber uint64
	tally      tally
	violation  error
}

// tally counts what happened, to show that the histories are not idle.
type tally struct{ terms, handovers, losses, overruns, clientGoTerms, stepsAside, deadReleased int }

func (t tally) plus(u tally) tally {
	return tally{
		t.terms + u.terms, t.handovers + u.handovers, t.losses + u.losses, t.overruns + u.overruns,
		t.clientGoTerms + u.clientGoTerms, t.stepsAside + u.stepsAside, t.deadReleased + u.deadReleased,
	}
}

// slowness is the delays between one pod and the server.
type slowness struct {
	request, answer, event time.Duration
	// writesOnly spares reads, as when etcd's disk is slow.
	writesOnly bool
	// leaseOnly spares the ConfigMap, as when a webhook for Leases is slow.
	leaseOnly bool
	// fastConflicts refuses an outdated write at once, as the server does when only
	// etcd's disk is slow.
	fastConflicts bool
}

func newWorld(seed uint64) *world {
	return &world{Rand: rand.New(rand.NewPCG(seed, 0)), requested: map[string]time.Duration{}, slow: map[string]slowness{}}
}

type event struct {
	at time.Duration
	do func()
}

// after schedules do. Events of one instant run in the order of scheduling.
func (w *world) after(d time.Duration, do func()) {
	at := w.now + max(d, 0)
	i, _ := slices.BinarySearchFunc(w.agenda, at, func(e event, at time.Duration) int { return cmp.Compare(at, e.at) })
	w.agenda = slices.Insert(w.agenda, i, event{at, do})
}

func (w *world) runUntil(end time.Duration, done func() bool) {
	for steps := 0; len(w.agenda) > 0 && w.violation == nil && !done(); steps++ {
		next := w.agenda[len(w.agenda)-1]
		if next.at > end {
			break
		}
		w.agenda, w.now = w.agenda[:len(w.agenda)-1], next.at
		next.do()
		if steps > 20_000 {
			w.fail("the candidates are in a busy loop")
		}
	}
}

// runFor lets d pass.
func (w *world) runFor(d time.Duration) {
	end := w.now + d
	w.runUntil(end, func() bool { return false })
	w.now = end
}

// awaitLeader fails unless, within bound, a term begins or goes on that then
// lasts for two lease durations.
func (w *world) awaitLeader(bound time.Duration) {
	start, lasting := w.now, 2*w.timings.LeaseDuration
	led := func() bool {
		return w.now-max(start, w.workSince) >= lasting && slices.ContainsFunc(w.nodes, func(n *node) bool { return n.working && !n.stopping })
	}
	if w.runUntil(start+bound+lasting+w.timings.RenewDeadline, led); !led() || w.workSince > start+bound {
		w.fail("nobody leads within %s of %s", bound, start)
	}
}

func (w *world) fail(format string, args ...any) {
	if w.violation == nil {
		w.violation = fmt.Errorf("at %s: %s", w.now, fmt.Sprintf(format, args...))
	}
}

func (w *world) upTo(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d))) }

// fault is true once in n times, until faults end.
func (w *world) fault(n int) bool { return w.now < w.faultsEnd && w.IntN(n) == 0 }

func (w *world) latency() time.Duration {
	if w.fault(12) {
		return w.upTo(w.timings.LeaseDuration)
	}
	return time.Millisecond + w.upTo(20*time.Millisecond)
}

// serve carries out a request as the API server would.
func (w *world) serve(s slot, verb Verb, obj lock.Object) (Outcome, lock.Object) {
	current := w.objects[s]
	switch {
	case verb == Get:
		return OK, current
	case (verb == Create) != (current == nil), verb == Update && obj.GetResourceVersion() != current.GetResourceVersion():
		return Conflict, nil
	case verb == Update && s == configMapSlot && fmt.Sprint(obj.GetAnnotations()) == fmt.Sprint(current.GetAnnotations()):
		return OK, current // A write that changes nothing makes no version.
	}
	if verb == Create {
		obj.SetUID(types.UID(strconv.FormatUint(w.version, 10)))
	}
	w.objects[s] = obj
	w.publish(s, obj, false)
	return OK, obj
}

func (w *world) publish(s slot, obj lock.Object, deleted bool) {
	w.version++
	obj.SetResourceVersion(strconv.FormatUint(w.version, 10))
	for _, n := range w.nodes {
		n.notify(s, obj, deleted)
	}
	if len(w.requested) == 0 {
		return // Decoding is most of what a history costs.
	}
	if request, _ := Classify(obj).Handover(); request.State == lock.HandoverAccepted {
		if at, open := w.requested[request.ID]; open && w.now > at+w.timings.LeaseDuration+request.Patience {
			w.fail("the request of %s was accepted only now", at)
		}
		delete(w.requested, request.ID)
	}
}

// beginWork checks that terms neither overlap nor go back.
func (w *world) beginWork(identity string, number uint64) {
	if w.worker != "" {
		w.fail("two leaders: %s began while %s worked", identity, w.worker)
	}
	if number <= w.lastNumber {
		w.fail("term %d of %s follows term %d", number, identity, w.lastNumber)
	}
	w.worker, w.workSince, w.lastNumber = identity, w.now, number
	w.tally.terms++
}

func (w *world) endWork(identity string) {
	if w.worker == identity {
		w.worker = ""
	}
}

// clock is a process's own: up to an hour off, and up to 2.4% fast or slow.
type clock struct {
	origin time.Time
	rate   float64
}

func (w *world) newClock() clock {
	return clock{origin: time.Unix(1e9, 0).Add(w.upTo(time.Hour)), rate: 0.976 + 0.048*w.Float64()}
}

func (c clock) read(w *world) time.Time {
	return c.origin.Add(time.Duration(float64(w.now) * c.rate))
}

// until returns the true time that passes before the clock shows t.
func (c clock) until(w *world, t time.Time) time.Duration {
	return time.Duration(float64(t.Sub(c.read(w)))/c.rate) + time.Microsecond
}
