package cli

import (
	"cmp"
	"context"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/watchlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// deleted is the state in the last row of an election whose locks were deleted.
const deleted election.State = "Deleted"

// rowWatch prints a row for each change, as kubectl get -w does.
type rowWatch struct {
	*listOptions
	mu      sync.Mutex // held while printing
	stream  *render.TableStream
	started bool
}

func (o *listOptions) watch(ctx context.Context) error {
	var printing sync.WaitGroup
	defer printing.Wait()
	watching, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	w := &rowWatch{listOptions: o}
	err := o.followEach(watching, func(m *member, options *monitor.Options) {
		// Tracing holders takes requests, which must not hold up the monitor.
		queue := make(chan []history.Change, watchlog.QueueLength)
		printing.Go(func() { fail(w.printQueue(watching, m, queue)) })
		var first []history.Change
		started := false
		options.OnChange = func(c history.Change) error {
			switch {
			case c.Type == history.Blind, c.Type == history.Sighted:
				m.env.warn("%s", c.Message)
			case c.Type.AboutWatch():
			case started:
				select {
				case queue <- []history.Change{c}:
				case <-watching.Done():
				}
			default:
				first = append(first, c)
			}
			return nil
		}
		options.OnStart = func() error {
			if m.warnOfLocalClock(); len(first) == 0 {
				m.sayEmpty()
			}
			queue <- first
			started = true
			return nil
		}
	}, nil)
	return cmp.Or(err, context.Cause(watching))
}

func (w *rowWatch) printQueue(ctx context.Context, m *member, queue <-chan []history.Change) error {
	last := map[snapshot.Key]row{}
	for {
		var changes []history.Change
		select {
		case changes = <-queue:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		var locks []*election.Lock
		var rows []row
		for _, c := range changes {
			if r, shown := last[c.Election]; c.Type != history.Deleted {
				locks = append(locks, c.Locks()...)
			} else if shown {
				gone := *r.election
				gone.State, r.election = deleted, &gone
				rows = append(rows, r)
				delete(last, c.Election)
			}
		}
		if len(locks) > 0 {
			answer := collect.Trace(ctx, m.client, collect.ReadingsOf(locks), w.depth())
			kept := map[snapshot.Key]bool{}
			for _, r := range w.rowsOf(m, answer) {
				rows, last[r.election.Key], kept[r.election.Key] = append(rows, r), r, true
			}
			// An election that no longer passes the flags gets one more row, which shows why.
			for _, e := range answer.Elections {
				if _, shown := last[e.Key]; shown && !kept[e.Key] {
					rows = append(rows, row{m, e, answer.PodIndex})
					delete(last, e.Key)
				}
			}
		}
		if ctx.Err() != nil { // The holders may not have been traced.
			return context.Cause(ctx)
		}
		if err := w.print(m, rows); err != nil {
			return err
		}
	}
}

func (w *rowWatch) print(m *member, rows []row) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(rows) == 0 {
		return nil
	}
	output := w.output
	output.noHeaders, w.started = output.noHeaders || w.started, true
	switch {
	case output.format == "name":
		return w.printNames(rows)
	case !output.structured():
		table := w.table(m.question.Namespace == "" || w.several)
		w.stream = cmp.Or(w.stream, table.Stream(w.env.Out, w.env.palette(w.env.Out)))
		return w.stream.Write(cellsOf(table, rows, !output.noHeaders))
	}
	items := reportsOf(rows)
	if output.columns != nil {
		return render.CustomColumns(w.env.Out, output.columns, output.noHeaders, items)
	}
	for _, item := range items {
		if err := printObject(w.env.Out, output, item); err != nil {
			return err
		}
	}
	return nil
}
