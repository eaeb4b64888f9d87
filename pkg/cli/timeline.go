package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/recording"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// The widths of a chart, in columns.
const (
	leastWidth   = 40
	defaultWidth = 100
	mostWidth    = 1000
)

func newTimelineCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &timelineOptions{env: env}
	cmd := &cobra.Command{
		Use:   "timeline [NAME...] [RECORDING...]",
		Short: "Draw who led when, and list what happened and why",
		Long: `Draw a lane for each election: a leader, none, two, or not known. A table below has
what happened, in order of time, with its length, its cause, and how it is known.

It rebuilds the recent past of the cluster from locks, Events, container statuses and
logs. With -f it reads dumps, snapshots, logs and recordings instead, and merges them.
An argument that is a file, or - for standard input, is a recording of watch. For files,
every namespace is drawn unless -n is given.

` + nameHelp,
		Example: examples(`
			# See what happened in the last two hours
			kubectl leader timeline -A --since 2h

			# Write up one election for an incident report
			kubectl leader timeline cart -n shop --since 2026-03-10T12:00Z --until 2026-03-10T13:00Z -o markdown

			# Join the exact times of a recording with the causes in a snapshot and a log
			kubectl leader timeline -f incident.jsonl -f snapshot.yaml -f cart.log -o svg > incident.svg`),
		ValidArgsFunction: orFiles(completer{env}.names),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(cmd.Context(), scope, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAnyNamespace(cmd.Flags())
	cmd.Flags().Lookup("all-namespaces").Usage = "Look in all namespaces"
	scope.addFiles(cmd.Flags())
	cmd.Flags().VarP(newChoice(&o.output, "markdown", "svg", "json"), "output", "o", "Output format: markdown, for a report; svg, for a picture; or json, for one Change a line")
	cmd.Flags().IntVar(&o.width, "width", 0, "Columns to draw in (default: those of the terminal, else COLUMNS, else 100)")
	cmd.Flags().Var((*instant)(&o.window.Since), "since", "Begin at this time, such as 2026-03-10T12:00:00Z, or this long before the end, such as 2h (default: at the first thing that happened)")
	cmd.Flags().Var((*instant)(&o.window.Until), "until", "End at this time, or this long before the end")
	cmd.Flags().StringSliceVar(&o.elections, "election", nil, "Draw only the elections with these names, as NAME does")
	return cmd
}

type timelineOptions struct {
	env *environment
	// paths are the recordings among the arguments. scope is nil if there is nothing else to read.
	paths     []string
	scope     *scope
	filter    history.Filter
	window    history.Window
	output    string
	width     int
	elections []string

	recordings []*history.Recording
	// recorded has the lines of the recordings, if -o json is to repeat them.
	recorded []history.Change
}

// instant is a flag that is a time, or a duration.
type instant history.Moment

func (i *instant) Type() string   { return "time" }
func (i *instant) String() string { return "" }

func (i *instant) Set(text string) (err error) {
	if before, err := time.ParseDuration(text); err == nil {
		if *i = (instant{Before: before}); before < 0 {
			return errors.New("it must not be negative")
		}
		return nil
	}
	if i.At, err = parseMoment(text); err != nil {
		return fmt.Errorf("%w; a duration such as 2h will do too", err)
	}
	return nil
}

func (o *timelineOptions) complete(ctx context.Context, scope scopeFlags, args []string) (err error) {
	switch {
	case o.width != 0 && o.output != "":
		return usagef("--width is for text, and not for -o %s", o.output)
	case o.width != 0 && (o.width < leastWidth || o.width > mostWidth):
		return usagef("--width must be from %d to %d", leastWidth, mostWidth)
	case o.window.Backwards():
		return usagef("--since must be earlier than --until")
	}
	o.width = min(max(cmp.Or(o.width, o.env.columns(), defaultWidth), leastWidth), mostWidth)
	for _, arg := range args {
		if recording.IsPath(ctx, arg) {
			o.paths = append(o.paths, arg)
		} else {
			o.elections = append(o.elections, arg)
		}
	}
	if !scope.allNamespaces {
		o.filter.Namespace = *o.env.config.Namespace
	}
	onlyRecordings := len(o.paths) > 0 && len(scope.files.paths) == 0
	for _, name := range o.elections {
		ref, err := election.ParseRef(name)
		if err != nil {
			return usageError{err}
		}
		if ref.WorkloadKind != "" && onlyRecordings {
			return usagef("%s: a recording has no workloads; give the election's name, or add a snapshot with -f", name)
		}
		o.filter.Names = append(o.filter.Names, ref.Name)
	}
	if onlyRecordings {
		_, err = scope.files.toInput(o.env) // It refuses the flags that need -f.
		return err
	}
	if o.scope, err = scope.toScope(o.env, o.elections); err == nil && o.scope.files != nil {
		o.scope.files.Recording = o.addRecording
	}
	return err
}

// columns returns the width of standard output, or 0 if that is not known.
func (e *environment) columns() int {
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return cmp.Or(e.palette(e.Out).Width, width)
}

func (o *timelineOptions) addRecording(name string, text io.Reader) error {
	r, warnings, err := recording.Read(text, func(c history.Change) {
		if o.output == "json" && o.scope == nil && (c.Type.AboutWatch() || o.filter.Keeps(c.Election)) {
			o.recorded = append(o.recorded, c)
		}
	})
	for _, warning := range warnings {
		o.env.warn("%s: %s", name, warning)
	}
	if err == nil {
		o.recordings = append(o.recordings, r)
	}
	return err
}

func (o *timelineOptions) run(ctx context.Context) (err error) {
	for _, path := range o.paths {
		if err := dump.OpenText(ctx, path, o.env.In, o.addRecording); err != nil {
			return err
		}
	}
	var answer *election.Answer
	if o.scope != nil {
		if answer, err = o.scope.ask(ctx, election.DepthLogs); err != nil {
			return err
		}
		if o.scope.files != nil && answer.Snapshot.Empty() {
			answer.Gaps = nil // Recordings say for themselves what they lack.
		}
		o.scope.warnOfLimits(answer)
		o.filter.Namespace = o.scope.question.Namespace
	}
	t := history.NewTimeline(answer, o.recordings, o.filter)
	switch {
	case answer != nil && len(answer.Missing) > 0:
		return answer.MissingErr()
	case t.Len() > 0:
		return o.print(t)
	case len(o.recordings) > 0 && len(o.filter.Names) > 0:
		return fmt.Errorf("nothing to draw: no election named %s was recorded; leave out the names and -n to draw all", strings.Join(o.filter.Names, " or "))
	case len(o.recordings) > 0 && o.filter.Namespace != "":
		return fmt.Errorf("nothing to draw: no election in %s namespace was recorded; leave out -n to draw all", o.filter.Namespace)
	case len(o.recordings) > 0:
		return errors.New("nothing to draw: the watch saw no election; record with -n NAMESPACE or -A")
	case len(answer.Elections)+len(answer.Snapshot.Runs) == 0:
		o.scope.sayEmpty()
	default:
		render.Line(o.env.ErrOut, "Nothing that was read shows when anybody led.")
	}
	return nil
}

func (o *timelineOptions) print(t *history.Timeline) error {
	changes := o.window.Pick(t, o.recorded)
	if err := t.Cut(o.window, o.output == "json"); err != nil {
		return err
	}
	switch o.output {
	case "svg":
		return render.SVGChart(o.env.Out, t)
	case "markdown":
		return render.Markdown(o.env.Out, t)
	case "":
		return render.TextChart(o.env.Out, o.env.palette(o.env.Out), t, o.width)
	}
	if o.scope != nil {
		changes = t.Changes()
	}
	for _, c := range changes {
		if err := render.JSONLine(o.env.Out, report.NewChange(c)); err != nil {
			return err
		}
	}
	return nil
}
