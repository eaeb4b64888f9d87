package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type watchFlags struct {
	scope    scopeFlags
	output   string
	record   string
	renewals bool
}

func newWatchCommand(env *environment) *cobra.Command {
	f := &watchFlags{scope: newScopeFlags()}
	cmd := &cobra.Command{
		Use:   "watch [NAME...]",
		Short: "Follow elections, and print a line for each change",
		Long: `Print the state of each election, and then a line for each election, release,
expiry, yield and split brain, until interrupted. Times are the API server's, in UTC.

If it loses the API server, or is suspended, it prints Blind and keeps trying. Then
it prints Sighted, and what changed in that time. It calls a lock expired only
after reading it.

` + nameHelp,
		Example: examples(`
			# Follow one election
			kubectl leader watch kube-controller-manager -n kube-system

			# Follow all, as one JSON object a line
			kubectl leader watch -A -o json

			# Follow all, and keep a recording for kubectl leader timeline
			kubectl leader watch -A --record incident.jsonl`),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := f.toOptions(env, args)
			if err != nil {
				return err
			}
			return untilInterrupted(cmd.Context(), o.run)
		},
	}
	f.scope.addAllNamespaces(cmd.Flags())
	f.scope.addSelector(cmd.Flags())
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "Output format: json, for one Change a line")
	cmd.Flags().StringVar(&f.record, "record", "", "Also append each Change to this file as JSON, for timeline")
	cmd.Flags().BoolVar(&f.renewals, "renewals", false, "Also print a line for every renewal")
	return cmd
}

// untilInterrupted runs a command for which an interrupt is the usual end.
func untilInterrupted(ctx context.Context, run func(context.Context) error) error {
	err := run(ctx)
	if ctx.Err() != nil && (errors.Is(err, context.Cause(ctx)) || errors.Is(err, ctx.Err())) {
		return nil
	}
	return err
}

type watchOptions struct {
	*scope
	json     bool
	record   string
	renewals bool
}

func (f *watchFlags) toOptions(env *environment, args []string) (*watchOptions, error) {
	switch {
	case f.output != "" && f.output != "json":
		return nil, usagef("unknown output format %q: watch has only json", f.output)
	case f.record == "-":
		return nil, usagef("--record needs a file; for JSON on standard output, give -o json")
	}
	s, err := f.scope.toScope(env, args)
	return &watchOptions{scope: s, json: f.output == "json", record: f.record, renewals: f.renewals}, err
}

func (o *watchOptions) run(ctx context.Context) (err error) {
	options, err := o.follow(ctx)
	if err != nil {
		return err
	}
	watching, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	stdout, out := newLineQueue(o.env.Out, o.record != "", fail), &watchOutput{}
	defer func() { err = cmp.Or(stdout.close(), err) }()
	if o.json {
		out.json = stdout
	} else {
		out.log = &render.ChangeLog{
			Out: stdout, Palette: o.env.palette(o.env.Out),
			Namespaces: slices.ContainsFunc(options.Questions, func(q election.Question) bool { return q.Namespace == "" || q.Namespace != o.question.Namespace }),
		}
	}
	if o.record != "" {
		if out.recorder, err = openRecorder(o.record); err != nil {
			return err
		}
		defer func() { err = cmp.Or(out.recorder.close(), err) }()
	}

	options.Renewals, options.Pods, options.OnChange = o.renewals, true, out.write
	options.OnStart = func() error {
		if o.warnOfLocalClock(); !slices.ContainsFunc(out.initial, func(c history.Change) bool { return !c.Type.AboutWatch() }) {
			o.sayEmpty()
		}
		return out.start()
	}
	err = monitor.New(o.client, options).Run(watching)
	if watching.Err() != nil && out.started {
		return cmp.Or(out.stop(o.client.Now().Truncate(time.Millisecond)), err)
	}
	return err
}

// watchOutput writes changes to the log or as JSON, and to the recorder if any.
type watchOutput struct {
	log      *render.ChangeLog
	json     io.Writer
	recorder *recorder

	// initial has the first changes, which are held back until all are there, so
	// that they line up.
	initial []history.Change
	started bool
}

func (w *watchOutput) write(c history.Change) error {
	if !w.started {
		w.initial = append(w.initial, c)
		return nil
	}
	// The recording comes first, since a closed pipe ends the process.
	if w.recorder != nil {
		if err := w.recorder.write(c); err != nil {
			return err
		}
	}
	switch {
	case w.json != nil:
		return render.JSONLine(w.json, report.NewChange(c))
	case c.Type == history.Stopped, c.Type == history.Unreadable:
		return nil // The user has just stopped it, or was warned on standard error.
	}
	return w.log.Write(c)
}

func (w *watchOutput) start() error {
	initial := w.initial
	w.initial, w.started = nil, true
	if w.log != nil {
		w.log.Fit(initial...)
	}
	for _, c := range initial {
		if err := w.write(c); err != nil {
			return err
		}
	}
	return nil
}

// stop tells a timeline up to when nothing else happened.
func (w *watchOutput) stop(now time.Time) error {
	return w.write(history.Change{Time: now, Type: history.Stopped, Message: "the watch was interrupted"})
}

// warnOfLocalClock is for after the first answer from the server. Looking names
// up has warned already.
func (s *scope) warnOfLocalClock() {
	if len(s.question.Refs) == 0 {
		render.Clock(s.env.ErrOut, s.env.palette(s.env.ErrOut), &snapshot.Snapshot{Evidence: snapshot.Evidence{Clock: s.client.Clock()}})
	}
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
