package cli

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// unlessInterrupted takes the result of a command for which an interrupt is the usual end.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err())) {
		return nil
	}
	return err
}

// follow returns the options with which a monitor follows the scope, and warns of what it
// cannot see. Names are looked up once, at the start.
func (s *scope) follow(ctx context.Context) (monitor.Options, error) {
	options := monitor.Options{Questions: []election.Question{s.question}}
	options.Keep = s.selects
	var told []snapshot.Gap
	if len(s.question.Refs) > 0 {
		answer, err := s.readElections(ctx, election.DepthNames)
		if err != nil {
			return options, err
		}
		options, told = monitor.About(answer.Elections), answer.Snapshot.Gaps
	}
	options.OnGaps = func(gaps []snapshot.Gap) {
		render.Gaps(s.env.ErrOut, s.env.palette(s.env.ErrOut), slices.DeleteFunc(gaps, func(g snapshot.Gap) bool { return slices.Contains(told, g) }))
	}
	options.OnStart, options.OnChange = s.sayStart, s.warnOfSight
	return options, nil
}

func (s *scope) sayStart(first []history.Change) error {
	if len(s.question.Refs) == 0 { // Looking names up has warned already.
		render.Clock(s.env.ErrOut, s.env.palette(s.env.ErrOut), s.client.Clock(), s.client.Now())
	}
	if !slices.ContainsFunc(first, func(c history.Change) bool { return !c.Type.AboutWatch() }) {
		s.sayEmpty()
	}
	return nil
}

func (s *scope) warnOfSight(c history.Change) error {
	if c.Type.AboutSight() {
		s.env.warn("%s", c.Message)
	}
	return nil
}

// followEach runs a monitor for each member until ctx ends. connect sets its callbacks.
// A context that cannot be read at the start is named, and passed to unread if that is
// set. It is tried again for as long as another works, and fails the command in the end.
func (f *fleet) followEach(ctx context.Context, connect func(*member, *monitor.Options), unread func(*member, error)) error {
	run := func(ctx context.Context, m *member, persist bool) error {
		options, err := m.follow(ctx)
		if err != nil {
			return err
		}
		connect(m, &options)
		onStart := options.OnStart
		options.Persist = persist
		options.OnStart = func(first []history.Change) error {
			m.followed = true
			return onStart(first)
		}
		return monitor.New(m.client, options).Run(ctx)
	}
	if !f.several {
		return run(ctx, f.members[0], false)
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
			err := f.login(ctx, m)
			retries := err == nil && len(m.question.Refs) == 0
			if err == nil {
				err = run(ctx, m, false)
			}
			switch {
			case m.followed || ctx.Err() != nil:
				stop(err)
				return
			case errors.As(err, new(*election.NotFoundError)):
				m.env.warn("%v", err)
			default:
				failed.Store(true)
				printError(f.env.status, m.failure(err))
				if unread != nil {
					unread(m, err)
				}
			}
			if idle.Add(1) == int64(len(f.members)) {
				stop(statusError(exitFailed))
			} else if retries {
				stop(run(ctx, m, true))
			}
		})
	}
	group.Wait()
	if failed.Load() && outer.Err() != nil {
		return statusError(exitFailed)
	}
	return context.Cause(ctx)
}
