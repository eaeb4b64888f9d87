package elect

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"
)

var errNotRenewed = fmt.Errorf("%w: the lock was not renewed within RenewDeadline", ErrLost)

type termKey struct{}

// Term returns the number of the term that ctx belongs to, for fencing: send it
// with writes to other systems, and have them refuse a number lower than one
// they have seen. It is the resourceVersion of the write that began the term,
// so it grows across replicas and recreated locks, short of a restore of etcd.
//
// ok is false unless ctx comes from [Elector.Run], [LeaderOnly],
// [Elector.EachTerm], [Elector.Ensure], [Become] or a manager of the package
// ctrlelect, with an election.
func Term(ctx context.Context) (number uint64, ok bool) {
	number, _ = ctx.Value(termKey{}).(uint64)
	return number, number != 0
}

// term is one run of the work, and the writes that the gate let through for it.
type term struct {
	// ctx ends when the work must stop.
	ctx  context.Context
	stop context.CancelCauseFunc
	// held ends when the term does, which may be later.
	held context.Context
	end  context.CancelCauseFunc

	// handovers is the object that takes requests for a handover, if there is an election.
	handovers store

	mu sync.Mutex
	// Both are zero if there is no election.
	validUntil, safeUntil time.Time
	// expiry ends the term on time even if the driver is stuck, say in a logger.
	expiry *time.Timer
	closed bool
	// tasks are functions that run beside the work, such as reconciles.
	tasks, writes sync.WaitGroup
	// streams end with the term.
	streams streams
	// served is closed once the work and its writes have ended.
	served chan struct{}
}

// newTerm takes the values of ctx, but does not end with it.
func newTerm(ctx context.Context, number uint64) *term {
	t := &term{served: make(chan struct{})}
	t.held, t.end = context.WithCancelCause(context.WithValue(context.WithoutCancel(ctx), termKey{}, number))
	t.ctx, t.stop = context.WithCancelCause(t.held)
	context.AfterFunc(t.held, t.streams.close)
	return t
}

// outcome is how the work ended.
type outcome struct {
	// cause is why the work was stopped, or nil if it returned unasked.
	cause error
	// err is what it returned, unless that only says that it was stopped.
	err error
}

// serve runs the work, and returns once its tasks and writes have ended too.
func (t *term) serve(work func(context.Context) error) outcome {
	o := outcome{err: work(t.ctx)}
	o.cause = context.Cause(t.ctx)
	if o.cause != nil && t.onlySaysStopped(o.err) {
		o.err = nil
	}

	t.mu.Lock()
	t.stop(nil) // Under the lock, so that no task joins after this.
	t.mu.Unlock()
	t.tasks.Wait()

	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.writes.Wait()
	t.streams.close()
	close(t.served)
	return o
}

// onlySaysStopped reports whether err is what work returns because the term has
// ended, and not a failure of its own.
func (t *term) onlySaysStopped(err error) bool {
	cause := context.Cause(t.ctx)
	return cause != nil && (errors.Is(err, cause) || errors.Is(err, context.Canceled) || errors.Is(err, ErrNotLeader) || errors.Is(err, ErrLost))
}

// join lets one task in, unless the term is ending. The caller must then call
// runTask.
func (t *term) join() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	open := t.validLocked() && !t.stopping()
	if open {
		t.tasks.Add(1)
	}
	return open
}

// runTask runs f with a context that has the values of ctx and the term's number,
// and ends with either. It drops an error that only says that the term has ended.
func (t *term) runTask(ctx context.Context, f func(context.Context) error) error {
	defer t.tasks.Done()
	ctx, cancel := context.WithCancelCause(context.WithValue(ctx, termKey{}, t.ctx.Value(termKey{})))
	defer cancel(nil)
	defer context.AfterFunc(t.ctx, func() { cancel(context.Cause(t.ctx)) })()
	if err := f(ctx); !t.onlySaysStopped(err) {
		return err
	}
	return nil
}

// stopping reports whether the work has been told to stop.
func (t *term) stopping() bool { return t.ctx.Err() != nil }

func (t *term) extend(validUntil, safeUntil time.Time) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if validUntil.Equal(t.validUntil) {
		return
	}
	t.validUntil, t.safeUntil = validUntil, safeUntil
	if t.expiry != nil {
		t.expiry.Stop()
	}
	t.expiry = time.AfterFunc(time.Until(validUntil), func() { t.end(errNotRenewed) })
}

// valid reads the clock itself: after a pause of the process, the driver may not
// have run yet.
func (t *term) valid() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.validLocked()
}

func (t *term) validLocked() bool {
	if !t.validUntil.IsZero() && !time.Now().Before(t.validUntil) {
		t.end(errNotRenewed) // Once something was refused, no renewal may revive the term.
	}
	return !t.closed && t.held.Err() == nil
}

// overrun reports whether another replica could have taken the lock by now.
func (t *term) overrun() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return !t.safeUntil.IsZero() && !time.Now().Before(t.safeUntil)
}

// timeToStop returns how long it is until the term is overrun.
func (t *term) timeToStop() time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	return time.Until(t.safeUntil)
}

// admit lets one write in if the term is valid. The caller must then call
// writes.Done.
func (t *term) admit() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	valid := t.validLocked()
	if valid {
		t.writes.Add(1)
	}
	return valid
}
