package elect

import (
	"context"
	"errors"
	"time"

	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"
)

// Start runs the elector with no work of its own, for use with [LeaderOnly],
// [Elector.EachTerm] and [Elector.Gate]. With NeedLeaderElection it makes the
// elector a Runnable for a controller-runtime manager.
func (e *Elector) Start(ctx context.Context) error {
	return e.Run(ctx, func(ctx context.Context) error {
		<-ctx.Done()
		return nil
	})
}

// NeedLeaderElection returns false: a manager must start the elector whether or
// not it leads an election of its own.
func (e *Elector) NeedLeaderElection() bool { return false }

// Requeue enqueues every object each time that this replica is promoted, so
// that the writes which it skipped as a follower are made. With reconcile.Request
// for Key it is a controller-runtime Source, for WatchesRawSource.
//
// It is for a reconciler that must run on every replica, say because webhooks need
// state that it builds in memory. That reconciler returns success for [ErrNotLeader].
// Only its gated writes are kept to the leader: a call to a cloud would be made once
// by each replica. So prefer [LeaderOnly].
type Requeue[Key comparable] struct {
	Elector *Elector
	// List returns the keys of all objects, usually from the warm cache. It is
	// retried on error for as long as the term lasts.
	List func(ctx context.Context) ([]Key, error)
}

// Start returns at once, and feeds queue until ctx ends. A term that has already
// begun counts as a promotion.
func (r Requeue[Key]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[Key]) error {
	if r.Elector == nil || r.List == nil || queue == nil {
		return errors.New("elect: Requeue needs an Elector, a List function and a queue")
	}
	go r.Elector.forEachTerm(ctx, func(t *term) { r.fill(ctx, t, queue) })
	return nil
}

func (r Requeue[Key]) fill(ctx context.Context, t *term, queue workqueue.TypedRateLimitingInterface[Key]) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	for ctx.Err() == nil {
		keys, err := r.List(ctx)
		if err == nil {
			for _, key := range keys {
				queue.Add(key)
			}
			return
		}
		klog.FromContext(ctx).Error(err, "Could not list the objects to requeue after a promotion")
		sleep(ctx, r.Elector.options.timings().RetryPeriod)
	}
}

// Ensure waits for something that only the leader makes, such as a webhook's
// certificate, without having to lead. It returns nil once exists reports true,
// and until then calls create whenever this replica leads. Both are retried
// every RetryPeriod, and their errors logged; the only error is that of ctx.
//
// create is part of the term: its context ends with the work's, and the lock is
// not given up before it has returned. The elector must be running meanwhile:
// to call Ensure before a manager starts, run [Elector.Start] yourself.
func (e *Elector) Ensure(ctx context.Context, exists func(context.Context) (bool, error), create func(context.Context) error) error {
	if exists == nil || create == nil {
		return errors.New("elect: Ensure needs both of its functions")
	}
	for created := false; ; {
		t, promotion := e.current()
		found, err := exists(ctx)
		if err == nil && found {
			return nil
		}
		if err == nil && !created && t != nil && t.join() {
			if err = t.runTask(ctx, create); err == nil {
				created = true
				continue
			}
		}
		created = false
		if err != nil && ctx.Err() == nil {
			klog.FromContext(ctx).Error(err, "Still waiting for the leader to create what this replica needs", "election", e.options.Name)
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-promotion:
		case <-time.After(e.options.timings().RetryPeriod):
		}
	}
}
