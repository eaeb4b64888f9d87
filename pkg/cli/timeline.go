package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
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
		Use:   "timeline [FILE...]",
		Short: "Draw who led when, and why each term ended",
		Long: `Draw a lane for each election, with a letter for each holder. Gaps, split brains
and unknown times are marked. Below are the handovers, the longest gap, and the
share of time with one leader.

Without FILE, it rebuilds the recent past of the cluster, or of the dumps and logs of
-f: from Events, acquire times, container statuses and log lines. It says why each
term ended. What is inferred has a small letter or a comma.

FILE is a recording of watch --record or watch -o json, or - for standard input.
Several are merged by time. They need no cluster. For files of either kind, every
namespace is drawn unless -n is given.`,
		Example: examples(`
			# See what happened in the last two hours
			kubectl leader timeline -A --since 2h

			# Do the same from a dump and two logs
			kubectl leader timeline -f dump.yaml -f cart-1.log -f cart-2.log

			# Record an incident, and make a picture of one election
			kubectl leader watch -A --record incident.jsonl
			kubectl leader timeline incident.jsonl --election cart -o svg > incident.svg`),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(scope, args); err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAnyNamespace(cmd.Flags())
	cmd.Flags().Lookup("all-namespaces").Usage = "Look in all namespaces"
	scope.addFiles(cmd.Flags())
	cmd.Flags().VarP(newChoice(&o.output, "svg", "json"), "output", "o", "Output format: svg, for a picture, or json, for one Change a line")
	cmd.Flags().IntVar(&o.width, "width", 0, "Columns to draw in (default: those of the terminal, else COLUMNS, else 100)")
	cmd.Flags().DurationVar(&o.since, "since", 0, "Go back only this far, such as 2h (default: as far as anything happened, and at least an hour)")
	cmd.Flags().StringSliceVar(&o.elections, "election", nil, "Draw only the elections with these names")
	return cmd
}

type timelineOptions struct {
	env *environment
	// Exactly one of paths and scope is set.
	paths     []string
	scope     *scope
	filter    history.Filter
	since     time.Duration
	output    string
	width     int
	elections []string
}

func (o *timelineOptions) complete(scope scopeFlags, paths []string) (err error) {
	switch {
	case o.width != 0 && o.output != "":
		return usagef("--width is for text, and not for -o %s", o.output)
	case o.width != 0 && (o.width < leastWidth || o.width > mostWidth):
		return usagef("--width must be from %d to %d", leastWidth, mostWidth)
	case o.since < 0:
		return usagef("--since must not be negative")
	case len(paths) > 0 && (len(scope.files.paths) > 0 || scope.files.at != "" || o.since != 0):
		return usagef("a recording is drawn whole and alone: -f, --at and --since are for a past that was not recorded")
	}
	o.paths, o.width = paths, min(max(cmp.Or(o.width, o.env.columns(), defaultWidth), leastWidth), mostWidth)
	if !scope.allNamespaces {
		o.filter.Namespace = *o.env.config.Namespace
	}
	for _, name := range o.elections {
		ref, err := election.ParseRef(name)
		if err != nil {
			return usagef("--election: %w", err)
		}
		if ref.WorkloadKind != "" && len(paths) > 0 {
			return usagef("--election %s: a recording has no workloads; give the election's name", name)
		}
		o.filter.Names = append(o.filter.Names, ref.Name)
	}
	if len(paths) == 0 {
		o.scope, err = scope.toScope(o.env, o.elections)
	}
	return err
}

// columns returns the width of standard output, or 0 if that is not known.
func (e *environment) columns() int {
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return cmp.Or(e.palette(e.Out).Width, width)
}

func (o *timelineOptions) run(ctx context.Context) error {
	if o.scope != nil {
		return o.drawPast(ctx)
	}
	var (
		recordings []*history.Recording
		changes    []history.Change
	)
	for _, path := range o.paths {
		name := path
		if path == "-" {
			name = "standard input"
		}
		r, warnings, err := o.read(ctx, path, func(c history.Change) {
			if o.output == "json" && (c.Type.AboutWatch() || o.filter.Keeps(c.Election)) {
				changes = append(changes, c)
			}
		})
		if err != nil {
			return fmt.Errorf("%s: %w", name, dump.WithoutPath(err))
		}
		for _, warning := range warnings {
			o.env.warn("%s: %s", name, warning)
		}
		recordings = append(recordings, r)
	}

	switch chart := history.NewChart(recordings, o.filter); {
	case len(chart.Lanes) > 0:
		slices.SortStableFunc(changes, func(a, b history.Change) int { return a.Time.Compare(b.Time) })
		return o.print(chart, changes)
	case len(o.filter.Names) > 0:
		return fmt.Errorf("nothing to draw: no election named %s was recorded; leave out --election and -n to draw all", strings.Join(o.filter.Names, " or "))
	case o.filter.Namespace != "":
		return fmt.Errorf("nothing to draw: no election in %s namespace was recorded; leave out -n to draw all", o.filter.Namespace)
	}
	return errors.New("nothing to draw: the watch saw no election; record with -n NAMESPACE or -A")
}

func (o *timelineOptions) read(ctx context.Context, path string, visit func(history.Change)) (*history.Recording, []string, error) {
	in := o.env.In
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return nil, nil, err
		}
		defer f.Close() //nolint:errcheck // It was only read.
		in = f
	}
	text, err := dump.OpenText(ctx, in)
	if err != nil {
		return nil, nil, err
	}
	return recording.Read(text, visit)
}

// drawPast draws what was not recorded.
func (o *timelineOptions) drawPast(ctx context.Context) error {
	answer, err := o.scope.read(ctx, election.DepthLogs)
	if err != nil {
		return err
	}
	o.filter.Namespace = o.scope.question.Namespace
	stories := history.Stories(answer, o.filter.Keeps)
	answer.Missing = slices.DeleteFunc(answer.Missing, func(err *election.NotFoundError) bool {
		return slices.ContainsFunc(stories, func(s history.Story) bool { return s.Name == err.Ref.Name })
	})
	changes := history.Rebuild(stories, answer.Snapshot.Now)
	switch {
	case len(answer.Missing) > 0:
		return missing(answer)
	case len(stories) == 0:
		o.scope.sayEmpty()
		return nil
	case len(changes) == 0:
		render.Line(o.env.ErrOut, "Nothing that was read shows when anybody led.")
		return nil
	case o.since > 0:
		changes = history.Since(changes, changes[len(changes)-1].Time.Add(-o.since))
	case o.output != "json":
		changes = history.Since(changes, history.Eventful(changes))
	}

	var past history.Recording
	for _, c := range changes {
		past.Add(c)
	}
	return o.print(history.NewChart([]*history.Recording{&past}, history.Filter{}), changes)
}

func (o *timelineOptions) print(chart history.Chart, changes []history.Change) error {
	switch o.output {
	case "svg":
		return render.SVGChart(o.env.Out, chart)
	case "json":
		for _, c := range changes {
			if err := render.JSONLine(o.env.Out, report.NewChange(c)); err != nil {
				return err
			}
		}
		return nil
	}
	return render.TextChart(o.env.Out, o.env.palette(o.env.Out), chart, o.width)
}
