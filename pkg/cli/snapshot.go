package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type snapshotFlags struct {
	scope  scopeFlags
	format string
}

func newSnapshotCommand(env *environment) *cobra.Command {
	f := &snapshotFlags{scope: newScopeFlags()}
	cmd := &cobra.Command{
		Use:   "snapshot [NAME...]",
		Short: "Save the state of elections, to be read later with -f",
		Long: `Print all that ls, describe, who and doctor need to answer later, with -f, as they
would now: the locks, their holders' pods, nodes and workloads, the time, and what could
not be read.

It has names, labels, images and pod addresses. It has no Secrets, no environment
variables, no arguments but those about elections, and no annotations or data but
the lock records.

` + nameHelp,
		Example: examples(`
			# Save all elections for an incident ticket
			kubectl leader snapshot -A > elections.yaml

			# Save one controller's
			kubectl leader snapshot deploy/cart -n shop > cart.yaml

			# Read it anywhere, without a cluster
			kubectl leader doctor -f elections.yaml`),
		RunE: func(cmd *cobra.Command, args []string) error {
			o, err := f.toOptions(env, args)
			if err != nil {
				return err
			}
			return o.run(cmd.Context())
		},
	}
	f.scope.addAllNamespaces(cmd.Flags())
	f.scope.addChunkSize(cmd.Flags())
	cmd.Flags().StringVarP(&f.format, "output", "o", "yaml", "Output format: yaml or json")
	return cmd
}

type snapshotOptions struct {
	*scope
	names  []string
	output output
}

func (f *snapshotFlags) toOptions(env *environment, args []string) (o *snapshotOptions, err error) {
	o = &snapshotOptions{names: args, output: output{format: f.format}}
	switch f.format {
	case "yaml":
		o.output.printer = &printers.YAMLPrinter{}
	case "json":
	default:
		return nil, usagef("unknown output format %q: use yaml or json, and > FILE to save it", f.format)
	}
	if o.scope, err = f.scope.toScope(env, args); err != nil {
		return nil, err
	}
	o.question.Heartbeats = true
	return o, nil
}

func (o *snapshotOptions) run(ctx context.Context) error {
	answer, err := o.read(ctx, election.DepthEverything)
	if err != nil {
		return err
	}
	// That a workload has no lock may be the very thing to put on record.
	answer.Missing = slices.DeleteFunc(answer.Missing, func(err *election.NotFoundError) bool {
		return err.Ref.WorkloadKind != "" && len(answer.Workloads().WorkloadsOf([]election.Ref{err.Ref}, err.Namespace)) > 0
	})
	if err := missing(answer); err != nil {
		return err
	}
	subject, elections := dump.Subject{Names: o.names, Locks: sets.New[snapshot.LockKey]()}, 0
	for _, e := range answer.Elections {
		for _, l := range e.Locks {
			subject.Locks.Insert(l.Key())
		}
		if e.State != election.Heartbeat {
			elections++
		}
	}
	items, err := dump.Items(answer.Snapshot, subject)
	if err != nil {
		return err
	}
	if err := printList(o.env.Out, o.output, report.NewList(nil, items)); err != nil {
		return err
	}
	if elections == 0 && len(o.names) == 0 {
		o.sayEmpty()
	} else {
		render.Line(o.env.ErrOut, "Took a snapshot of %s. Read it with: kubectl leader ls -f FILE", render.Count(elections, "election"))
	}
	return nil
}
