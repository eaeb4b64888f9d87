package ctrlelect

import (
	"context"
	"errors"
	"sync"

	"github.com/go-logr/logr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

// needsElection sorts runnables as a stock manager does.
func needsElection(r manager.Runnable) bool {
	switch r := r.(type) {
	case interface{ GetCache() cache.Cache }, webhook.Server:
		return false
	case manager.LeaderElectionRunnable:
		return r.NeedLeaderElection()
	}
	return true
}

// leaderWork is the runnables that need the election. They run once.
type leaderWork struct {
	// stopped ends when they must stop.
	stopped context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	waiting []manager.Runnable
	// start is nil until the term has begun.
	start func(manager.Runnable)
	// escaped is set if something that is no runnable may work as a leader, and finished
	// once the runnables have returned.
	escaped, finished bool
}

// mayEscape notes that work may go on outside the runnables. It returns false if the lock
// may be released already, without waiting for such work.
func (w *leaderWork) mayEscape() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.escaped = w.escaped || !w.finished
	return w.escaped
}

// finish reports whether work may go on although the runnables have returned. None does
// if they never started, since Elected has then not closed.
func (w *leaderWork) finish() (escaped bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.finished, w.escaped = true, w.escaped && w.start != nil
	return w.escaped
}

func newLeaderWork() *leaderWork {
	w := new(leaderWork)
	w.stopped, w.stop = context.WithCancel(context.Background())
	return w
}

func (w *leaderWork) add(r manager.Runnable) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case w.stopped.Err() != nil:
		return errors.New("ctrlelect: cannot add a runnable, because the manager is stopping")
	case w.start == nil:
		w.waiting = append(w.waiting, r)
	default:
		w.start(r)
	}
	return nil
}

// run starts the runnables and calls started. It calls fail if one of them does, and
// returns once ctx has ended and all of them have returned.
func (w *leaderWork) run(ctx context.Context, started func(), fail func(error)) {
	w.mu.Lock()
	w.start = func(r manager.Runnable) {
		w.running.Go(func() {
			err := r.Start(ctx)
			switch {
			case err == nil && ctx.Err() == nil:
				w.mayEscape() // It may have left a goroutine behind.
			case err == nil:
			case ctx.Err() == nil:
				fail(err)
			case !errors.Is(err, context.Canceled):
				logr.FromContextOrDiscard(ctx).Error(err, "A runnable failed while it was stopping")
			}
		})
	}
	for _, r := range w.waiting {
		w.start(r)
	}
	w.waiting = nil
	w.mu.Unlock()
	started()

	<-ctx.Done()
	w.mu.Lock()
	w.stop() // Under the lock, so that nothing is added after this.
	w.mu.Unlock()
	w.running.Wait()
}

type warmer interface{ Warmup(context.Context) error }

// warmUp has the stock manager warm up a runnable that it does not run.
type warmUp struct {
	warmer warmer
	work   *leaderWork
}

func (warmUp) NeedLeaderElection() bool    { return false }
func (warmUp) Start(context.Context) error { return nil }

// Warmup ends its context with the leader's work: a controller that was warmed up takes
// requests from its queue until then, and does not return.
func (w warmUp) Warmup(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(w.work.stopped, cancel)
	err := w.warmer.Warmup(ctx)
	if ctx.Err() != nil {
		return nil
	}
	return err
}
