package cli

import (
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

type yieldOptions struct {
	*scope
	writeFlags
	options plan.Options
	output  string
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
	if unknown := collect.UnknownPlaces(ctx, o.client, o.options.Avoid, answer.Elections); len(unknown) > 0 {
		return errNoSuchPlace(unknown[0])
	}
	runner := &act.Runner{Client: o.client}
	o.options.Policies = runner.Policies(ctx, plan.WouldSteer(answer, o.question, o.options))
	selection, err := plan.Select(answer, o.question, o.options)
	if err != nil {
		return err
	}
	runner.Authorize(ctx, selection)
	o.warnUnplaced(o.options.Avoid, selection.Unplaced)

	results := selection.Refused
	for _, refused := range results {
		printError(o.env.ErrOut, refused.Err)
	}
	if batches := selection.Batches; len(batches) > 0 {
		if err := render.Plans(o.text(), o.env.palette(o.text()), o.clusterName(), batches); err != nil {
			return err
		}
		done, err := o.carryOut(ctx, runner, batches)
		if err != nil {
			return err
		}
		results = append(done, results...)
	} else if namespace := o.question.Namespace; len(results) == 0 && namespace != "" {
		render.Line(o.env.ErrOut, "No election of namespace %s has its leader in %s.", namespace, o.options.Avoid)
	} else if len(results) == 0 {
		render.Line(o.env.ErrOut, "No leader was found in %s.", o.options.Avoid)
	}
	return o.finish(answer, results, o.leadersElsewhere(ctx, o.options.Avoid, "yield"))
}

func (o *yieldOptions) carryOut(ctx context.Context, runner *act.Runner, batches []plan.Batch) ([]*plan.Result, error) {
	plans := slices.Concat(batches...)
	progress := render.NewProgress(o.env.status)
	defer progress.Pause()
	show := func(r *plan.Result) {
		progress.Pause()
		for _, warning := range r.Warnings {
			o.env.warn("%s", warning)
		}
		if r.Err != nil {
			printError(o.env.ErrOut, r.Err)
		} else {
			render.Yielded(o.text(), r, o.dryRunSuffix())
		}
		render.OldLeader(o.text(), r.OldLeader)
	}

	if o.dryRun != dryRunNone {
		results := make([]*plan.Result, len(plans))
		for i, p := range plans {
			results[i] = &plan.Result{Election: p.Election, Plan: p, Outcome: plan.Planned}
			if o.dryRun == dryRunServer {
				if results[i].Err = runner.DryRun(ctx, p); results[i].Err != nil {
					results[i].Outcome = plan.Failed
				}
			}
			show(results[i])
		}
		return results, nil
	}

	question := fmt.Sprintf("Step down %s?", plans[0].Leader().Name())
	if len(batches) > 1 {
		question = fmt.Sprintf("Step down these %d leaders, one after another?", len(batches))
	}
	if err := o.env.confirm(ctx, o.yes, question); err != nil {
		return nil, err
	}
	runner.Progress = func(p act.Progress) {
		if len(plans) > 1 {
			p.Text = p.Election.String() + ": " + p.Text
		}
		progress.Step(p.Text, p.Expected)
	}
	return runner.Run(ctx, batches, show), nil
}

func (o *yieldOptions) finish(answer *election.Answer, results []*plan.Result, others []report.Metadata) (err error) {
	switch {
	case o.output == "json":
		items := make([]report.Yield, len(results))
		for i, r := range results {
			items[i] = report.NewYield(r)
		}
		err = render.JSON(o.env.Out, report.YieldList{
			List: report.NewList(answer, items), Context: o.env.contextName(), Server: o.client.Server(), OtherNamespaces: others,
		})
	case len(results) > 1 || len(results) == 1 && !o.options.Avoid.IsZero():
		fmt.Fprintln(o.env.Out)
		err = render.YieldSummary(o.env.Out, o.env.palette(o.env.Out), results)
	}
	switch {
	case slices.ContainsFunc(results, func(r *plan.Result) bool { return r.Outcome == plan.Unconfirmed }):
		return statusError(exitUnconfirmed)
	case slices.ContainsFunc(results, func(r *plan.Result) bool { return r.Err != nil }):
		return statusError(exitFailed)
	}
	return err
}
