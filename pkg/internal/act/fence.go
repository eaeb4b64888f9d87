package act

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The fence rests on three facts about client-go's elector, with a term N, a renew
// deadline R and a retry period P:
//
//   - A leader stops R after its first failed attempt to renew, and R < N.
//   - That attempt comes P after its last renewal.
//   - A standby waits N from when it sees the record change. It takes N from the
//     record since v0.27, and from its own settings before.
//
// So the leader has stopped by its last renewal + P + N, which is called safeAt
// here, and no standby starts before then if the record changes once more after
// that first failed attempt. Every write but the last also has a duration that
// outlasts the leader by itself, in case this process is killed.

const (
	// writeAhead, plus a round trip, is how long before a renewal the fence is sent.
	writeAhead = 300 * time.Millisecond
	// margin allows for a leader that is a little late.
	margin = 500 * time.Millisecond
	// After swapTries conflicts a Lease's holder is patched; after maxTries failures of any
	// kind the attempt is given up.
	swapTries, maxTries = 3, 8
)

type fence struct {
	*attempt
	placeholder string
	term        time.Duration
	renewals    renewals
	roundTrip   time.Duration

	// lastRenewal is the version that the placeholder replaced. If that was patched in, it
	// may be an earlier one of the same term.
	lastRenewal lock.Lock
	// renewedBy is the latest time at which the leader can have last renewed.
	renewedBy time.Time
	// began is when the fence was known to be written, and written when it last was
	// written.
	began, written time.Time
	// safeAt is when the old leader is sure to have stopped, and likelyAt when it
	// has if its renewals were timed right.
	safeAt, likelyAt time.Time
	// released is set if the leader gave the lock up under the fence.
	released bool
	// clockBase, on the holder's clock, was the time at about clockAt.
	clockBase, clockAt time.Time
}

func newFence(a *attempt, roundTrip time.Duration) *fence {
	f := &fence{
		attempt: a, placeholder: lock.NewPlaceholder(a.Lock.Holder), term: a.Lock.Length(), roundTrip: roundTrip,
		renewals: renewals{renewed: a.current.RenewTime}, renewedBy: a.currentAt, clockBase: a.current.RenewTime, clockAt: a.currentAt,
		lastRenewal: a.current,
	}
	if a.Side { // So that readers can tell that the other side of the split brain leads on.
		f.placeholder += election.SideSuffix
	}
	if age, known := a.Lock.Age(); known && a.current.RenewTime.Equal(a.Lock.RenewTime) {
		f.clockAt = a.currentAt.Add(-age)
		// An age by the holder's own clock is good for display, but not for safety.
		if a.Lock.Source != election.SourceHolder {
			f.renewedBy = a.currentAt.Add(-max(age-time.Second, 0))
		}
	}
	return f
}

func (f *fence) inPlace() bool { return f.sameObject() && f.current.Holder == f.placeholder }

// begin replaces the leader's record with the placeholder.
func (f *fence) begin(ctx context.Context) error {
	var (
		failure error
		backoff cluster.Backoff
	)
	for tries, conflicts := 0, 0; tries < maxTries && !f.inPlace(); tries++ {
		byPatch := conflicts >= swapTries && f.store.canPatchHolder()
		err := f.awaitWriteTime(ctx, byPatch)
		if f.signalReady(); err != nil {
			return err
		} else if f.inPlace() {
			break
		}

		sent, how := time.Now(), f.store.replace
		if f.computeStopTimes(f.renewedBy); byPatch {
			// It lands at any point of the leader's cycle, perhaps right after a renewal.
			how, f.patched = f.store.patchHolder, true
			f.computeStopTimes(sent.Add(f.roundTrip))
		}
		f.lastRenewal = f.current
		f.mayStop(plan.SinceBlock)
		to := f.record(f.safeDuration())
		failure = f.put(ctx, how, to, to.Duration)
		switch {
		case f.inPlace():
			// From now on a write that hangs must be given up in time for the next.
			f.writeLimit = max(f.term/6, 3*f.roundTrip, 2*min(time.Since(sent), f.term/2), margin)
		case failure == nil:
			return errors.New("the placeholder holder was replaced as soon as it was written")
		case f.checkLeader() != nil:
			return f.checkLeader()
		case permanent(failure), cluster.IsLoginFailure(failure):
			return f.writeFailure(failure)
		case apierrors.IsConflict(failure):
			conflicts++
			f.roundTrip = max(f.roundTrip, time.Since(sent)/2) // The write and a read.
		default:
			_ = backoff.Wait(ctx) // awaitWriteTime reports the end of ctx.
		}
	}

	switch {
	case f.inPlace():
		f.landed, f.writeLimit = true, min(f.writeLimit, max(f.term, 3*f.roundTrip))
		if f.began, f.written = time.Now(), time.Now(); f.patched {
			f.computeStopTimes(f.began)
		}
		return nil
	case apierrors.IsConflict(failure):
		return fmt.Errorf("%s was renewed during each of %d writes: the round trip to the API server (%s) is too long for its retry period; run this from nearer the cluster",
			f.Lock.Key(), maxTries, election.FineSpan(f.roundTrip))
	}
	return f.writeFailure(failure)
}

// computeStopTimes works out when a leader stops that last renewed no later than renewed.
func (f *fence) computeStopTimes(renewed time.Time) {
	atMost, likely := f.renewals.period(f.term)
	f.safeAt, f.likelyAt = renewed.Add(atMost+f.term+margin), renewed.Add(likely+f.term)
}

// safeDuration returns the duration for a write that may turn out to be the
// last: N+1, unless the fence could not be timed.
func (f *fence) safeDuration() time.Duration {
	return max(f.term+time.Second, time.Until(f.likelyAt))
}

// awaitWriteTime returns when it is time to write, or when an earlier write whose answer was
// lost turns out to have landed.
func (f *fence) awaitWriteTime(ctx context.Context, atOnce bool) error {
	var open <-chan struct{}
	for !f.inPlace() {
		if err := f.checkLeader(); err != nil {
			return err
		}
		if !f.current.RenewTime.Equal(f.renewals.renewed) {
			f.renewals.observe(f.current.RenewTime, f.currentAt)
			f.renewedBy, f.clockBase, f.clockAt = f.currentAt, f.current.RenewTime, f.currentAt
		}

		deadline := f.renewedBy.Add(f.silenceLimit())
		if f.renewals.known {
			if f.gate != nil {
				open, f.gate = f.gate(), nil
			}
			deadline = f.renewals.due().Add(-writeAhead - f.roundTrip)
		}
		if atOnce || f.Lock.Status == election.LockExpired && f.renewals.intervals == 0 {
			deadline = time.Now()
		}
		if isWaiting(open) {
			deadline = time.Now().Add(50 * time.Millisecond)
		}
		timedOut, err := f.await(ctx, deadline)
		switch {
		case err != nil:
			return err
		case !timedOut || isWaiting(open):
		case f.renewals.known:
			return nil
		default:
			if silent, err := f.confirmSilence(ctx); silent || err != nil {
				return err
			}
		}
	}
	return nil
}

func isWaiting(gate <-chan struct{}) bool {
	select {
	case <-gate:
		return false
	default:
		return gate != nil
	}
}

// silenceLimit is how long a leader may go without renewing before it counts as
// having stopped. A forced run need not be sure: a fence that is not timed is as
// safe, only longer. It still waits for a retry period, so that a leader that renews
// is blocked for no longer than the plan stated.
func (f *fence) silenceLimit() time.Duration {
	if f.Force && f.renewals.intervals == 0 {
		return min(max(f.term/3, f.RetryPeriod())+time.Second, longestPeriod(f.term), 30*time.Second)
	}
	// Not all electors keep to client-go's limit: Linkerd renews after 29s of 30s.
	return min(f.term, 90*time.Second) + margin + f.roundTrip
}

// confirmSilence checks by a read that it is the leader that is silent, not the
// watch. It fails for a silent leader, unless the run is forced.
func (f *fence) confirmSilence(ctx context.Context) (silent bool, err error) {
	if err := f.refresh(ctx); err != nil {
		return false, err
	}
	if f.checkLeader() != nil || !f.current.RenewTime.Equal(f.renewals.renewed) {
		return false, nil
	}
	if f.Force {
		return true, nil
	}
	quiet, when := time.Since(f.clockAt), "at any moment"
	if left := f.term - quiet; left > time.Second {
		when = "in about " + span(left) + ", unless it renews by then"
	}
	return true, &plan.RefusalError{Election: f.Election, Forcible: true, Reason: fmt.Sprintf(
		"the leader is not renewing: it last did %s ago, so a working standby takes over by itself %s", span(quiet), when)}
}

// record returns the placeholder's record. Its renew time is on the holder's
// clock, for electors that compare it with theirs, and at least a second on, since
// client-go notices changes by whole seconds.
func (f *fence) record(duration time.Duration) lock.Record {
	r := f.current.Record
	r.Holder, r.Duration = f.placeholder, duration
	r.RenewTime = snapshot.Latest(f.clockBase.Add(time.Since(f.clockAt)), r.RenewTime.Add(time.Second))
	return r
}
