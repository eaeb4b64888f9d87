package cli

import (
	"context"
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

func (o *doctorOptions) run(ctx context.Context) error {
	diagnoses, err := readEach(ctx, o.fleet, func(m *member) (diagnose.Result, error) { return o.diagnose(ctx, m) })
	if err == nil {
		err = o.print(diagnoses)
	}
	if err != nil {
		return err
	}

	return o.status(slices.ContainsFunc(diagnoses, func(d diagnose.Result) bool { return d.Worst() >= o.failOn }))
}

// status takes whether a finding is as bad as failOn.
func (o *doctorOptions) status(found bool) error {
	failures := o.failures()
	if !found || o.failOn == 0 || failures != nil && !o.several {
		return failures
	}
	if failures != nil {
		printError(o.env.ErrOut, failures)
	}
	return statusError(exitFindings)
}

func (o *doctorOptions) diagnose(ctx context.Context, m *member) (diagnose.Result, error) {
	answer, err := o.ask(ctx, m) // Its gaps are part of the diagnosis.
	if err != nil {
		return diagnose.Result{}, err
	}
	stalled := answer.Snapshot.Stall != nil && len(answer.Elections) == 0
	if m.client != nil && m.question.Namespace != "" && len(answer.Elections) == 0 && !stalled {
		if err := collect.CheckNamespace(ctx, m.client, m.question.Namespace); err != nil {
			return diagnose.Result{}, err
		}
	}
	render.Clock(m.env.ErrOut, m.env.palette(m.env.ErrOut), answer.Snapshot.Clock, answer.Snapshot.Now)
	options := diagnose.Options{Kubectl: m.env.kubectl(), Ignore: o.ignore}
	result := diagnose.Run(answer, options)

	if !stalled && o.watch(ctx, m, result) {
		// Everything is read again, since pods come and go as leaders change.
		switch later, err := o.ask(ctx, m); {
		case ctx.Err() != nil:
			return diagnose.Result{}, context.Cause(ctx)
		case err != nil:
			m.env.warn("cannot read the cluster again, so the findings are from before watching: %v", err)
		default:
			options.Earlier = answer
			result = diagnose.Run(later, options)
		}
	}
	result.Context, m.missing = m.name, result.Missing
	return result, nil
}

// ask takes a stalled API server for a finding, unless that finding is ignored.
func (o *doctorOptions) ask(ctx context.Context, m *member) (*election.Answer, error) {
	if m.client == nil || slices.Contains(o.ignore, diagnose.APIUnavailable) {
		return m.ask(ctx, election.DepthEverything)
	}
	q := m.question
	q.Depth = election.DepthEverything
	return collect.LiveOrStall(ctx, m.client, q)
}

// watch lets time pass if that would show more, and reports whether it did.
func (o *doctorOptions) watch(ctx context.Context, m *member, result diagnose.Result) bool {
	defer m.env.status.Set("")
	switch {
	case o.observe > 0:
		m.env.status.Step(fmt.Sprintf("Watching for %s...", o.observe), o.observe)
		_ = cluster.Sleep(ctx, o.observe) // The next read notices an interrupt.
	case !o.observeGiven && len(result.Doubts) > 0:
		limit := result.WatchTime()
		m.env.status.Step(fmt.Sprintf("Watching %s for up to %s, to see whether anybody renews...", render.Count(len(result.Doubts), "lock"), limit), limit)
		collect.AwaitWrites(ctx, m.client, result.Doubts, limit)
	default:
		return false
	}
	return true
}

func (o *doctorOptions) print(diagnoses []diagnose.Result) error {
	empty := func(d diagnose.Result) bool { return d.Elections+len(d.Findings) == 0 }
	if first := diagnoses[0]; o.output.structured() && (o.several || !empty(first) || len(first.Missing) == 0) {
		return printList(o.env.Out, o.output, mergeLists(o.fleet, diagnoses, report.NewDiagnosis))
	}
	wide, palette := o.output.format == "wide", o.env.palette(o.env.Out)
	var shown []diagnose.Result
	for i, d := range diagnoses {
		switch m := o.members[i]; {
		case m.err != nil:
		case empty(d):
			if len(d.Missing) == 0 {
				m.sayEmpty()
			}
			render.Unchecked(m.env.ErrOut, m.env.palette(m.env.ErrOut), d.Unchecked, wide)
		case o.several:
			shown = append(shown, d)
		default:
			return render.Diagnosis(o.env.Out, palette, d, wide)
		}
	}
	return render.Diagnoses(o.env.Out, palette, shown, wide)
}
