package act

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// attempt is the carrying out of one Plan. It times everything by the monotonic
// clock, and never compares that with a time in a record.
type attempt struct {
	*plan.Plan
	store    store
	progress Progress
	// gate, if set, is told once that the attempt is ready to write, and returns a
	// channel that is closed when it may.
	gate func() <-chan struct{}
	// batchState is shared with the other attempts of a batch.
	batchState *batchState
	// otherHalf, if set, is the other half of a multilock, to be fenced too.
	otherHalf *attempt
	// pod is the leader's, as it was before the write; nil if it is not known.
	pod *snapshot.Pod
	// podStatus is set if the leader's pod is known.
	podStatus podStatus
	// sideGone is set for the hold of a side. It reports whether that side's pods are gone.
	sideGone func(context.Context) bool
	plan.Course
	vacancy
	// writeLimit is how long a write may take.
	writeLimit time.Duration

	changes chan lock.Lock
	// current is the latest that is known of the lock, and currentAt since when.
	current   lock.Lock
	currentAt time.Time
	// sawRenewal is set once the old leader has renewed the lock since the plan was made.
	sawRenewal bool

	// landed is set once a write is known to have been made. unansweredAt is the
	// resourceVersion that a write whose answer was lost would have replaced.
	landed       bool
	unansweredAt string
	// patched is set once a write was sent that no renewal can overtake.
	patched bool
	notes   []string
}

// longestWrite is how long to wait for a write on which nothing else waits.
const longestWrite = 15 * time.Second

func newAttempt(p *plan.Plan, s store, t *batchState, progress Progress) *attempt {
	return &attempt{Plan: p, store: s, batchState: t, progress: progress, writeLimit: longestWrite}
}

// wrote reports whether anything may have been written. A write in doubt is out of
// doubt once the old leader has renewed instead.
func (a *attempt) wrote() bool {
	overtaken := !a.patched && a.sameObject() && a.current.Holder == a.Lock.Holder && a.current.PreferredHolder == "" && a.current.Object.GetResourceVersion() != a.unansweredAt
	return a.landed || a.unansweredAt != "" && !overtaken
}

// signalReady opens this attempt's share of the gate, if it has not yet.
func (a *attempt) signalReady() {
	if a.gate != nil {
		a.gate()
		a.gate = nil
	}
}

// awaitGate returns when the whole batch is ready.
func (a *attempt) awaitGate(ctx context.Context) error {
	if a.gate != nil {
		select {
		case <-a.gate():
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

// start reads the lock and follows it until ctx ends. It returns the round trip.
func (a *attempt) start(ctx context.Context) (time.Duration, error) {
	began := time.Now()
	if err := a.refresh(ctx); err != nil {
		return 0, err
	}
	a.changes = make(chan lock.Lock, 64)
	go a.store.follow(ctx, a.changes)
	return time.Since(began), nil
}

// see takes an observation, unless a later one has come by another way.
func (a *attempt) see(l lock.Lock) {
	if l.Object != nil && a.current.Object != nil && l.Object.GetUID() == a.current.Object.GetUID() {
		order, err := resourceversion.CompareResourceVersion(l.Object.GetResourceVersion(), a.current.Object.GetResourceVersion())
		if err == nil && order <= 0 {
			return
		}
	}
	a.current, a.currentAt = l, time.Now()
	a.sawRenewal = a.sawRenewal || l.Holder == a.Lock.Holder && !l.RenewTime.Equal(a.Lock.RenewTime)
	a.noteHolder()
}

// await returns after the next observation, or with timedOut at deadline.
func (a *attempt) await(ctx context.Context, deadline time.Time) (timedOut bool, err error) {
	if len(a.changes) > 0 { // A change comes first, even after the deadline.
		a.see(<-a.changes)
		return false, context.Cause(ctx)
	}
	select {
	case l := <-a.changes:
		a.see(l)
		return false, nil
	case <-time.After(time.Until(deadline)):
		return true, context.Cause(ctx)
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}

// refresh reads the lock.
func (a *attempt) refresh(ctx context.Context) error {
	current, err := a.store.read(ctx)
	if err == nil {
		a.see(current)
	}
	return err
}

// writer is the store's replace or patchHolder.
type writer func(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error)

// rewrite writes a record, and what the edits make of its annotations.
func (a *attempt) rewrite(ctx context.Context, how writer, to lock.Record, edits ...func(lock.Object)) error {
	after, err := a.current.Rewrite(to)
	if err != nil {
		return apierrors.NewBadRequest(err.Error())
	}
	for _, edit := range edits {
		edit(after)
	}
	return a.write(ctx, how, after)
}

// write makes one write. It does not wait for the answer once the watch has shown
// the new record. If the write fails it reads the lock, since it may have landed all
// the same; the error is still the write's.
func (a *attempt) write(ctx context.Context, how writer, after lock.Object) error {
	type answer struct {
		lock.Lock
		err error
	}
	was, want, answered := a.current, lock.Decode(after), make(chan answer, 1)
	sending, cancel := context.WithTimeout(ctx, a.writeLimit)
	defer cancel()
	a.batchState.wrote.Store(true)
	go func() {
		written, err := how(sending, was, after)
		answered <- answer{written, err}
	}()
	for {
		select {
		case l := <-a.changes:
			if a.see(l); len(want) == 1 && l.Holder == want[0].Holder && l.RenewTime.Equal(want[0].RenewTime) && !l.RenewTime.Equal(was.RenewTime) {
				a.landed = true
				return nil
			}
		case r := <-answered:
			if r.err == nil {
				a.landed = true
				a.see(r.Lock)
				return nil
			}
			if mayHaveLanded(r.err) {
				a.unansweredAt = was.Object.GetResourceVersion()
			}
			reading, cancel := context.WithTimeout(ctx, a.writeLimit)
			_ = a.refresh(reading) // If this fails too, the next write is still a compare-and-swap.
			cancel()
			return r.err
		}
	}
}

// rejected reports whether the server said that it did not make a write.
func rejected(err error) bool {
	var status apierrors.APIStatus
	return errors.As(err, &status) && status.Status().Code < http.StatusInternalServerError && status.Status().Code != http.StatusRequestTimeout
}

// mayHaveLanded reports whether a write that returned err may have been made.
func mayHaveLanded(err error) bool { return !rejected(err) && !errors.As(err, &cluster.NotSentError{}) }

// permanent reports whether trying a write again would be rejected again.
func permanent(err error) bool {
	return rejected(err) && !apierrors.IsConflict(err) && !apierrors.IsTooManyRequests(err)
}

// sameObject reports whether the lock is the one that was planned for.
func (a *attempt) sameObject() bool {
	return a.current.Object != nil && a.current.Object.GetUID() == a.Lock.Object.GetUID()
}

// errMoved reports that the leader went before anything was done to it.
var errMoved = errors.New("the leader changed")

// checkLeader fails unless the holder is still the one that the plan showed, so
// that a successor is never stepped down by mistake.
func (a *attempt) checkLeader() error {
	switch holder := a.current.Holder; {
	case !a.sameObject():
		return fmt.Errorf("%s was deleted after the plan was made", a.Lock.Key())
	case a.current.Err != nil:
		return fmt.Errorf("%s can no longer be decoded: %w", a.Lock.Key(), a.current.Err)
	case holder == a.Lock.Holder && a.current.Format != a.Lock.Format:
		return fmt.Errorf("%s changed its format after the plan was made", a.Lock.Key())
	case holder == a.Lock.Holder:
		return nil
	case lock.IsPlaceholder(holder):
		return fmt.Errorf("another yield blocked %s first", a.Lock.Key())
	case holder == "":
		return fmt.Errorf("%w after the plan was made: %s released the lock", errMoved, a.Leader().Name())
	default:
		return fmt.Errorf("%w after the plan was made: %s leads now", errMoved, a.NameOf(holder))
	}
}

// report says what is being waited for, and for about how long.
func (a *attempt) report(expected time.Duration, format string, args ...any) {
	a.progress(fmt.Sprintf(format, args...), max(expected, 0))
}

func (a *attempt) writeFailure(err error) error {
	if cluster.IsLoginFailure(err) {
		return fmt.Errorf("cannot write %s: %s; the credentials may have expired, so log in again", a.Lock.Key(), cluster.Reason(err))
	}
	if permanent(err) {
		return fmt.Errorf("the server rejected the write to %s: %w", a.Lock.Key(), err)
	}
	return fmt.Errorf("cannot write %s: %s", a.Lock.Key(), cluster.Reason(err))
}

// successorTimeout returns how long to wait for a successor.
func (a *attempt) successorTimeout(period time.Duration) time.Duration {
	switch {
	case a.Timeout > 0:
		return a.Timeout
	case a.Method == plan.Evict:
		return 2*time.Minute + 2*a.Lock.Length()
	}
	// The fence, a spare term, a standby's first poll and its last, and slack.
	return 2*a.Lock.Length() + 5*period + 10*time.Second
}

func span(d time.Duration) string { return election.Span(max(d, 0).Round(time.Second)) }
