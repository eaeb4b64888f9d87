package act

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/util/workqueue"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const probesAtOnce = 8

// policies finds out for which of the Leases the steering policy is in force. It makes
// only dry runs, and needs no right but those that a fence does.
func (r *Runner) policies(ctx context.Context, leases []snapshot.LockKey) map[snapshot.LockKey]plan.Policy {
	policies := map[snapshot.LockKey]plan.Policy{}
	var mu sync.Mutex
	workqueue.ParallelizeUntil(ctx, probesAtOnce, len(leases), func(i int) {
		policy := r.probe(ctx, leases[i])
		mu.Lock()
		defer mu.Unlock()
		policies[leases[i]] = policy
	})
	return policies
}

func (r *Runner) probe(ctx context.Context, key snapshot.LockKey) plan.Policy {
	ctx, cancel := context.WithTimeout(ctx, longestWrite)
	defer cancel()
	s := &clusterStore{LockWriter: cluster.LockWriter{Client: r.Client, Key: key, DryRun: true}}
	if !s.Authorize(ctx) {
		return plan.Policy{Problem: fmt.Sprintf("permission is missing: you may not patch or update %s in namespace %s", key, key.Namespace)}
	}
	for tries := 1; ; tries++ {
		current, err := s.read(ctx)
		if err == nil && current.Object == nil {
			return plan.Policy{Problem: key.String() + " was deleted"}
		} else if err == nil {
			err = s.Annotate(ctx, current.Object, steer.ProbeKey, "true")
		}
		switch {
		case err == nil:
			return plan.Policy{}
		case apierrors.IsConflict(err) && tries < swapTries:
		case !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), steer.ProbeAnswer):
			return plan.Policy{Problem: "the dry run that checks for its policy failed: " + cluster.Reason(err)}
		case current.Stamp.IsZero():
			return plan.Policy{Problem: key.String() + " has no managedFields, from which the policy takes the time"}
		default:
			return plan.Policy{InForce: true}
		}
	}
}

// put writes a record of the fence, with this run's steer and no other's. blocked is
// how long standbys will still have to wait.
func (f *fence) put(ctx context.Context, how writer, to lock.Record, blocked time.Duration) error {
	if len(f.Steer) == 0 {
		return f.rewrite(ctx, how, to, steer.Remove)
	}
	// The time comes from the stamp of the last write, since that is the clock which
	// the policy reads. A Date header may be a proxy's. The stamp is rounded down.
	arrival := f.current.Stamp.Add(time.Second + time.Since(f.currentAt) + f.roundTrip)
	until := arrival.Add(blocked + plan.SteerGrace(f.retryPeriod()))
	return f.rewrite(ctx, how, to, steer.Steer{To: f.Steer, Until: until, Transitions: to.Transitions}.Set)
}

// retryPeriod is the measured one, or else the plan's.
func (f *fence) retryPeriod() time.Duration {
	if !f.renewals.known {
		return f.RetryPeriod()
	}
	_, period := f.renewals.period(f.term)
	return period
}

// reviseLongest says so if the steer can cost more than the plan stated. The plan
// was made before any renewal was timed.
func (f *fence) reviseLongest() {
	planned, block := f.Estimate().Longest, f.end().Sub(f.began)+2*f.roundTrip
	if vacancy := plan.LongestVacancy(block, f.retryPeriod()); len(f.Steer) > 0 && vacancy > planned {
		f.Longest = plan.WithSlack(vacancy)
		f.report(0, "If no chosen pod takes the lock, nobody leads for up to %s, not %s as planned (for a block of %s and a retry period of %s)",
			span(f.Longest), span(planned), span(block), election.FineSpan(f.retryPeriod()))
	}
}

// steered reports whether the lock has this run's steer.
func (f *fence) steered() bool {
	s, found := steer.Of(f.current)
	anothers := lock.IsPlaceholder(f.current.Holder) && !f.inPlace()
	return found && f.sameObject() && !anothers && slices.Equal(s.To, f.Steer) && s.Transitions == f.lastRenewal.Transitions
}

// endSteer removes this run's steer, also after an interrupt. The record stays as it is,
// so a fence that is still in place runs its course.
func (f *fence) endSteer(ctx context.Context) {
	if len(f.Steer) == 0 || !f.wrote() {
		return
	}
	interrupted := ctx.Err() != nil
	ctx, cancel := finishing(ctx)
	defer cancel()
	// The time at which the record last changed is still needed.
	defer func(record lock.Record, since time.Time) {
		if f.current.Record == record {
			f.currentAt = since
		}
	}(f.current.Record, f.currentAt)

	var err error
	if interrupted || !f.steered() {
		_ = f.refresh(ctx) // A write may have landed unseen. If this fails, the next is still a compare-and-swap.
	}
	for tries := 0; f.steered() && tries < maxTries && ctx.Err() == nil && !permanent(err); tries++ {
		if f.mayCostARenewal() {
			_, err = f.await(ctx, time.Now().Add(f.term)) // For the next renewal.
			continue
		}
		after, _ := f.current.Object.DeepCopyObject().(lock.Object)
		steer.Remove(after)
		how := f.store.replace
		if apierrors.IsConflict(err) && f.store.canPatchHolder() && !f.tight() {
			how = f.store.patchSteerAway // The link may be too slow to write between two renewals.
		}
		err = f.write(ctx, how, after)
	}
	if f.steered() {
		f.notes = append(f.notes, fmt.Sprintf("could not remove the steering annotations from %s; they lapse by themselves, and need no cleaning up", f.Lock.Key()))
	}
}

// tight reports whether a leader that misses one renewal may lose the lock while it works.
func (f *fence) tight() bool {
	_, period := f.renewals.period(f.term)
	return 2*period+time.Second+margin >= f.term
}

// mayCostARenewal reports whether a write now could meet a renewal that the new leader
// must not miss.
func (f *fence) mayCostARenewal() bool {
	_, period := f.renewals.period(f.term)
	held := f.current.Holder != "" && !lock.IsPlaceholder(f.current.Holder)
	// An elector renews at once after it has taken the lock.
	renewed := f.current.RenewTime.After(f.current.AcquireTime)
	return held && f.tight() && (!renewed || time.Since(f.currentAt)+2*f.roundTrip > period/2)
}
