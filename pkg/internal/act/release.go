package act

import (
	"context"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// release releases the lock if its holder is proven to have ended, or says why not. seen is
// the holder's pod as it was last seen. Each try proves that anew, for the version that it
// replaces.
func (a *attempt) release(ctx context.Context, seen *snapshot.Pod) (err error) {
	for range swapTries {
		if err := a.checkLeader(); err != nil {
			return err
		}
		report, unread := witness(ctx, a.podStatus, a.current, seen)
		if unread != nil {
			return fmt.Errorf("cannot read pod %s: %s", seen.Name, cluster.Reason(unread))
		}
		end, unproven := a.MayRelease(a.current, report)
		if unproven != nil {
			return unproven
		}
		err = a.writeSteered(ctx, plan.Released(a.current.Record))
		if a.Released = err == nil || mayHaveLanded(err) && a.sameObject() && a.current.Holder == ""; a.Released {
			a.landed, a.exited = true, end.At
			a.report(0, "Released %s: %s", a.Lock.Key(), end.How)
			return nil
		} else if permanent(err) {
			break
		}
	}
	return a.writeFailure(err)
}

func (a *attempt) runRelease(ctx context.Context, roundTrip time.Duration) (successor string, err error) {
	defer newFence(a, roundTrip).endSteer(ctx)
	if err := a.release(ctx, a.pod); err != nil || a.NoWait {
		return "", err
	}
	deadline := time.Now().Add(a.successorTimeout(a.RetryPeriod()))
	return a.awaitSuccessor(ctx, deadline, func() (bool, error) { return lock.IsPlaceholder(a.current.Holder), nil })
}

// steerAhead steers the next vacancy of a lock that is still held.
func (a *attempt) steerAhead(ctx context.Context) (err error) {
	for range swapTries {
		if err := a.checkLeader(); err != nil {
			return err
		}
		if err = a.writeSteered(ctx, a.current.Record); err == nil {
			return nil
		}
	}
	return a.writeFailure(err)
}

// writeSteered writes a record, with the plan's steer if it has one.
func (a *attempt) writeSteered(ctx context.Context, to lock.Record) error {
	if len(a.Steer) == 0 {
		return a.rewrite(ctx, a.store.replace, to)
	}
	until := a.podStatus.now().Add(plan.SteerRefresh(a.RetryPeriod()) + plan.SteerGrace(a.RetryPeriod()))
	return a.rewrite(ctx, a.store.replace, to, steer.Steer{To: a.Steer, Until: until, Transitions: to.Transitions}.Set)
}
