package leaderlog

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// reopenAfter is how long logs -f waits before it asks again for a log that has ended.
const reopenAfter = 2 * time.Second

// follower prints one log at a time.
type follower struct {
	*Printer
	// leader is the identity whose log is printed, from its container, until stop is called.
	leader string
	from   *source
	stop   func()
	// fail ends the following.
	fail context.CancelCauseFunc
	held atomic.Bool
}

// Follow prints the log of each leader of e in turn, until ctx ends. onChange is as in monitor.Options.
func (p *Printer) Follow(ctx context.Context, e *election.Election, onChange func(history.Change) error) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	f := &follower{Printer: p, from: &source{}, stop: func() {}, fail: fail}
	defer func() { f.stop() }()

	options := monitor.About([]*election.Election{e})
	options.Pods = true
	options.OnChange = onChange
	options.Queued = func(ctx context.Context, changes []history.Change) error {
		for _, c := range changes {
			f.apply(ctx, c)
		}
		return nil
	}
	return monitor.New(p.Client, options).Run(ctx)
}

// apply goes on with the log of a leader that has stopped renewing until there
// is another, since its last lines say why.
func (f *follower) apply(ctx context.Context, c history.Change) {
	f.held.Store(c.To != "")
	if c.To == "" {
		render.Line(f.ErrOut, "%s: %s", c.Election, c.Message)
		return
	}
	if c.To == f.leader {
		return
	}

	f.stop()
	e := collect.TraceChanges(ctx, f.Client, []history.Change{c}, election.DepthDetails).Elections[0]
	request, first := f.request(), f.leader == "" && c.Type == history.Observed
	f.leader = c.To
	if e.Primary().Who.Pod == nil {
		f.Warn("%s leads, but its pod is not known; waiting for the next leader", c.To)
		return
	}
	if next := f.sourceIn(e.Primary().Who.Pod, e); next.String() != f.from.String() {
		f.from = next
	}
	if first {
		render.Line(f.ErrOut, "Log of the leader: %s", f.from)
	} else {
		render.Line(f.ErrOut, "The leader has changed. Log of the new leader: %s", f.from)
		request = corev1.PodLogOptions{SinceTime: &metav1.Time{Time: cmp.Or(e.Primary().AcquireTime, c.Time).Add(-election.Truncation)}}
	}

	var printing sync.WaitGroup
	ctx, cancel := context.WithCancel(ctx)
	f.stop = func() { cancel(); printing.Wait() }
	printing.Go(func() { f.followLog(ctx, request, first) })
}

// followLog prints one container's log until ctx ends. The server ends a log when its
// container exits, and also after a long silence, so it is opened again while the lock is held.
func (f *follower) followLog(ctx context.Context, request corev1.PodLogOptions, first bool) {
	var told string
	for ; ctx.Err() == nil; _ = cluster.Sleep(ctx, reopenAfter) {
		if !f.held.Load() {
			continue
		}
		if !f.from.after.IsZero() {
			request = corev1.PodLogOptions{SinceTime: &metav1.Time{Time: f.from.after}}
		}
		request.Follow = true
		switch err := f.print(ctx, f.from, request); {
		case err == nil, ctx.Err() != nil:
		case errors.Is(err, render.ErrWrite), cluster.NeedsUser(err), first && apierrors.IsBadRequest(err) && f.Container != "":
			f.fail(err)
		case err.Error() != told:
			told = err.Error()
			f.Warn("%v; will keep trying", err)
		}
		first = false
	}
}
