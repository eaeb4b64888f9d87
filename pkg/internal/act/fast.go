package act

import (
	"context"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// exitPoll is how often the leader's pod is read while a fence waits for its exit.
const exitPoll = 250 * time.Millisecond

// releaseOnExit releases the lock as soon as the old leader is proven to have exited. It
// is called after the fence's last write, so without proof there is nothing left to do.
func (f *fence) releaseOnExit(ctx context.Context) error {
	if f.patched {
		f.notes = append(f.notes, "--fast had no effect: the leader's last renewal is not known, because the API server answers too slowly")
		return nil
	}
	proven := false
	for next := time.Now(); f.inPlace() && next.Before(f.end()); {
		if timedOut, err := f.await(ctx, next); err != nil {
			return err
		} else if !timedOut {
			continue
		}
		if proven = proven || f.exitIsProven(ctx); proven {
			f.likelyAt = snapshot.Earliest(f.likelyAt, time.Now())
			// As a leader releases. A short duration alone would be ignored by older
			// electors, and would cost the others a second poll.
			err := f.put(ctx, f.store.replace, plan.Released(f.record(time.Second)), time.Until(f.end()))
			if f.EndedEarly = err == nil || f.sameObject() && f.current.Holder == ""; f.EndedEarly {
				f.report(0, "%s has exited; ended the block of %s early", f.Leader().Name(), f.Lock.Key())
				return nil
			} else if permanent(err) {
				f.notes = append(f.notes, "--fast had no effect: "+f.writeFailure(err).Error())
				return nil
			}
		}
		next = time.Now().Add(exitPoll)
	}
	if f.inPlace() && !proven {
		f.notes = append(f.notes, fmt.Sprintf("--fast had no effect: the status of pod %s and its node did not prove in time that the leader had exited", f.Leader().Name()))
	}
	return nil
}

func (f *fence) exitIsProven(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, f.writeLimit)
	defer cancel()
	report, err := witness(ctx, f.podStatus, f.lastRenewal, f.pod)
	if err == nil {
		_, err = proof.Ended(f.lastRenewal, report)
	}
	return err == nil
}
