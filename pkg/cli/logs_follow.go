package cli

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/watchlog"
)

// reopenAfter is how long logs -f waits before it asks again for a log that has ended.
const reopenAfter = 2 * time.Second

// followLeaders prints the log of each leader of e in turn, until ctx ends.
func (o *logsOptions) followLeaders(ctx context.Context, e *election.Election) error {
	if e.Leader() != nil {
		if _, err := o.leaderOf(e); err != nil {
			return err
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	// leaders has each new leader, and a change without one when a term ends.
	leaders := make(chan history.Change, watchlog.QueueLength)
	options := monitor.About([]*election.Election{e})
	options.Pods = true
	options.OnChange = func(c history.Change) error {
		switch {
		case c.Type == history.Blind, c.Type == history.Sighted:
			o.env.warn("%s", c.Message)
		case !c.Type.AboutWatch():
			select {
			case leaders <- c:
			case <-ctx.Done():
			}
		}
		return nil
	}
	group.Go(func() error { return monitor.New(o.client, options).Run(ctx) })
	group.Go(func() error { return o.followChanges(ctx, group, leaders) })
	return group.Wait()
}

// followChanges goes on with the log of a leader that has stopped renewing until there
// is another, since its last lines say why.
func (o *logsOptions) followChanges(ctx context.Context, group *errgroup.Group, changes <-chan history.Change) error {
	var (
		leader string
		source = &logSource{}
		stop   = func() {}
		held   atomic.Bool
	)
	for {
		var c history.Change
		select {
		case c = <-changes:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		held.Store(c.To != "")
		if c.To == "" {
			render.Line(o.env.ErrOut, "%s: %s", c.Election, c.Message)
			continue
		}
		if c.To == leader {
			continue
		}

		stop()
		e := collect.Trace(ctx, o.client, collect.ReadingsOf(c.Locks()), election.DepthDetails).Elections[0]
		request, first := o.request(), leader == "" && c.Type == history.Observed
		if leader = c.To; e.Primary().Who.Pod == nil {
			o.env.warn("%s leads, but its pod is not known; waiting for the next leader", c.To)
			continue
		}
		if next := o.sourceIn(e.Primary().Who.Pod, e); next.String() != source.String() {
			source = next
		}
		if first {
			render.Line(o.env.ErrOut, "Log of the leader: %s", source)
		} else {
			render.Line(o.env.ErrOut, "The leader has changed. Log of the new leader: %s", source)
			request = corev1.PodLogOptions{SinceTime: &metav1.Time{Time: cmp.Or(e.Primary().AcquireTime, c.Time).Add(-election.Truncation)}}
		}

		following, cancel := context.WithCancel(ctx)
		done, current := make(chan struct{}), source
		stop = func() { cancel(); <-done }
		group.Go(func() error {
			defer close(done)
			return o.followLog(following, current, request, &held, first)
		})
	}
}

// followLog prints one container's log until ctx ends. The server ends a log when its
// container exits, and also after a long silence, so it is opened again while held is set.
func (o *logsOptions) followLog(ctx context.Context, source *logSource, request corev1.PodLogOptions, held *atomic.Bool, first bool) error {
	var told string
	for ; ctx.Err() == nil; _ = cluster.Sleep(ctx, reopenAfter) {
		if !held.Load() {
			continue
		}
		if request.Follow = true; !source.after.IsZero() {
			request = corev1.PodLogOptions{Follow: true, SinceTime: &metav1.Time{Time: source.after}}
		}
		switch err := o.print(ctx, source, request); {
		case err == nil, ctx.Err() != nil:
		case errors.Is(err, render.ErrWrite), cluster.NeedsUser(err), first && apierrors.IsBadRequest(err) && o.container != "":
			return err
		case err.Error() != told:
			told = err.Error()
			o.env.warn("%v; will keep trying", err)
		}
		first = false
	}
	return nil
}
