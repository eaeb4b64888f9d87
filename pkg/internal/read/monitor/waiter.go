package monitor

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// diagnoseEvery is how often a Waiter asks whether a vacant lock is abandoned.
const diagnoseEvery = 15 * time.Second

// Waiter reads what a Wait needs until it is met. Its callbacks are made one at a time.
type Waiter struct {
	Client *cluster.Client
	Wait   *live.Wait
	// Question is the one that found the elections.
	Question election.Question
	// OnGoals is told of the goals whose state may have changed.
	OnGoals func(...*live.Goal)
	// OnAbandoned is told of each goal that is dropped.
	OnAbandoned func(*live.Goal, diagnose.Finding)
	Warn        func(message string)

	// Lost says why the cluster cannot be seen now, or is "".
	Lost string

	mu      sync.Mutex
	started bool
}

var errMet = errors.New("the condition is met")

// DropAbandoned stops waiting for the locks that nothing is meant to take, unless the
// Question names them. If that cannot be read, it drops nothing.
func (w *Waiter) DropAbandoned(ctx context.Context) {
	w.mu.Lock()
	worthAsking := len(w.Question.Refs) == 0 && slices.ContainsFunc(w.Wait.Goals, (*live.Goal).Vacant)
	w.mu.Unlock()
	if !worthAsking {
		return
	}
	q := w.Question
	q.Depth = election.DepthEverything
	answer, err := collect.Live(ctx, w.Client, q)
	if err != nil {
		return
	}
	diagnosis := diagnose.Run(answer, diagnose.Options{Question: q})
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range slices.Clone(w.Wait.Goals) {
		if finding, unused := diagnosis.Unused(g.Key); unused {
			w.Wait.Drop(g)
			w.OnAbandoned(g, finding)
		}
	}
}

// Run follows the elections until the Wait is met or ctx ends.
func (w *Waiter) Run(ctx context.Context, elections []*election.Election) {
	var diagnosing sync.WaitGroup
	defer diagnosing.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	options := About(elections)
	if len(w.Question.Refs) == 0 && len(options.Questions) > 1 {
		options.Questions = []election.Question{w.Question} // One set of watches, and not one for each namespace.
	}
	step := func(change func()) error { return w.step(ctx, options.Questions, change) }
	options.Renewals, options.Pods = true, true
	options.OnStart = func() error { return step(func() { w.started = true }) }
	options.OnChange = func(c history.Change) error { return step(func() { w.apply(c) }) }
	diagnosing.Go(func() {
		for cluster.Sleep(ctx, diagnoseEvery) == nil {
			w.DropAbandoned(ctx)
			if step(func() {}) != nil {
				stop()
			}
		}
	})

	err := New(w.Client, options).Run(ctx)
	if apierrors.IsForbidden(err) && w.metWithoutWatch(err) || errors.Is(err, errMet) || ctx.Err() != nil {
		return
	}
	options.Persist = true
	_ = New(w.Client, options).Run(ctx) // It ends only in those two ways.
}

// step makes a change, and returns errMet if the Wait is met after it.
func (w *Waiter) step(ctx context.Context, questions []election.Question, change func()) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	change()
	if !w.started || w.Lost != "" {
		return nil
	}
	if w.Wait.NeedsPods() {
		for _, q := range questions {
			q.Depth = election.DepthNames
			// After a failure, the next step tries again.
			if answer, err := collect.Live(ctx, w.Client, q); err == nil {
				w.Wait.Trace(answer.Elections)
			}
		}
		w.OnGoals(w.Wait.Goals...)
	}
	if w.Wait.Met() {
		return errMet
	}
	return nil
}

func (w *Waiter) apply(c history.Change) {
	if g := w.Wait.Apply(c); g != nil {
		w.OnGoals(g)
	}
	if c.Type == history.Blind {
		w.Lost = c.Message
		w.Warn(c.Message)
	} else if c.Type == history.Sighted {
		w.Lost = ""
	}
}

func (w *Waiter) metWithoutWatch(cause error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Wait.WithoutRenewals()
	if !w.Wait.Met() {
		return false
	}
	w.Warn("cannot watch for renewals, so only the locks and pods were checked: " + cluster.Reason(cause))
	w.OnGoals(w.Wait.Goals...)
	return true
}
