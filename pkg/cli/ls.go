package cli

import (
	"cmp"
	"context"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

type listOptions struct {
	*fleet
	output     output
	area       plan.Area
	all, watch bool
	stateNames []string
	sortPath   string

	// complete parses the last two into these.
	states []election.State
	sortBy *render.Path
}

func newListCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &listOptions{}
	cmd := &cobra.Command{
		Use:     "ls [NAME...]",
		Aliases: []string{"list"},
		Short:   "List elections, with their leaders and states",
		Long: `List elections: a row for the Lease, ConfigMap and Endpoints locks of each name.

  Held        one holder, whose term has not run out; marked if it has ended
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

			# See what leads on a node, before a drain
			kubectl leader ls -A --node node-3

			# List those of all production clusters
			kubectl leader ls -A --contexts 'prod-*'

			# Add each leader's node, zone and workload
			kubectl leader ls -n kube-system -o wide

			# Find those that change leader most often
			kubectl leader ls -A --sort-by '.locks[0].transitions'

			# Read a dump that is attached to a ticket
			kubectl leader ls -f leases.yaml`),
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := o.complete(env, scope, args); err != nil {
				return err
			}
			if o.watch {
				return unlessInterrupted(cmd.Context(), o.runWatch(cmd.Context()))
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAllNamespaces(cmd.Flags())
	scope.addSelector(cmd.Flags())
	scope.addChunkSize(cmd.Flags())
	scope.addFiles(cmd.Flags())
	scope.addContexts(cmd.Flags())
	o.output.addFlags(cmd, "wide", "name")
	cmd.Flags().StringSliceVar(&o.area.Nodes, "node", nil, "Keep elections whose leader is on one of these nodes")
	cmd.Flags().StringSliceVar(&o.area.Zones, "zone", nil, "Keep elections whose leader is in one of these zones")
	cmd.Flags().BoolVarP(&o.watch, "watch", "w", false, "After the list, print a new row when an election changes")
	cmd.Flags().BoolVar(&o.all, "all", false, "Include heartbeats, and other Leases that are not elections")
	cmd.Flags().StringSliceVar(&o.stateNames, "state", nil, "Keep elections in these states, such as SplitBrain,Expired")
	cmd.Flags().StringVar(&o.sortPath, "sort-by", "", "Sort by a JSONPath into an item of -o json, such as .leader.node")
	return cmd
}

func (o *listOptions) complete(env *environment, scope scopeFlags, args []string) (err error) {
	switch {
	case o.watch && len(scope.files.paths) > 0:
		return usagef("--watch needs a cluster: files do not change")
	case o.watch && (o.sortPath != "" || o.all):
		return usagef("--watch cannot be used with --sort-by or --all")
	case slices.Contains(o.area.Nodes, "") || slices.Contains(o.area.Zones, "") || o.area.IsZero() && (o.area.Nodes != nil || o.area.Zones != nil):
		return usagef("--node and --zone need a name")
	}
	if err := o.output.complete(); err != nil {
		return err
	}
	for _, text := range o.stateNames {
		state, err := election.ParseState(text)
		if err != nil {
			return usageError{err}
		}
		o.states = append(o.states, state)
	}
	if o.sortPath != "" {
		if o.sortBy, err = render.ParsePath(o.sortPath); err != nil {
			return usagef("--sort-by: %w", err)
		}
	}
	scope.files.listUnused = o.output.format == "wide"
	scope.heartbeats = o.all || slices.Contains(o.states, election.Heartbeat)
	o.fleet, err = scope.toFleet(env, args)
	return err
}

func (o *listOptions) depth() election.Depth {
	switch {
	case o.output.structured(), o.sortBy != nil:
		return election.DepthDetails
	case o.output.format == "wide", !o.area.IsZero():
		return election.DepthNodes
	}
	return election.DepthNames
}

func (o *listOptions) run(ctx context.Context) error {
	answers, err := readEach(ctx, o.fleet, func(m *member) (*election.Answer, error) {
		answer, err := m.read(ctx, o.depth())
		if err != nil {
			return nil, err
		}
		if err := answer.RefuseHeartbeats(); err != nil && !m.question.Heartbeats {
			return nil, err
		}
		m.addLogged(answer)
		m.missing, m.unknownPlaces = answer.Missing, o.checkArea(ctx, m, answer)
		return answer, nil
	})
	if err != nil {
		return err
	}

	var rows []row
	found := 0
	for i, answer := range answers {
		if answer == nil {
			continue
		}
		found += len(answer.Elections)
		for _, e := range answer.Elections {
			if o.keeps(o.members[i], e) {
				rows = append(rows, row{o.members[i], e, answer.PodIndex})
			}
		}
	}
	if o.sortBy != nil {
		if err := render.SortBy(rows, o.sortBy, row.report); err != nil {
			return err
		}
	}

	failures := cmp.Or(o.failures(), o.unknownPlace())
	listsFailures := o.several && o.output.structured()
	switch {
	case len(rows) == 0 && failures != nil && !listsFailures:
	case o.output.structured():
		list := mergeLists(o.fleet, answers, func(a *election.Answer) report.List[report.Election] { return report.NewList[report.Election](a, nil) })
		list.Items = report.Each(rows, row.report)
		runtime.GC() // The pods are no longer needed, and the text of a long list can have their memory.
		err = printList(o.env.Out, o.output, list)
	case found == 0:
		o.sayEmpty()
	case len(rows) == 0:
		render.Line(o.env.ErrOut, "No elections found that match, out of %d.", found)
	default:
		err = o.printRows(rows)
	}
	return cmp.Or(err, failures)
}
