package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/survey"
)

type watchFlags struct {
	scope    scopeFlags
	output   string
	renewals bool
}

func newWatchCommand(env *environment) *cobra.Command {
	f := &watchFlags{scope: newScopeFlags()}
	cmd := &cobra.Command{
		Use:   "watch [NAME...]",
		Short: "Follow elections, with a line for each change that matters",
		Long: `Print the state of each election, and then a line for each election, release,
expiry, yield and split brain, until interrupted. Times are the API server's, in UTC.

If it cannot see the cluster it says so, keeps trying, and then reports what
changed meanwhile. It never calls a lock expired that it could not read.

` + nameHelp,
		Example: examples(`
			# Follow one election
			kubectl leader watch kube-controller-manager -n kube-system

			# Follow all, as one JSON object a line
			kubectl leader watch -A -o json`),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := f.toOptions(env, args)
			if err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	f.scope.addAllNamespaces(cmd.Flags())
	f.scope.addSelector(cmd.Flags())
	cmd.Flags().StringVarP(&f.output, "output", "o", "", "Output format: json, for one Change a line")
	cmd.Flags().BoolVar(&f.renewals, "renewals", false, "Also print a line for every renewal")
	return cmd
}

type watchOptions struct {
	*scope
	json     bool
	renewals bool
}

func (f *watchFlags) toOptions(env *environment, args []string) (*watchOptions, error) {
	if f.output != "" && f.output != "json" {
		return nil, usagef("unknown output format %q: watch has only json", f.output)
	}
	s, err := f.scope.toScope(env, args)
	return &watchOptions{scope: s, json: f.output == "json", renewals: f.renewals}, err
}

func (o *watchOptions) run(ctx context.Context) error {
	options, err := o.follow(ctx)
	if err != nil {
		return err
	}
	log := &render.ChangeLog{
		Out: o.env.Out, Palette: o.env.palette(o.env.Out),
		Namespaces: slices.ContainsFunc(options.Questions, func(q survey.Question) bool { return q.Namespace == "" || q.Namespace != o.question.Namespace }),
	}
	write := log.Write
	if o.json {
		write = func(c report.Change) error { return render.JSONLine(o.env.Out, c) }
	}

	// The first lines are held back until all are there, so that they line up.
	var initial []report.Change
	started := false
	options.Renewals = o.renewals
	options.OnChange = func(c report.Change) error {
		if started {
			return write(c)
		}
		initial = append(initial, c)
		return nil
	}
	options.OnStart = func() error {
		if started = true; len(initial) == 0 {
			o.sayEmpty()
		}
		log.Fit(initial...)
		for _, c := range initial {
			if err := write(c); err != nil {
				return err
			}
		}
		initial = nil
		return nil
	}

	err = monitor.New(o.client, options).Run(ctx)
	if ctx.Err() != nil {
		return nil // An interrupt is how a watch ends.
	}
	return err
}

// follow returns the options with which a monitor follows the scope. Names are
// looked up once, at the start.
func (s *scope) follow(ctx context.Context) (monitor.Options, error) {
	options := monitor.Options{Questions: []survey.Question{s.question}}
	options.Keep = s.selects
	var told []snapshot.Gap
	if len(s.question.Refs) > 0 {
		answer, err := s.readAll(ctx, survey.Names)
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
