package cli

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// untilInterrupted runs a command for which an interrupt is the usual end.
func untilInterrupted(ctx context.Context, run func(context.Context) error) error {
	err := run(ctx)
	if ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err())) {
		return nil
	}
	return err
}

// follow returns the options with which a monitor follows the scope. Names are
// looked up once, at the start.
func (s *scope) follow(ctx context.Context) (monitor.Options, error) {
	options := monitor.Options{Questions: []election.Question{s.question}}
	options.Keep = s.selects
	var told []snapshot.Gap
	if len(s.question.Refs) > 0 {
		answer, err := s.readAll(ctx, election.DepthNames)
		if err == nil {
			err = onlyElections(answer)
		}
		if err != nil {
			return options, err
		}
		options, told = monitor.About(answer.Elections), answer.Snapshot.Gaps
	}
	options.OnGaps = func(gaps []snapshot.Gap) {
		render.Gaps(s.env.ErrOut, s.env.palette(s.env.ErrOut), slices.DeleteFunc(gaps, func(g snapshot.Gap) bool { return slices.Contains(told, g) }))
	}
	return options, nil
}

// warnOfLocalClock is for after the first answer from the server. Looking names
// up has warned already.
func (s *scope) warnOfLocalClock() {
	if len(s.question.Refs) == 0 {
		render.Clock(s.env.ErrOut, s.env.palette(s.env.ErrOut), &snapshot.Snapshot{Evidence: snapshot.Evidence{Clock: s.client.Clock()}})
	}
}

// followEach runs a monitor for each member until ctx ends. connect sets its callbacks.
// A context that cannot be read at the start is named, and passed to unread if that is
// set. It is tried again for as long as another works, and fails the command in the end.
func (f *fleet) followEach(ctx context.Context, connect func(*member, *monitor.Options), unread func(*member, error)) error {
	run := func(ctx context.Context, m *member, persist bool) (started bool, err error) {
		options, err := m.follow(ctx)
		if err != nil {
			return false, err
		}
		connect(m, &options)
		onStart := options.OnStart
		options.Persist, options.OnStart = persist, func() error { started = true; return onStart() }
		err = monitor.New(m.client, options).Run(ctx)
		return started, err
	}
	if !f.several {
		_, err := run(ctx, f.members[0], false)
		return err
	}

	outer := ctx
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var (
		group  sync.WaitGroup
		idle   atomic.Int64
		failed atomic.Bool
	)
	for _, m := range f.members {
		group.Go(func() {
			started, err := false, m.err
			if err == nil {
				err = f.login(ctx, m)
			}
			retries := err == nil && len(m.question.Refs) == 0
			if err == nil {
				started, err = run(ctx, m, false)
			}
			switch {
			case started || ctx.Err() != nil:
				stop(err)
				return
			case errors.As(err, new(*election.NotFoundError)):
				m.env.warn("%v", err)
			default:
				failed.Store(true)
				if printError(f.env.status, contextError{m.name, err}); unread != nil {
					unread(m, err)
				}
			}
			if idle.Add(1) == int64(len(f.members)) {
				stop(statusError(exitFailed))
			} else if retries {
				_, err := run(ctx, m, true)
				stop(err)
			}
		})
	}
	group.Wait()
	if failed.Load() && outer.Err() != nil {
		return statusError(exitFailed)
	}
	return context.Cause(ctx)
}
