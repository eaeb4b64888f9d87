package elect

import (
	"context"
	"errors"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
)

// Reconciler is controller-runtime's reconcile.TypedReconciler.
type Reconciler[Request comparable, Result any] interface {
	Reconcile(context.Context, Request) (Result, error)
}

// LeaderOnly wraps a reconciler so that it runs only while this replica leads.
// Switch the manager's own election off, and give the result to its controller twice,
// as a source and as the reconciler. Errors are left out here:
//
//	options.LeaderElection = false
//	mgr, _ := ctrl.NewManager(elector.Gate(config), options)
//	mgr.Add(elector)
//	mgr.AddHealthzCheck("leader", elector.Check)
//
//	leaderOnly := elect.LeaderOnly(elector, reconciler)
//	ctrl.NewControllerManagedBy(mgr).For(&v1.Cart{}).WatchesRawSource(leaderOnly).Complete(leaderOnly)
//
// It is for a process that must outlive its terms. Otherwise use the package ctrlelect,
// which has none of these dangers:
//
//   - Whatever is not wrapped runs on every replica, and mgr.Elected closes at once. Wrap
//     every controller, and other work in [Elector.EachTerm].
//   - A new leader's cache may lack the last leader's writes, for tens of seconds after an
//     outage. Write against a resourceVersion, give created objects fixed names, or read
//     from the server before an action that must not be repeated.
//   - What a reconciler remembers may be of an earlier term. Tie it to [Term].
//
// Standbys keep their caches warm, and count skipped requests as successful reconciles.
// Do not pass mgr.Start to [Elector.Run]: a manager cannot start twice. Do not serve
// [Elector.Handler]: the manager has the probe port.
//
// A reconcile is part of the term: its context carries [Term] and ends with the
// term, and the lock is not given up before it has returned. Each term begins by
// enqueuing every object; see [LeaderOnlyReconciler.WithList]. The elector must be
// running, as after mgr.Add.
func LeaderOnly[Request comparable, Result any](elector *Elector, reconciler Reconciler[Request, Result]) *LeaderOnlyReconciler[Request, Result] {
	return &LeaderOnlyReconciler[Request, Result]{elector: elector, reconciler: reconciler}
}

// LeaderOnlyReconciler is made by [LeaderOnly], and serves one controller.
type LeaderOnlyReconciler[Request comparable, Result any] struct {
	elector    *Elector
	reconciler Reconciler[Request, Result]

	mu      sync.Mutex
	started bool
	// list is nil unless WithList was called. Then seen stays empty.
	list func(context.Context) ([]Request, error)
	seen keySet[Request]
}

// WithList has each term begin with the requests that list returns, as in [Requeue].
// Call it before the controller starts. It returns r.
//
// Without it, r remembers every request, also of objects that have been deleted. To bound
// that memory, [Elector.Run] fails once there are over 100,000, and twice as many as in the
// first ten minutes, so that the process restarts. A leader first finishes its term.
func (r *LeaderOnlyReconciler[Request, Result]) WithList(list func(ctx context.Context) ([]Request, error)) *LeaderOnlyReconciler[Request, Result] {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.list = list
	return r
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
	list := r.list
	if list == nil {
		list = r.listSeen
	}
	return Requeue[Request]{Elector: r.elector, List: list}.Start(ctx, queue)
}

func (r *LeaderOnlyReconciler[Request, Result]) listSeen(context.Context) ([]Request, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.seen.list(), nil
}

// Reconcile calls the reconciler on the leader. On a standby it returns success.
func (r *LeaderOnlyReconciler[Request, Result]) Reconcile(ctx context.Context, request Request) (result Result, err error) {
	// Noted first, so that a term which this request just misses enqueues it.
	if err := r.note(request); err != nil {
		return result, err
	}
	if !r.elector.ran.Load() {
		return result, errors.New("elect: nobody reconciles, because the elector has not been started: pass it to mgr.Add")
	}
	t, _ := r.elector.current()
	if t == nil || !t.join() {
		return result, nil
	}
	err = t.runTask(ctx, func(ctx context.Context) (err error) {
		result, err = r.reconciler.Reconcile(ctx, request)
		return err
	})
	return result, err
}

var errTooManyKeys = errors.New("elect: this process must restart, because LeaderOnly has seen more objects come and go " +
	"than it can remember for the next term; to avoid that, use its method WithList")

func (r *LeaderOnlyReconciler[Request, Result]) note(request Request) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		return errors.New("elect: a LeaderOnly reconciler must also be a source of its controller: pass it to WatchesRawSource")
	}
	if r.list != nil {
		return nil
	}
	overflowed := r.seen.add(time.Now(), request)
	switch t, _ := r.elector.current(); {
	case !overflowed:
	case t == nil:
		r.elector.retire(errTooManyKeys)
	default:
		context.AfterFunc(t.ctx, func() { r.elector.retire(errTooManyKeys) })
	}
	return nil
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
