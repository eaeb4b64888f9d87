package act

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// A fence on a multilock's Lease stops the leader, and holds back every standby that
// reads the Lease. One that reads only the ConfigMap or Endpoints would see that
// other half go unrenewed, and take it while the leader may still work. Where there can
// be such standbys, the other half gets each of the fence's writes too.

// copyToOtherHalf copies the fence as it stands to the other half, unless somebody else has taken
// that. It is quick or fails: the fence's own next write must not wait for it.
func (f *fence) copyToOtherHalf(ctx context.Context) {
	t := f.otherHalf
	if t == nil || !f.inPlace() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*f.writeLimit)
	defer cancel()
	t.writeLimit = f.writeLimit
	err := t.refresh(ctx)
	for range swapTries {
		if !t.sameObject() || t.current.Holder != f.Lock.Holder && t.current.Holder != f.placeholder {
			break
		}
		r := t.current.Record
		r.Holder, r.Duration, r.RenewTime = f.placeholder, f.current.Duration, snapshot.Latest(f.current.RenewTime, r.RenewTime.Add(time.Second))
		if err = t.rewrite(ctx, t.store.replace, r); err == nil {
			return
		}
	}
	note := fmt.Sprintf("could not keep %s blocked too; a standby that reads only that may have started while %s still worked", t.Lock.Key(), f.Leader().Name())
	if (err != nil || t.current.Holder != "") && time.Now().Before(f.likelyAt) && !slices.Contains(f.notes, note) {
		f.notes = append(f.notes, note)
	}
}

// awaitEither is awaitSuccessor on the fenced lock and on its other half, if that is
// fenced too.
func (f *fence) awaitEither(ctx context.Context, deadline time.Time) (string, error) {
	onLock := func(ctx context.Context) (string, error) {
		return f.awaitSuccessor(ctx, deadline, func() (bool, error) { return lock.IsPlaceholder(f.current.Holder), f.checkNoOverlap() })
	}
	t := f.otherHalf
	if t == nil {
		return onLock(ctx)
	}
	errTaken := errors.New("the other half was taken")
	ctx, stop := context.WithCancelCause(ctx)
	taken := make(chan string, 1)
	go func() {
		successor := ""
		if _, err := t.start(ctx); err == nil {
			successor, _ = t.awaitSuccessor(ctx, deadline, func() (bool, error) {
				return lock.IsPlaceholder(t.current.Holder) || t.current.Holder == f.Lock.Holder, nil
			})
		}
		if taken <- successor; successor != "" {
			stop(errTaken)
		}
	}()
	successor, err := onLock(ctx)
	stop(nil)
	if other := <-taken; errors.Is(err, errTaken) {
		return other, nil
	}
	return successor, err
}
