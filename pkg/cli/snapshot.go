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

func newSnapshotCommand(env *environment) *cobra.Command {
	flags, format := newScopeFlags(), "yaml"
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
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := flags.toScope(env, args)
			if err != nil {
				return err
			}
			return runSnapshot(cmd.Context(), s, args, format)
		},
	}
	flags.addAllNamespaces(cmd.Flags())
	flags.addChunkSize(cmd.Flags())
	formats := newChoice(&format, "yaml", "json")
	formats.advice = "; to save it, add > FILE"
	cmd.Flags().VarP(formats, "output", "o", "Output format: yaml or json"+formats.advice)
	return cmd
}

func runSnapshot(ctx context.Context, s *scope, names []string, format string) error {
	s.question.Heartbeats = true
	answer, err := s.read(ctx, election.DepthEverything)
	if err != nil {
		return err
	}
	// That a workload has no lock may be the very thing to put on record.
	answer.Missing = slices.DeleteFunc(answer.Missing, func(err *election.NotFoundError) bool {
		return err.Ref.WorkloadKind != "" && len(answer.Workloads().WorkloadsOf([]election.Ref{err.Ref}, err.Namespace)) > 0
	})
	if err := answer.MissingErr(); err != nil {
		return err
	}
	subject, elections := sets.New[snapshot.LockKey](), 0
	for _, e := range answer.Elections {
		for _, l := range e.Locks {
			subject.Insert(l.Key())
		}
		if e.State != election.Heartbeat {
			elections++
		}
	}
	items, err := dump.Items(answer.Snapshot, subject, names)
	if err != nil {
		return err
	}
	out := output{format: format}
	if format == "yaml" {
		out.printer = &printers.YAMLPrinter{}
	}
	if err := printList(s.env.Out, out, report.NewList(nil, items)); err != nil {
		return err
	}
	if elections == 0 && len(names) == 0 {
		s.sayEmpty()
	} else {
		render.Line(s.env.ErrOut, "Took a snapshot of %s. Read it with: kubectl leader ls -f FILE", render.Count(elections, "election"))
	}
	return nil
}
