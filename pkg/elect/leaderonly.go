package elect

import (
	"context"
	"errors"
	"sync"

	"k8s.io/client-go/util/workqueue"
)

// Reconciler is controller-runtime's reconcile.TypedReconciler.
type Reconciler[Request comparable, Result any] interface {
	Reconcile(context.Context, Request) (Result, error)
}

// LeaderOnly wraps a reconciler so that it runs only while this replica leads.
// Give the result to its controller twice, as a source and as the reconciler:
//
//	leaderOnly := elect.LeaderOnly(elector, reconciler)
//	ctrl.NewControllerManagedBy(mgr).For(&v1.Cart{}).WatchesRawSource(leaderOnly).Complete(leaderOnly)
//
// A reconcile is part of the term: its context carries [Term] and ends with the
// term, and the lock is not given up before it has returned. Requests that
// arrive on a standby, or that the end of a term interrupts, are enqueued again
// when the next term begins. The elector must be running, as after mgr.Add.
func LeaderOnly[Request comparable, Result any](elector *Elector, reconciler Reconciler[Request, Result]) *LeaderOnlyReconciler[Request, Result] {
	return &LeaderOnlyReconciler[Request, Result]{elector: elector, reconciler: reconciler, postponed: map[Request]struct{}{}}
}

// LeaderOnlyReconciler is made by [LeaderOnly], and serves one controller.
type LeaderOnlyReconciler[Request comparable, Result any] struct {
	elector    *Elector
	reconciler Reconciler[Request, Result]

	mu      sync.Mutex
	started bool
	// postponed are the requests to enqueue when the next term begins.
	postponed map[Request]struct{}
}

// Start makes r a source. It returns at once, and feeds queue until ctx ends.
func (r *LeaderOnlyReconciler[Request, Result]) Start(ctx context.Context, queue workqueue.TypedRateLimitingInterface[Request]) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.elector == nil || r.reconciler == nil || queue == nil:
		return errors.New("elect: LeaderOnly needs an Elector, a reconciler and a queue")
	case r.started:
		return errors.New("elect: a LeaderOnly reconciler is the source of two controllers: call LeaderOnly once for each")
	}
	r.started = true
	go r.elector.forEachTerm(ctx, func(*term) {
		r.mu.Lock()
		postponed := r.postponed
		r.postponed = map[Request]struct{}{}
		r.mu.Unlock()
		for request := range postponed {
			queue.Add(request)
		}
	})
	return nil
}

// Reconcile calls the reconciler on the leader. On a standby it returns success.
func (r *LeaderOnlyReconciler[Request, Result]) Reconcile(ctx context.Context, request Request) (result Result, err error) {
	t, err := r.joinOrPostpone(request)
	if t == nil {
		return result, err
	}
	err = t.runTask(ctx, func(ctx context.Context) (err error) {
		// Within the task, so that the next term cannot begin before this is noted.
		defer func() {
			if t.stopping() {
				r.mu.Lock()
				defer r.mu.Unlock()
				r.postponed[request] = struct{}{}
			}
		}()
		result, err = r.reconciler.Reconcile(ctx, request)
		return err
	})
	return result, err
}

// joinOrPostpone does both under one lock, so that no term begins in between.
func (r *LeaderOnlyReconciler[Request, Result]) joinOrPostpone(request Request) (*term, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		return nil, errors.New("elect: a LeaderOnly reconciler must also be a source of its controller: pass it to WatchesRawSource")
	}
	if t, _ := r.elector.current(); t != nil && t.join() {
		return t, nil
	}
	r.postponed[request] = struct{}{}
	return nil, nil
}

// EachTerm wraps work that must run only on the leader and is not a reconciler,
// for a manager: mgr.Add(manager.RunnableFunc(elector.EachTerm(work))). The
// result calls work once in each term, as part of that term, until its context
// ends or work fails. The elector must be running.
func (e *Elector) EachTerm(work func(ctx context.Context) error) func(ctx context.Context) error {
	return func(ctx context.Context) (err error) {
		if work == nil {
			return errors.New("elect: EachTerm needs a function to run")
		}
		terms, stop := context.WithCancel(ctx)
		defer stop()
		e.forEachTerm(terms, func(t *term) {
			if !t.join() {
				return
			}
			if err = t.runTask(ctx, work); err != nil {
				stop()
			}
		})
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
}
