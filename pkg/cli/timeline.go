package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/recording"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// The widths of a chart, in columns.
const (
	leastWidth   = 40
	defaultWidth = 100
	mostWidth    = 1000
)

type timelineFlags struct {
	output string
	width  int
}

func newTimelineCommand(env *environment) *cobra.Command {
	f := &timelineFlags{}
	cmd := &cobra.Command{
		Use:   "timeline FILE...",
		Short: "Draw who led when, from recordings of watch",
		Long: `Draw recordings of watch --record or watch -o json: a lane for each election, with
a letter for each holder. Gaps, split brains and unwatched times are marked.
Below are the handovers, the longest gap, and the share of time with one leader.

FILE may be - for standard input. Several files are merged by time. It needs no
cluster, and draws every namespace unless -n is given.`,
		Example: examples(`
			# Record an incident, and draw it afterwards
			kubectl leader watch -A --record incident.jsonl
			kubectl leader timeline incident.jsonl

			# Make a picture of one namespace for the post-mortem
			kubectl leader timeline incident.jsonl -n shop -o svg > incident.svg`),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := f.toOptions(env, args)
			if err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "Output format: svg, for a picture")
	cmd.Flags().IntVar(&f.width, "width", 0, "Columns to draw in (default: those of the terminal, else COLUMNS, else 100)")
	return cmd
}

type timelineOptions struct {
	env       *environment
	paths     []string
	namespace string
	svg       bool
	width     int
}

func (f *timelineFlags) toOptions(env *environment, paths []string) (*timelineOptions, error) {
	switch {
	case len(paths) == 0:
		return nil, usagef("give a recording, or - for standard input; make one with: kubectl leader watch --record FILE")
	case f.output != "" && f.output != "svg":
		return nil, usagef("unknown output format %q: timeline has only svg", f.output)
	case f.width != 0 && f.output == "svg":
		return nil, usagef("--width is for text: a picture can be scaled")
	case f.width != 0 && (f.width < leastWidth || f.width > mostWidth):
		return nil, usagef("--width must be from %d to %d", leastWidth, mostWidth)
	}
	return &timelineOptions{
		env: env, paths: paths, namespace: *env.config.Namespace, svg: f.output == "svg",
		width: min(max(cmp.Or(f.width, env.columns(), defaultWidth), leastWidth), mostWidth),
	}, nil
}

// columns returns the width of standard output, or 0 if that is not known.
func (e *environment) columns() int {
	width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
	return cmp.Or(e.palette(e.Out).Width, width)
}

func (o *timelineOptions) run(ctx context.Context) error {
	var recordings []*history.Recording
	for _, path := range o.paths {
		name := path
		if path == "-" {
			name = "standard input"
		}
		r, warnings, err := o.read(ctx, path)
		if err != nil {
			return fmt.Errorf("%s: %w", name, withoutPath(err))
		}
		for _, warning := range warnings {
			o.env.warn("%s: %s", name, warning)
		}
		recordings = append(recordings, r)
	}

	switch chart := history.NewChart(recordings, o.namespace); {
	case len(chart.Lanes) == 0 && o.namespace != "":
		return fmt.Errorf("nothing to draw: no election in %s namespace was recorded; leave out -n to draw all", o.namespace)
	case len(chart.Lanes) == 0:
		return errors.New("nothing to draw: the watch saw no election; record with -n NAMESPACE or -A")
	case o.svg:
		return render.SVGChart(o.env.Out, chart)
	default:
		return render.TextChart(o.env.Out, o.env.palette(o.env.Out), chart, o.width)
	}
}

func (o *timelineOptions) read(ctx context.Context, path string) (*history.Recording, []string, error) {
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
	return recording.Read(text)
}

// withoutPath returns the cause alone, for a message that names the file itself.
func withoutPath(err error) error {
	var failure *fs.PathError
	if errors.As(err, &failure) {
		return failure.Err
	}
	return err
}
