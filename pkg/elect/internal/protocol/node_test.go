package protocol

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// node is one simulated process: a Machine, its driver and its work.
type node struct {
	w       *world
	pod     string
	slots   []slot
	clock   clock
	machine *Machine
	streams []*stream

	dead, mayWatch    bool
	working, stopping bool
	cutOffUntil       time.Duration
	alarm             time.Time
}

// stream is one watch. Its events are late, but in order.
type stream struct {
	open bool
	last time.Duration
}

func (w *world) startNode(pod string, slots []slot, predecessors ...string) {
	if w.now < w.deletedUntil {
		w.after(w.deletedUntil-w.now, func() { w.startNode(pod, slots, predecessors...) })
		return
	}
	config := Config{Timings: w.timings, Pod: pod, Identity: fmt.Sprintf("%s_%d", pod, w.Uint32()), Predecessors: predecessors}
	for _, s := range slots {
		config.Objects = append(config.Objects, s.blank())
	}
	n := &node{w: w, pod: pod, slots: slots, clock: w.newClock(), machine: New(config), mayWatch: w.IntN(5) > 0}
	w.nodes = append(w.nodes, n)
	n.rewatch()
	n.step()
}

func (n *node) now() time.Time { return n.clock.read(n.w) }
func (n *node) cutOff() bool   { return n.w.now < n.cutOffUntil }

// after schedules an input to the machine, unless the process dies first.
func (n *node) after(d time.Duration, input func()) {
	n.w.after(d, func() {
		if !n.dead {
			input()
			n.step()
		}
	})
}

// exit ends the process. Its pod restarts it.
func (n *node) exit() {
	if n.dead {
		return
	}
	n.dead = true
	n.w.endWork(n.machine.config.Identity)
	n.w.nodes = slices.DeleteFunc(n.w.nodes, func(other *node) bool { return other == n })
	var predecessors []string
	if n.w.restartsFast {
		predecessors = append(slices.Clone(n.machine.config.Predecessors), n.machine.config.Identity)
	}
	n.w.after(n.w.upTo(2*time.Second), func() { n.w.startNode(n.pod, n.slots, predecessors...) })
}

func (n *node) step() {
	if n.w.bug.mutate != nil {
		n.w.bug.mutate(n.machine, n.now())
	}
	ready := n.machine.Step(n.now())
	if ready.Err != nil {
		n.w.fail("%v", ready.Err)
	}
	if ready.Request != nil {
		n.send(*ready.Request)
	}
	if ready.SteppedAside {
		n.w.tally.stepsAside++
	}
	if ready.Rewatch {
		n.rewatch()
	}
	switch ready.Phase {
	case Leading:
		if !n.working {
			n.working = true
			n.w.beginWork(n.machine.config.Identity, ready.Term.Number)
			if n.machine.objects[0].request.State == lock.HandoverCompleted {
				n.w.tally.handovers++
			}
		}
	case Draining:
		n.stopWork()
	case Lost:
		if !n.stopping {
			n.w.tally.losses++
		}
		n.stopWork()
		if ready.Wake = ready.Term.SafeUntil; !n.now().Before(ready.Wake) {
			n.w.tally.overruns++
			n.exit()
		}
	case Done:
		n.exit()
	}
	if !ready.Wake.IsZero() && !ready.Wake.Equal(n.alarm) {
		n.alarm = ready.Wake
		n.w.after(n.clock.until(n.w, ready.Wake), func() {
			if !n.dead && n.alarm.Equal(ready.Wake) {
				n.step()
			}
		})
	}
}

func (n *node) stopWork() {
	if n.stopping {
		return
	}
	n.stopping = true
	delay := n.w.upTo(200 * time.Millisecond)
	if n.w.fault(3) {
		delay = n.w.upTo(3 * n.w.timings.LeaseDuration)
	}
	n.after(delay, func() {
		n.working, n.stopping = false, false
		n.w.endWork(n.machine.config.Identity)
		n.machine.Stopped(n.now())
	})
}

// send may lose or delay the request and its answer. One that times out can
// still land.
func (n *node) send(request Request) {
	w, answered := n.w, false
	answer := func(d time.Duration, outcome Outcome, obj lock.Object) {
		w.after(d, func() {
			if !n.dead && !answered {
				answered = true
				n.machine.Answer(n.now(), outcome, obj)
				n.step()
			}
		})
	}
	answer(request.Timeout, Failed, nil)
	s, slow := n.slots[request.Index], w.slow[n.pod]
	outdated := request.Verb == Update && w.objects[s] != nil && Version(request.Object) != Version(w.objects[s])
	if request.Verb == Get && slow.writesOnly || s != leaseSlot && slow.leaseOnly || outdated && slow.fastConflicts {
		slow = slowness{}
	}
	if request.Verb != Get {
		w.writes++
	}
	if request.Verb == Update && n.machine.phase == Standby && slices.Contains(n.machine.config.Predecessors, n.machine.objects[request.Index].Holder) {
		w.tally.deadReleased++
	}
	if n.cutOff() || w.fault(30) {
		return
	}
	w.after(w.latency()+max(slow.request, w.stalledUntil-w.now), func() {
		if current := w.objects[s]; w.bug.blindWrites && request.Verb == Update && current != nil {
			request.Object.SetResourceVersion(current.GetResourceVersion())
		}
		if w.admit != nil && request.Verb != Get {
			request.Object = request.Object.DeepCopyObject().(lock.Object)
			w.admit(request.Object, w.objects[s])
		}
		outcome, obj := w.serve(s, request.Verb, request.Object)
		if w.fault(20) {
			outcome, obj = Failed, nil
		}
		if !n.cutOff() {
			answer(w.latency()+slow.answer, outcome, obj)
		}
	})
}

// rewatch replaces all watches. Each starts with its object, if there is one.
func (n *node) rewatch() {
	n.streams = nil
	for i, s := range n.slots {
		fresh := &stream{}
		n.streams = append(n.streams, fresh)
		n.machine.SetWatched(i, false)
		if !n.mayWatch {
			continue
		}
		n.after(n.w.latency(), func() {
			if n.streams[i] == fresh {
				fresh.open = true
				n.machine.SetWatched(i, true)
				if obj := n.w.objects[s]; obj != nil {
					n.notify(s, obj, false)
				}
			}
		})
	}
}

func (n *node) notify(s slot, obj lock.Object, deleted bool) {
	i := slices.Index(n.slots, s)
	if i < 0 {
		return
	}
	st := n.streams[i]
	if st.open = st.open && !n.cutOff(); !st.open {
		return // Broken, and the machine is not told.
	}
	st.last = max(st.last, n.w.now+n.w.latency()+n.w.slow[n.pod].event)
	n.after(st.last-n.w.now, func() { n.machine.Observe(n.now(), i, obj, deleted) })
}
