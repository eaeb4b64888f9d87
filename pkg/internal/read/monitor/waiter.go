package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/shell"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// diagnoseEvery is how often a Waiter asks whether a vacant lock is abandoned.
const diagnoseEvery = 15 * time.Second

// What to wait for.
const (
	ForLeader = "leader"
	ForChange = "change"
)

// Waiter finds elections, and waits for them. Its callbacks are made one at a time.
type Waiter struct {
	Client   *cluster.Client
	Question election.Question
	// Selects picks the elections, unless the Question names them.
	Selects func(*election.Election) bool
	For     string
	// Timeout is zero to check once.
	Timeout time.Duration
	Kubectl shell.Kubectl

	// OnAnswer gets the first answer to the Question.
	OnAnswer func(*election.Answer)
	// OnMet is told when an election meets the condition.
	OnMet func(*live.Goal)
	Warn  func(format string, args ...any)

	mu      sync.Mutex
	wait    *live.Wait
	started bool
	// lost says why the cluster cannot be seen now, or is "".
	lost string
}

var errMet = errors.New("the condition is met")

// Run fails unless all the elections meet the condition in time.
func (w *Waiter) Run(ctx context.Context) error {
	limited := ctx
	if w.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, w.Timeout)
		defer cancel()
	}
	answer, err := w.find(limited)
	if err != nil {
		return err
	}
	elections := answer.Elections
	if len(w.Question.Refs) == 0 {
		if elections, err = live.Awaited(answer, w.Selects); err != nil {
			return err
		}
	}

	w.wait = live.NewWait(elections, w.For == ForChange, w.Timeout)
	w.tell(w.wait.Goals...)
	w.dropAbandoned(limited)
	if !w.wait.Met() && w.Timeout > 0 {
		w.follow(limited, elections)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case len(w.wait.Goals) == 0:
		return errors.New("no elections to wait for: all the locks are abandoned")
	}
	return w.timedOut()
}

func (w *Waiter) tell(goals ...*live.Goal) {
	for _, g := range goals {
		met, warning := w.wait.News(g)
		if warning != "" {
			w.Warn("%s", warning)
		}
		if met {
			w.OnMet(g)
		}
	}
}

// timedOut returns an error for each election that does not meet the condition, or nil.
func (w *Waiter) timedOut() error {
	var errs []error
	for _, g := range w.wait.Pending() {
		why := w.wait.Why(g)
		if w.lost != "" {
			why = cmp.Or(why, "it was last seen with a leader") + "; after that: " + w.lost
		}
		if why != "" {
			errs = append(errs, fmt.Errorf("timed out after %s waiting for a %s of %s: %s; see: %s",
				w.Timeout, w.For, g.Key, why, w.Kubectl.Line(g.Namespace, "leader", "describe", g.Name)))
		}
	}
	return utilerrors.NewAggregate(errs)
}

// dropAbandoned stops waiting for the locks that nothing is meant to take, unless the
// Question names them. If that cannot be read, it drops nothing.
func (w *Waiter) dropAbandoned(ctx context.Context) {
	w.mu.Lock()
	worthAsking := len(w.Question.Refs) == 0 && slices.ContainsFunc(w.wait.Goals, (*live.Goal).Vacant)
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
	diagnosis := diagnose.Run(answer, diagnose.Options{})
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, g := range slices.Clone(w.wait.Goals) {
		if finding, unused := diagnosis.Unused(g.Key); unused {
			w.wait.Drop(g)
			w.Warn("not waiting for %s, which is abandoned. %s", g.Key, finding.Message)
		}
	}
}

// follow follows the elections until the Wait is met or ctx ends.
func (w *Waiter) follow(ctx context.Context, elections []*election.Election) {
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
	options.OnStart = func(first []history.Change) error {
		return step(func() {
			w.started = true
			for _, c := range first {
				w.apply(c)
			}
		})
	}
	options.OnChange = func(c history.Change) error { return step(func() { w.apply(c) }) }
	diagnosing.Go(func() {
		for cluster.Sleep(ctx, diagnoseEvery) == nil {
			w.dropAbandoned(ctx)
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
	if !w.started || w.lost != "" {
		return nil
	}
	if w.wait.NeedsPods() {
		for _, q := range questions {
			q.Depth = election.DepthNames
			// After a failure, the next step tries again.
			if answer, err := collect.Live(ctx, w.Client, q); err == nil {
				w.wait.Trace(answer.Elections)
			}
		}
		w.tell(w.wait.Goals...)
	}
	if w.wait.Met() {
		return errMet
	}
	return nil
}

func (w *Waiter) apply(c history.Change) {
	if g := w.wait.Apply(c); g != nil {
		w.tell(g)
	}
	switch c.Type {
	case history.Blind:
		w.lost = c.Message
		w.Warn("%s", c.Message)
	case history.Sighted:
		w.lost = ""
	default:
	}
}

func (w *Waiter) metWithoutWatch(cause error) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.wait.WithoutRenewals()
	if !w.wait.Met() {
		return false
	}
	w.Warn("cannot watch for renewals, so only the locks and pods were checked: %s", cluster.Reason(cause))
	w.tell(w.wait.Goals...)
	return true
}
