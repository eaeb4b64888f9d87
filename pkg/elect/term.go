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
// ok is false unless ctx comes from [Elector.Run] or [Become] with an election.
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

	mu sync.Mutex
	// Both are zero if there is no election.
	validUntil, safeUntil time.Time
	// expiry ends the term on time even if the driver is stuck, say in a logger.
	expiry *time.Timer
	closed bool
	writes sync.WaitGroup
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

// serve runs the work, and returns once its writes have ended too.
func (t *term) serve(work func(context.Context) error) outcome {
	o := outcome{err: work(t.ctx)}
	o.cause = context.Cause(t.ctx)
	refused := errors.Is(o.err, ErrNotLeader)
	if o.cause == nil && refused && !t.valid() {
		o.cause = ErrLost // The gate noticed before the driver did.
	}
	if o.cause != nil && (refused || errors.Is(o.err, context.Canceled) || errors.Is(o.err, o.cause) || errors.Is(o.err, ErrLost)) {
		o.err = nil
	}
	t.stop(nil)

	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	t.writes.Wait()
	t.streams.close()
	close(t.served)
	return o
}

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
	return !t.closed && t.held.Err() == nil && (t.validUntil.IsZero() || time.Now().Before(t.validUntil))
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
