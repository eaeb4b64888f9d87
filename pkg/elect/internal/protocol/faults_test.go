package protocol

import (
	"maps"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// disturb does one thing to a process or to the lock. A client-go candidate
// survives fewer kinds of edit, so with one present the harsh ones are left out.
func (w *world) disturb(harsh bool) {
	if len(w.nodes) == 0 {
		return
	}
	n := w.nodes[w.IntN(len(w.nodes))]
	for _, other := range w.nodes {
		if other.working && w.IntN(2) == 0 {
			n = other
		}
	}
	s := n.slots[w.IntN(len(n.slots))]
	switch choice := w.IntN(16); {
	case choice == 0:
		n.exit()
	case choice == 1:
		n.after(0, n.machine.Quit)
	case choice <= 3:
		n.cutOffUntil = min(w.faultsEnd, w.now+w.upTo(2*w.timings.LeaseDuration))
	case choice == 4:
		n.streams[0].open = false
	case choice == 5:
		n.after(0, n.rewatch)
	case choice <= 8:
		w.askForHandover(n.slots[len(n.slots)-1])
	case choice == 9:
		w.fence(s, lock.NewPlaceholder(""), w.IntN(3))
	case !harsh:
	case choice == 10:
		w.delete(s)
	case choice == 11:
		w.hold(s)
	case choice == 12:
		// An edit names a process, which then dies and is restarted.
		w.edit(s, func(r *lock.Record) { r.Holder = n.machine.config.Identity })
		n.exit()
	default:
		w.edit(s, func(r *lock.Record) {
			switch w.IntN(4) {
			case 0:
				r.Holder = ""
			case 1:
				r.Holder, r.Duration = "", time.Second
			case 2:
				r.RenewTime, r.Duration = r.RenewTime.Add(-time.Hour), time.Second
			case 3:
				r.Holder = w.nodes[w.IntN(len(w.nodes))].machine.config.Identity
			}
		})
	}
}

// hold sets a duration of a day, and undoes that before the faults end.
func (w *world) hold(s slot) {
	w.edit(s, func(r *lock.Record) {
		if r.Duration = 24 * time.Hour; w.IntN(2) == 0 {
			r.Holder = "manual"
		}
	})
	w.after(min(w.upTo(w.timings.LeaseDuration), w.faultsEnd-w.now), func() {
		if w.IntN(2) == 0 {
			w.delete(s)
		}
		if o := Classify(w.objects[s]); o.Duration == 24*time.Hour {
			record := o.Record
			record.Duration = w.timings.LeaseDuration
			w.put(s)(o.Rewrite(record))
		}
	})
}

// dropAnnotations is admission that removes every annotation but the record.
func dropAnnotations(obj, _ lock.Object) {
	maps.DeleteFunc(obj.GetAnnotations(), func(key, _ string) bool { return strings.HasPrefix(key, "kubectl-leader.io/") })
}

// keepAnnotations is admission that lets no elector change an annotation.
func keepAnnotations(obj, current lock.Object) {
	if current != nil {
		obj.SetAnnotations(maps.Clone(current.GetAnnotations()))
	}
}

// randomSlowness has delays of up to a little more than a lease duration.
func (w *world) randomSlowness() slowness {
	delay := func() time.Duration { return time.Duration(w.IntN(2)) * w.upTo(w.timings.LeaseDuration/5*6) }
	return slowness{request: delay(), answer: delay(), event: delay(), writesOnly: w.IntN(2) == 0}
}

func (w *world) edit(s slot, change func(*lock.Record)) {
	if observation := Classify(w.objects[s]); observation.Status == Held {
		record := observation.Record
		change(&record)
		w.put(s)(observation.Rewrite(record))
	}
}

func (w *world) put(s slot) func(lock.Object, error) {
	return func(obj lock.Object, err error) {
		if err != nil {
			w.fail("%v", err)
			return
		}
		w.serve(s, Update, obj)
	}
}

// fence does what "kubectl leader yield --force" does.
func (w *world) fence(s slot, placeholder string, rewrites int) {
	w.edit(s, func(r *lock.Record) {
		r.Holder, r.Duration, r.RenewTime = placeholder, w.timings.LeaseDuration+time.Second, r.RenewTime.Add(2*time.Second)
	})
	w.after(w.timings.LeaseDuration/2, func() {
		if rewrites > 0 && w.now < w.faultsEnd && Classify(w.objects[s]).Holder == placeholder {
			w.fence(s, placeholder, rewrites-1)
		}
	})
}

// delete removes an object that every replica knows of, once in a history.
func (w *world) delete(s slot) {
	for _, n := range w.nodes {
		for _, p := range n.machine.objects {
			if p.Object == nil {
				return
			}
		}
	}
	if w.deleted || w.objects[s] == nil {
		return
	}
	last := w.objects[s].DeepCopyObject().(lock.Object)
	w.objects[s], w.deleted, w.deletedUntil = nil, true, w.now+w.timings.LeaseDuration
	w.publish(s, last, true)
}

func (w *world) askForHandover(s slot) {
	request := lock.HandoverRequest{Patience: time.Second}
	if w.IntN(2) == 0 {
		request.To = w.nodes[w.IntN(len(w.nodes))].pod
	}
	obj, id, err := Classify(w.objects[s]).RequestHandover(request)
	if err != nil {
		return // Not offered, or under way.
	}
	w.requested[id] = w.now
	w.serve(s, Update, obj)
	if w.IntN(4) == 0 {
		w.after(w.upTo(60*time.Millisecond), func() {
			if obj, err := Classify(w.objects[s]).WithdrawHandover(id); err == nil {
				w.serve(s, Update, obj)
			}
		})
	}
}

// runClientGo polls the Lease as a client-go standby does: it sees times only to
// the second, and takes the lock once the record has stood still for its
// duration. It then works for a moment, and crashes.
func (w *world) runClientGo() {
	var seen lock.Record
	var seenAt time.Time
	var poll func()
	c := w.newClock()
	poll = func() {
		if w.now >= w.faultsEnd {
			return
		}
		w.after(100*time.Millisecond+w.upTo(200*time.Millisecond), poll)
		observation, now := Classify(w.objects[leaseSlot]), c.read(w)
		record := observation.Record
		record.AcquireTime, record.RenewTime = record.AcquireTime.Truncate(time.Second), record.RenewTime.Truncate(time.Second)
		if record != seen {
			seen, seenAt = record, now
		}
		if observation.Status == Absent || record.Holder == "clientGo" || record.Holder != "" && now.Before(seenAt.Add(record.Duration)) {
			return
		}
		w.put(leaseSlot)(observation.With(lock.Record{
			Holder: "clientGo", Duration: w.timings.LeaseDuration, AcquireTime: now, RenewTime: now, Transitions: record.Transitions + 1,
		}, nil))
		w.beginWork("clientGo", w.version)
		w.tally.clientGoTerms++
		w.after(w.timings.RenewDeadline, func() { w.endWork("clientGo") })
	}
	poll()
}
