package protocol

import (
	"cmp"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// steadyWorld has three replicas at 15/10/2, or another RenewDeadline, and no
// random faults. It returns them with their leader, at a random point between
// two renewals.
func steadyWorld(seed uint64, renewDeadline time.Duration, prepare func(*world)) (*world, *node) {
	w := newWorld(seed)
	w.timings = Timings{LeaseDuration: 15 * time.Second, RenewDeadline: renewDeadline, RetryPeriod: 2 * time.Second, DrainTimeout: time.Minute}
	w.slots = []slot{leaseSlot}
	prepare(w)
	w.startNode("a", w.slots)
	leader := w.nodes[0]
	w.runFor(time.Second)
	w.startNode("b", w.slots)
	w.startNode("c", w.slots)
	w.runFor(5*time.Second + w.upTo(2*time.Second))
	return w, leader
}

func TestALeaderAgainWithinABound(t *testing.T) {
	t.Parallel()
	const s = time.Second
	nothing := func(*world) {}
	dual := func(w *world) { w.slots = []slot{configMapSlot, leaseSlot} }
	slowLeader := func(delay slowness) func(*world, *node) {
		return func(w *world, _ *node) { w.slow["a"] = delay }
	}
	allSlow := func(delay slowness) func(*world, *node) {
		return func(w *world, _ *node) { w.slow = map[string]slowness{"a": delay, "b": delay, "c": delay} }
	}
	crashWhile := func(delay slowness) func(*world, *node) {
		return func(w *world, n *node) {
			allSlow(delay)(w, n)
			n.exit()
		}
	}
	patchedHold := func(holder string) func(*world, *node) {
		return func(w *world, n *node) {
			n.cutOffUntil = w.now + time.Hour // Or it would undo a hold in its name.
			for range 3 {
				w.edit(leaseSlot, func(r *lock.Record) {
					r.Holder, r.Duration, r.RenewTime = cmp.Or(holder, r.Holder), 86400*s, r.RenewTime.Add(30*s)
				})
				w.runFor(30 * s)
			}
			w.delete(leaseSlot)
		}
	}
	stripped := func(w *world) { w.admit = dropAnnotations }
	for name, tc := range map[string]struct {
		prepare func(*world)
		fault   func(w *world, leader *node)
		bound   time.Duration
	}{
		"a crash":                                         {nothing, func(_ *world, n *node) { n.exit() }, 18 * s},
		"a crash, and a fast restart":                     {func(w *world) { w.restartsFast = true }, func(_ *world, n *node) { n.exit() }, 2200 * time.Millisecond},
		"answers 4.5 s late":                              {nothing, slowLeader(slowness{answer: 4500 * time.Millisecond}), 30 * s},
		"answers 6 s late":                                {nothing, slowLeader(slowness{answer: 6 * s}), 45 * s},
		"answers and events 9 s late":                     {nothing, slowLeader(slowness{answer: 9 * s, event: 9 * s}), 45 * s},
		"writes that take 6 s to arrive":                  {nothing, slowLeader(slowness{request: 6 * s, writesOnly: true}), 45 * s},
		"every request takes 4.5 s":                       {nothing, allSlow(slowness{request: 4500 * time.Millisecond}), 60 * s},
		"a crash, and slow writes":                        {nothing, crashWhile(slowness{request: 4500 * time.Millisecond, writesOnly: true, fastConflicts: true}), 60 * s},
		"a crash, and slow writes of a dual lock's Lease": {dual, crashWhile(slowness{request: 4500 * time.Millisecond, writesOnly: true, leaseOnly: true}), 60 * s},
		"a dual lock's slow Lease, and fast conflicts":    {dual, crashWhile(slowness{request: 4500 * time.Millisecond, writesOnly: true, leaseOnly: true, fastConflicts: true}), 60 * s},
		"a deletion after a hold that was patched again":  {nothing, patchedHold("manual"), 18 * s},
		"a patched hold without annotations":              {stripped, patchedHold("manual"), 18 * s},
		"a patched hold in the leader's name":             {nothing, patchedHold(""), 18 * s},
		"a crash after an edit to 120 s": {nothing, func(w *world, n *node) {
			w.edit(leaseSlot, func(r *lock.Record) { r.Duration = 120 * s })
			w.runFor(5 * s)
			n.exit()
		}, 18 * s},
		"a deletion after a manual hold": {nothing, func(w *world, _ *node) {
			w.edit(leaseSlot, func(r *lock.Record) { r.Holder, r.Duration = "manual", 86400*s })
			w.runFor(30 * s)
			w.delete(leaseSlot)
		}, 18 * s},
		"a manual hold that ends unseen": {nothing, func(w *world, _ *node) {
			w.edit(leaseSlot, func(r *lock.Record) { r.Holder, r.Duration = "manual", 86400*s })
			w.runFor(30 * s)
			for _, n := range w.nodes {
				n.streams[0].open = false
			}
			w.delete(leaseSlot)
		}, 33 * s},
		"a shutdown without annotations": {stripped, func(_ *world, n *node) { n.after(0, n.machine.Quit) }, 3 * s},
	} {
		var worst time.Duration
		for seed := range uint64(25) {
			w, leader := steadyWorld(seed, 10*s, tc.prepare)
			tc.fault(w, leader)
			start := w.now
			if w.awaitLeader(tc.bound); w.violation != nil {
				t.Errorf("%s, seed %d: %v", name, seed, w.violation)
				break
			}
			worst = max(worst, w.workSince-start)
		}
		t.Logf("%s: at worst %s", name, worst.Round(10*time.Millisecond))
	}
}

// A client-go leader that has lost the lock releases it, whoever holds it by then.
func TestAReleaseByAnotherIsWaitedOut(t *testing.T) {
	t.Parallel()
	for name, admit := range map[string]func(obj, current lock.Object){
		"no admission": nil, "annotations dropped": dropAnnotations, "labels dropped": func(obj, _ lock.Object) { obj.SetLabels(nil) },
	} {
		for seed := range uint64(25) {
			w, leader := steadyWorld(seed, 10*time.Second, func(w *world) { w.admit = admit })
			leader.cutOffUntil = w.now + time.Minute
			w.edit(leaseSlot, func(r *lock.Record) {
				*r = lock.Record{Duration: time.Second, AcquireTime: leader.now(), RenewTime: leader.now(), Transitions: r.Transitions}
			})
			w.startNode("d", w.slots) // It has never seen the leader.
			if w.awaitLeader(18 * time.Second); w.violation != nil {
				t.Errorf("%s, seed %d: %v", name, seed, w.violation)
				break
			}
		}
	}
}

// With ReleaseOnCancel, a client-go leader that is cut off works on after its lease has run out.
func TestACutOffClientGoLeaderIsWaitedOut(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, tc := range map[string]struct {
		duration, works time.Duration
		then            func(*world)
	}{
		"the same timings": {15 * s, 22 * s, func(*world) {}},
		"longer timings":   {60 * s, 85 * s, func(*world) {}},
		"a deletion":       {15 * s, 22 * s, func(w *world) { w.delete(leaseSlot) }},
		"a blanked holder": {15 * s, 22 * s, func(w *world) { w.edit(leaseSlot, func(r *lock.Record) { r.Holder = "" }) }},
		"a placeholder":    {15 * s, 22 * s, func(w *world) { w.fence(leaseSlot, lock.NewPlaceholder(""), 0) }},
	} {
		for seed := range uint64(25) {
			w, _ := steadyWorld(seed, 10*s, func(w *world) {
				obj, err := lock.Init(leaseSlot.blank(), lock.Record{Holder: "clientGo", Duration: tc.duration})
				if err != nil {
					t.Fatal(err)
				}
				w.serve(leaseSlot, Create, obj)
				w.beginWork("clientGo", w.version)
			})
			w.edit(leaseSlot, func(r *lock.Record) { r.RenewTime = time.Unix(1e9, 0) })
			w.after(tc.works, func() { w.endWork("clientGo") })
			w.runFor(100 * time.Millisecond)
			tc.then(w)
			if w.awaitLeader(tc.works + tc.duration/4); w.violation != nil {
				t.Errorf("%s, seed %d: %v", name, seed, w.violation)
				break
			}
		}
	}
}

func TestATermSurvives(t *testing.T) {
	t.Parallel()
	const s = time.Second
	for name, tc := range map[string]struct {
		renewDeadline time.Duration
		fault         func(w *world, leader *node)
	}{
		"a stall of 7 s": {10 * s, func(w *world, _ *node) { w.stalledUntil = w.now + 7*s }},
		"a stall of 9 s, with the timings that match client-go's": {12 * s, func(w *world, _ *node) { w.stalledUntil = w.now + 9*s }},
		"late answers, with a watch": {10 * s, func(w *world, n *node) {
			n.mayWatch = true
			n.rewatch()
			w.slow["a"] = slowness{answer: time.Minute}
		}},
		"admission that drops annotations": {10 * s, func(w *world, _ *node) { w.admit = dropAnnotations }},
		"admission that keeps a request open": {10 * s, func(w *world, _ *node) {
			w.admit = keepAnnotations
			w.askForHandover(leaseSlot)
		}},
	} {
		for seed := range uint64(25) {
			w, leader := steadyWorld(seed, tc.renewDeadline, func(*world) {})
			tc.fault(w, leader)
			w.writes = 0
			if w.runFor(time.Minute); w.violation != nil || w.tally.terms != 1 || !leader.working || w.writes > 5*60 {
				t.Errorf("%s, seed %d: %d terms and %d writes in a minute: %v", name, seed, w.tally.terms, w.writes, w.violation)
				break
			}
		}
	}
}
