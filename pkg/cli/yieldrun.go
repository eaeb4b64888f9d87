package cli

import (
	"cmp"
	"context"
	"io"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

type yieldOptions struct {
	*scope
	writeFlags
	options plan.Options
	output  string
	all     bool
}

// text is where the plan and the results go: out of the way of JSON.
func (o *yieldOptions) text() io.Writer {
	if o.output == "json" {
		return o.env.ErrOut
	}
	return o.env.Out
}

func (o *yieldOptions) run(ctx context.Context) error {
	answer, err := o.readAll(ctx, election.DepthHistory)
	if err != nil {
		return err
	}
	runner := &act.Runner{Client: o.client}
	selection, err := runner.Plan(ctx, answer, o.options)
	if err != nil {
		return err
	}
	unplaced := o.options.Avoid.Unplaced(answer)
	o.warnOf(unplaced, "yield")
	for _, refused := range selection.Refused {
		printError(o.env.ErrOut, refused.Err)
	}
	results, err := o.carryOut(ctx, runner, selection)
	if err != nil {
		return err
	}
	if results = append(results, selection.Refused...); len(results) == 0 {
		render.NoLeaderIn(o.env.ErrOut, o.options.Avoid, o.question.Namespace)
	}
	left := o.leftOut(ctx, o.options.Avoid)
	o.warnOf(left, "yield")
	return cmp.Or(o.finish(answer, results, left), unplaced.Err(), left.Err())
}

func (o *yieldOptions) carryOut(ctx context.Context, runner *act.Runner, selection *plan.Selection) ([]*plan.Result, error) {
	if len(selection.Batches) == 0 {
		return nil, nil
	}
	if err := render.Plans(o.text(), o.env.palette(o.text()), o.clusterName(), selection.Batches); err != nil {
		return nil, err
	}
	defer o.env.status.Set("")
	runner.Progress = o.env.status.Step
	runner.Done = func(r *plan.Result) {
		o.env.status.Set("")
		for _, warning := range r.Warnings {
			o.env.warn("%s", warning)
		}
		if r.Err != nil {
			printError(o.env.ErrOut, r.Err)
		}
		render.Yielded(o.text(), r, o.dryRunSuffix())
	}
	if o.dryRun != dryRunNone {
		return runner.DryRun(ctx, selection, o.dryRun == dryRunServer), nil
	}
	if o.yes {
		return runner.Run(ctx, selection), nil
	}
	if err := o.env.confirm(ctx, false, selection.Question()); err != nil {
		return nil, err
	}
	return runner.RunAgreed(ctx, selection, o.question, o.options)
}

func (o *yieldOptions) finish(answer *election.Answer, results []*plan.Result, left plan.LeftOut) (err error) {
	switch {
	case o.output == "json":
		list := report.NewYieldList(answer, results, left)
		list.Context, list.Server = o.env.config.ContextName(), o.client.Server()
		err = render.JSON(o.env.Out, list)
	case o.options.IsDrill():
		err = render.DrillSummary(o.env.Out, o.env.palette(o.env.Out), results)
	case len(results) > 1, len(results) == 1 && !o.options.Avoid.IsZero():
		err = render.YieldSummary(o.env.Out, o.env.palette(o.env.Out), results)
	}
	switch plan.Overall(results) {
	case plan.Unconfirmed:
		return statusError(exitUnconfirmed)
	case plan.Failed:
		return statusError(exitFailed)
	default:
		return err
	}
}
