package cli

import (
	"cmp"
	"context"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// rowWatch prints a row for each change, as kubectl get -w does.
type rowWatch struct {
	*listOptions
	mu      sync.Mutex // held while printing
	stream  *render.TableStream
	started bool
}

func (o *listOptions) runWatch(ctx context.Context) error {
	w := &rowWatch{listOptions: o}
	return o.followEach(ctx, func(m *member, options *monitor.Options) {
		shown := live.Listing{}
		options.Queued = func(ctx context.Context, changes []history.Change) error {
			traced := collect.TraceChanges(ctx, m.client, changes, o.depth())
			if ctx.Err() != nil { // The holders may not have been traced.
				return context.Cause(ctx)
			}
			var rows []row
			for _, r := range shown.Rows(changes, traced, func(e *election.Election) bool { return o.keeps(m, e) }) {
				rows = append(rows, row{m, r.Election, r.Pods})
			}
			return w.print(m, rows)
		}
	}, nil)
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
		return w.stream.Write(cellsOf(table, rows))
	}
	items := report.Each(rows, row.report)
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
