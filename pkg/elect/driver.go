package elect

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// driver connects the protocol to the clock, the API server and the work, for
// one Run. Its loop never waits for any of them, so that it ends a term on time.
type driver struct {
	elector *Elector
	stores  []store
	work    func(context.Context) error
	machine *protocol.Machine

	// inbox takes what other goroutines want done on the loop's.
	inbox chan func(now time.Time)
	// events are Events being recorded, and tasks all other goroutines.
	events, tasks sync.WaitGroup
	unwatch       context.CancelFunc

	term *term
	// eventSubject is the lock as of the start of the latest term.
	eventSubject lock.Object
	unrecorded   []func()
	blockers     []string
	// saidNoOffer is set once the log has said that the annotations are dropped.
	saidNoOffer bool
	result      error
}

func newDriver(e *Elector, stores []store, predecessors []string, work func(context.Context) error) *driver {
	config := protocol.Config{Timings: e.options.timings(), Identity: e.identity, Pod: e.options.Pod, Labels: e.options.LockLabels, Predecessors: predecessors}
	for _, s := range stores {
		config.Objects = append(config.Objects, s.blank)
	}
	return &driver{
		elector: e, stores: stores, work: work, machine: protocol.New(config),
		inbox: make(chan func(time.Time)), blockers: make([]string, len(stores)),
	}
}

func (d *driver) run(parent context.Context) error {
	logger := klog.LoggerWithValues(klog.FromContext(parent), "lock", d.elector.client.key.String())
	logger.Info("Attempting to acquire leader lease", "identity", d.elector.identity, "objects", fmt.Sprint(d.stores))
	// Renewals and the release go on after the parent has ended.
	ctx, cancel := context.WithCancel(klog.NewContext(context.WithoutCancel(parent), logger))
	defer d.tasks.Wait()
	defer cancel()
	defer d.events.Wait()
	d.watch(ctx)

	timer := time.NewTimer(0)
	defer timer.Stop()
	for shutdown := parent.Done(); ; {
		if parent.Err() != nil {
			shutdown = nil
			d.machine.Quit()
		}
		if d.term != nil && d.term.held.Err() != nil {
			d.machine.Expire() // Otherwise a renewal that ended just after the timer would keep the lock without work.
		}
		ready := d.machine.Step(time.Now())
		d.startOrStopWork(ctx, parent, ready)
		if ready.Request != nil {
			d.tasks.Go(func() { d.send(ctx, *ready.Request) })
		}
		if ready.Rewatch {
			d.unwatch()
			d.watch(ctx)
		}
		d.report(logger, ready)
		if ready.Phase == protocol.Done {
			return d.result
		}

		if timer.Stop(); !ready.Wake.IsZero() {
			timer.Reset(time.Until(ready.Wake))
		}
		select {
		case apply := <-d.inbox:
			apply(time.Now())
		case <-timer.C:
		case <-shutdown:
		}
	}
}

// post has the loop call apply, unless ctx ends first.
func (d *driver) post(ctx context.Context, apply func(now time.Time)) {
	select {
	case d.inbox <- apply:
	case <-ctx.Done():
	}
}

// startOrStopWork starts and stops the work as the phase demands.
func (d *driver) startOrStopWork(ctx, parent context.Context, ready protocol.Ready) {
	switch ready.Phase {
	case protocol.Leading, protocol.Draining:
		if d.term == nil {
			d.begin(ctx, ready)
		}
		d.term.extend(ready.Term.ValidUntil, ready.Term.SafeUntil)
		if ready.Phase == protocol.Draining {
			d.term.stop(cmp.Or(context.Cause(parent), fmt.Errorf("%w to %q", ErrYielded, ready.Term.Successor)))
		}
	case protocol.Lost:
		d.term.end(d.lossCause())
	}
}

func (d *driver) begin(ctx context.Context, ready protocol.Ready) {
	t := newTerm(ctx, ready.Term.Number)
	t.handovers = d.stores[len(d.stores)-1]
	t.extend(ready.Term.ValidUntil, ready.Term.SafeUntil)
	d.term, d.eventSubject = t, d.machine.Observation(len(d.stores)-1).Object
	go d.elector.watchOverrun(t, klog.FromContext(ctx))
	d.elector.begin(t)
	d.tasks.Go(func() {
		o := t.serve(d.work)
		d.post(ctx, func(now time.Time) { d.end(ctx, now, o) })
	})
	klog.FromContext(ctx).Info("Successfully acquired lease", "term", ready.Term.Number)
	d.queueEvent(ctx, "became leader")
}

func (d *driver) end(ctx context.Context, now time.Time, o outcome) {
	d.term.end(nil)
	d.term = nil
	d.elector.end()
	switch {
	case o.err != nil, o.cause == nil:
		d.result = o.err
		d.machine.Quit()
	case d.elector.options.SingleTerm && (errors.Is(o.cause, ErrLost) || errors.Is(o.cause, ErrYielded)):
		d.result = fmt.Errorf("elect: %s: %w", d.elector.client.key, o.cause)
		d.machine.Quit()
	}
	d.machine.Stopped(now)
	klog.FromContext(ctx).Info("Stopped leading", "cause", o.cause)
	d.queueEvent(ctx, "stopped leading")
}

// lossCause explains the end of a term that was not given up.
func (d *driver) lossCause() error {
	for i, s := range d.stores {
		switch observation := d.machine.Observation(i); {
		case observation.Status == protocol.Absent:
			return fmt.Errorf("%w: %s was deleted", ErrLost, s)
		case observation.Holder != d.elector.identity:
			return fmt.Errorf("%w: the holder of %s is now %q", ErrLost, s, observation.Holder)
		}
	}
	return errNotRenewed
}
