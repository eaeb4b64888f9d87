package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

type listFlags struct {
	scope  scopeFlags
	output outputFlags
	all    bool
	states []string
	sortBy string
}

func newListCommand(env *environment) *cobra.Command {
	f := &listFlags{scope: newScopeFlags()}
	cmd := &cobra.Command{
		Use:     "ls [NAME...]",
		Aliases: []string{"list"},
		Short:   "List elections, with their leaders and states",
		Long: `List elections: a row for the Lease, ConfigMap and Endpoints locks of each name.

  Held        one holder, which renewed the lock in time
  Released    the holder released it, and nobody has taken it
  Expired     the holder stopped renewing, and nobody has taken it
  Yielding    the leader is being made to step down
  SplitBrain  two of its locks are being renewed by different holders
  Disputed    two locks name different holders, but only one is known to renew
  Stuck       the lock never expires, and its holder cannot work
  Unknown     the lock cannot be read, or does not show the state
  Heartbeat   not an election; shown only with --all

Ages go by the API server's clock, not this machine's. With -f, they go by --at,
or the time that a snapshot states, or else the newest renewal in each file.

` + nameHelp,
		Example: examples(`
			# List the elections in all namespaces
			kubectl leader ls -A

			# Show only those in trouble
			kubectl leader ls -A --state SplitBrain,Expired,Stuck

			# Add each leader's node, zone and workload
			kubectl leader ls -n kube-system -o wide

			# Find those that change leader most often
			kubectl leader ls -A --sort-by '.locks[0].transitions'

			# Read a dump that is attached to a ticket
			kubectl leader ls -f leases.yaml`),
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
	f.scope.addChunkSize(cmd.Flags())
	f.scope.addFiles(cmd.Flags())
	f.output.addFlags(cmd, "wide", "name")
	cmd.Flags().BoolVar(&f.all, "all", false, "Include heartbeats, and other Leases that are not elections")
	cmd.Flags().StringSliceVar(&f.states, "state", nil, "Keep elections in these states, such as SplitBrain,Expired")
	cmd.Flags().StringVar(&f.sortBy, "sort-by", "", "Sort by a JSONPath into an item of -o json, such as .leader.node")
	return cmd
}

type listOptions struct {
	*scope
	output output
	states []election.State
	sortBy *render.Path
}

func (f *listFlags) toOptions(env *environment, args []string) (o *listOptions, err error) {
	o = &listOptions{}
	if o.output, err = f.output.toOutput(); err != nil {
		return nil, err
	}
	for _, text := range f.states {
		state, err := election.ParseState(text)
		if err != nil {
			return nil, usageError{err}
		}
		o.states = append(o.states, state)
	}
	if f.sortBy != "" {
		path, err := render.ParsePath(f.sortBy)
		if err != nil {
			return nil, usagef("--sort-by: %w", err)
		}
		o.sortBy = &path
	}
	if o.scope, err = f.scope.toScope(env, args); err != nil {
		return nil, err
	}
	o.question.Heartbeats = f.all || slices.Contains(o.states, election.Heartbeat)
	return o, nil
}

func (o *listOptions) run(ctx context.Context) error {
	depth := election.DepthNames
	if o.output.structured() || o.output.format == "wide" || o.sortBy != nil {
		depth = election.DepthDetails
	}
	answer, err := o.read(ctx, depth)
	if err != nil {
		return err
	}
	if err := onlyElections(answer); err != nil && !o.question.Heartbeats {
		return err
	}
	elections := slices.DeleteFunc(slices.Clone(answer.Elections), func(e *election.Election) bool {
		return !o.selects(e) || len(o.states) > 0 && !slices.Contains(o.states, e.State)
	})
	reportOn := func(e *election.Election) report.Election { return report.NewElection(e, answer.PodIndex) }
	if o.sortBy != nil {
		if err := render.SortBy(elections, *o.sortBy, reportOn); err != nil {
			return err
		}
	}

	switch {
	case len(elections) == 0 && len(answer.Missing) > 0:
	case o.output.structured():
		items := make([]report.Election, len(elections))
		for i, e := range elections {
			items[i] = reportOn(e)
		}
		err = printList(o.env.Out, o.output, report.NewList(answer, items))
	case len(answer.Elections) == 0:
		o.sayEmpty()
	case len(elections) == 0:
		render.Line(o.env.ErrOut, "No elections found that match, out of %d.", len(answer.Elections))
	default:
		err = o.printRows(elections)
	}
	if err != nil {
		return err
	}
	return missing(answer)
}

func (o *listOptions) printRows(elections []*election.Election) error {
	if o.output.format == "name" {
		return render.Names(o.env.Out, elections)
	}
	table := render.ElectionTable{
		Palette: o.env.palette(o.env.Out), Wide: o.output.format == "wide", NoHeaders: o.output.noHeaders,
		Namespaces: o.question.Namespace == "" || slices.ContainsFunc(elections, func(e *election.Election) bool { return e.Namespace != o.question.Namespace }),
	}
	if err := table.Write(o.env.Out, elections); err != nil {
		return err
	}
	if i := slices.IndexFunc(elections, (*election.Election).Troubled); i >= 0 && !o.output.noHeaders {
		render.Line(o.env.ErrOut, "Not every election is Held. To learn why: %s", o.doctorCommand(elections[i]))
	}
	// A row has no room for why something is not known.
	for _, e := range elections {
		for _, doubt := range e.Doubts() {
			o.env.warn("%s: %s", e.Key, doubt)
		}
		if note := e.Primary().SteerNote(); note != "" && !o.output.noHeaders {
			render.Line(o.env.ErrOut, "%s: %s", e.Key, note)
		}
	}
	return nil
}

func (o *listOptions) doctorCommand(example *election.Election) string {
	args, namespace := append([]string{"leader", "doctor"}, o.sourceFlags()...), example.Namespace
	if o.question.Namespace == "" {
		if namespace = ""; o.files == nil {
			args = append(args, "-A")
		}
	}
	return o.env.kubectl().Line(namespace, args...)
}
