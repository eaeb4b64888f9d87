package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// errFenceLost reports that the lock no longer has this run's placeholder. Nothing
// more may be written.
var errFenceLost = errors.New("the placeholder holder is gone")

// end is when the fence is to end.
func (f *fence) end() time.Time { return snapshot.Latest(f.began.Add(f.FenceLength(f.term)), f.safeAt) }

// hold keeps the fence up until its end. It does so by rewriting it, never by a
// long duration: older electors ignore that, and it would outlive this process.
//
// Without a target it returns after the last write, which is one term before the
// end. With one it returns at the end, having written the target.
func (f *fence) hold(ctx context.Context) error {
	last := f.end().Add(-f.term)
	if f.Target != "" {
		last = f.end()
	}
	next, limit := snapshot.Earliest(f.written.Add(f.term/2), last), f.writeLimit
	for f.copyToOtherHalf(ctx); ; {
		if !f.inPlace() {
			return errFenceLost
		}
		if timedOut, err := f.await(ctx, next); err != nil {
			return err
		} else if !timedOut {
			continue
		}

		sent := time.Now()
		final := !sent.Before(last)
		to := f.record(f.safeDuration())
		if final {
			to = f.finalRecord()
		}
		err := f.put(ctx, f.store.replace, to, to.Duration)
		if err == nil {
			f.writeLimit = max(limit, min(2*time.Since(sent), longestWrite))
			f.copyToOtherHalf(ctx)
		}
		switch {
		case err == nil && final, final && f.Target != "" && f.sameObject() && f.current.Holder == f.Target:
			return nil
		case err == nil:
			f.written = sent
			next = snapshot.Earliest(sent.Add(f.term/2), last)
		case !f.inPlace():
		case permanent(err), time.Since(f.written) > 2*f.term+10*time.Second:
			return f.writeFailure(err)
		default:
			// The server may be slow, not gone.
			next, f.writeLimit = sent.Add(time.Second/4), min(f.writeLimit*3/2, longestWrite)
		}
	}
}

func (f *fence) finalRecord() lock.Record {
	r := f.record(f.term)
	if f.Target == "" {
		return r
	}
	// The target has to see its name before anybody else sees the term run out, and
	// a standby polls at up to 2.2 periods.
	period, _ := f.renewals.period(f.term)
	r.Holder, r.Duration = f.Target, max(f.term, period*11/5+time.Millisecond)
	r.AcquireTime = r.RenewTime
	if f.current.Counted {
		r.Transitions++
	}
	return r
}

// checkNoOverlap fails if the fence ended in a way that may have let two lead at once.
func (f *fence) checkNoOverlap() error {
	early := f.currentAt.Before(f.likelyAt)
	overlap := fmt.Sprintf("%s may keep working for up to %s, at the same time as a new leader; to be sure, restart it", f.Leader().Name(), span(time.Until(f.safeAt)))
	switch holder := f.current.Holder; {
	case f.inPlace(), f.sameObject() && holder == f.Lock.Holder:
		return nil
	case lock.IsPlaceholder(holder):
		return errors.New("another yield has replaced this run's placeholder holder")
	case !early:
		return nil
	case !f.sameObject():
		return fmt.Errorf("%s was deleted while it was blocked, so %s", f.Lock.Key(), overlap)
	case holder == "" && f.current.Duration <= time.Second:
		// That is how a leader releases, which it does when it has stopped.
		f.likelyAt, f.released = f.currentAt, true
		f.notes = append(f.notes, f.Leader().Name()+" released the lock, which ended the block early")
		return nil
	case holder == "":
		return fmt.Errorf("somebody cleared the holder, so %s", overlap)
	default:
		return fmt.Errorf("%s took the lock before the block had ended, so %s", f.NameOf(holder), overlap)
	}
}

// runFence returns the successor's identity, or "" if none is waited for.
func (a *attempt) runFence(ctx context.Context, roundTrip time.Duration) (successor string, err error) {
	f := newFence(a, roundTrip)
	a.Fenced = true
	defer f.endSteer(ctx)
	a.report(0, "Measuring how often %s renews the lock", a.Leader().Name())
	if err := f.begin(ctx); err != nil {
		return "", err
	}
	f.reviseLongest()
	if left := time.Until(f.end()); a.Hold > 0 {
		a.report(left, "Blocked %s; no replica can take it for %s, or until this command is interrupted", a.Lock.Key(), span(left))
	} else {
		a.report(left, "Blocked %s; waiting up to %s for %s to stop", a.Lock.Key(), span(left), a.Leader().Name())
	}

	held := f.holdUntilSideIsGone(ctx)
	if errors.Is(held, errSideGone) {
		a.SideGone = true
		return "", f.checkNoOverlap()
	}
	if held == nil && a.EndsEarly {
		held = f.releaseOnExit(ctx)
	}
	if held != nil && !errors.Is(held, errFenceLost) {
		return "", held
	}
	if err := f.checkNoOverlap(); err != nil {
		return "", err
	}
	if held != nil && (a.Hold > 0 || a.Cautious && !f.released) {
		return "", fmt.Errorf("the block ended early, after %s: the lock no longer has the placeholder holder that this command wrote", span(f.currentAt.Sub(f.began)))
	}
	if a.NoWait && f.current.Holder != f.Lock.Holder {
		return "", nil
	}

	period, _ := f.renewals.period(f.term)
	deadline := f.end().Add(a.successorTimeout(period))
	if a.Timeout == 0 && len(a.Steer) > 0 {
		deadline = deadline.Add(plan.SteerGrace(f.retryPeriod()))
	}
	switch {
	case a.HoldsSide():
		deadline = f.end().Add(period*9/2 + time.Second) // By then a standby has polled twice.
	case a.Hold == 0 && !a.Cautious && a.Target == "":
		deadline = deadline.Add(-f.term - time.Second) // The timeout counts from the write.
	}
	successor, err = f.awaitEither(ctx, deadline)
	if a.HoldsSide() && errors.Is(err, errNoSuccessor) && f.refresh(ctx) == nil {
		if f.inPlace() || f.current.Holder == "" {
			return "", nil
		} else if !lock.IsPlaceholder(f.current.Holder) {
			return f.current.Holder, nil // It has taken the lock, and so works, though it has not renewed yet.
		}
	}
	return successor, err
}
