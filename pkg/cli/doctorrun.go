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

// diagnosis is that of one member of a fleet.
type diagnosis struct {
	*member
	answer *election.Answer
	result diagnose.Result
}

func (d diagnosis) report() report.List[report.Finding] {
	return report.NewDiagnosis(d.name, d.answer, d.result)
}

func (o *doctorOptions) run(ctx context.Context) error {
	diagnoses, err := readEach(ctx, o.fleet, func(m *member) (diagnosis, error) { return o.diagnose(ctx, m) })
	if err == nil {
		err = o.print(diagnoses)
	}
	if err != nil {
		return err
	}

	return o.status(slices.ContainsFunc(diagnoses, func(d diagnosis) bool { return d.result.Worst() >= o.failOn }))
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

func (o *doctorOptions) diagnose(ctx context.Context, m *member) (diagnosis, error) {
	answer, err := o.ask(ctx, m) // Its gaps are part of the diagnosis.
	if err != nil {
		return diagnosis{}, err
	}
	stalled := answer.Snapshot.Stall != nil && len(answer.Elections) == 0
	if m.client != nil && m.question.Namespace != "" && len(answer.Elections) == 0 && !stalled {
		if err := collect.CheckNamespace(ctx, m.client, m.question.Namespace); err != nil {
			return diagnosis{}, err
		}
	}
	render.Clock(m.env.ErrOut, m.env.palette(m.env.ErrOut), answer.Snapshot.Clock, answer.Snapshot.Now)
	options := diagnose.Options{Question: m.question, Kubectl: m.env.kubectl(), Ignore: o.ignore}
	result := diagnose.Run(answer, options)

	if !stalled && o.watch(ctx, m, result) {
		// Everything is read again, since pods come and go as leaders change.
		switch later, err := o.ask(ctx, m); {
		case ctx.Err() != nil:
			return diagnosis{}, context.Cause(ctx)
		case err != nil:
			m.env.warn("cannot read the cluster again, so the findings are from before watching: %v", err)
		default:
			options.Earlier, answer = answer, later
			result = diagnose.Run(answer, options)
		}
	}
	m.missing = result.Missing
	return diagnosis{m, answer, result}, nil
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

func (o *doctorOptions) print(diagnoses []diagnosis) error {
	empty := func(d diagnosis) bool { return d.result.Elections+len(d.result.Findings) == 0 }
	if first := diagnoses[0]; o.output.structured() && (o.several || !empty(first) || len(first.result.Missing) == 0) {
		return printList(o.env.Out, o.output, mergeLists(o.fleet, diagnoses, diagnosis.report))
	}

	wide, palette := o.output.format == "wide", o.env.palette(o.env.Out)
	var shown []render.ContextDiagnosis
	for _, d := range diagnoses {
		switch {
		case d.answer == nil:
		case empty(d):
			if len(d.result.Missing) == 0 {
				d.sayEmpty()
			}
			render.Unchecked(d.env.ErrOut, d.env.palette(d.env.ErrOut), d.result.Unchecked, wide)
		case o.several:
			shown = append(shown, render.ContextDiagnosis{Context: d.name, Result: d.result})
		default:
			return render.Diagnosis(o.env.Out, palette, d.result, wide)
		}
	}
	return render.Diagnoses(o.env.Out, palette, shown, wide)
}
