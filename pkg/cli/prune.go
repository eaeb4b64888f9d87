package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

type pruneOptions struct{ writeFlags }

func newPruneCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &pruneOptions{}
	cmd := &cobra.Command{
		Use:   "prune [NAME...]",
		Short: "Remove locks that nobody uses any more",
		Long: `Remove the ConfigMap and Endpoints locks that a migration to Leases has left
behind or, given names, those elections' expired and released locks.

It prints a plan and asks first, and then removes only what has stayed unchanged
for a whole lease duration. From an object that also holds data or addresses, it
removes only the lock's annotation.

What was removed is printed as YAML that kubectl create restores.

` + nameHelp,
		Example: examples(`
			# See which leftovers there are
			kubectl leader prune -A --dry-run

			# Remove them, and keep a backup
			kubectl leader prune -A > pruned.yaml

			# Remove the lock of an operator that was uninstalled
			kubectl leader prune old-operator-lock -n shop`),
		ValidArgsFunction: completer{env}.names,
		RunE:              scope.runE(env, o.run),
	}
	scope.addAllNamespaces(cmd.Flags())
	o.addWriteFlags(cmd.Flags())
	return cmd
}

func (o *pruneOptions) run(ctx context.Context, s *scope) error {
	answer, err := s.readAll(ctx, plan.PruneDepth(s.question))
	if err != nil {
		return err
	}
	pruner, err := act.NewPruner(ctx, s.client, answer)
	if err != nil {
		return err
	}
	removals := pruner.Removals()
	if len(removals) == 0 {
		render.Line(s.env.ErrOut, "No leftover locks found. An abandoned lock is pruned only by name.")
		return nil
	}
	out := s.env.ErrOut
	if o.dryRun != dryRunNone { // With nothing to restore, standard output is free for the plan.
		out = s.env.Out
	}
	if err := render.Removals(out, s.env.palette(out), s.clusterName(), removals); err != nil {
		return err
	}
	if o.dryRun != dryRunNone {
		return pruner.DryRun(ctx, o.dryRun == dryRunServer, func(r plan.Removal) { render.WouldPrune(out, r, o.dryRunSuffix()) })
	}
	if err := s.env.confirm(ctx, o.yes, "Remove "+render.Count(len(removals), "lock")+"?"); err != nil {
		return err
	}
	defer s.env.status.Set("")
	return pruner.Run(ctx, s.env.status.Step, func(r plan.Removal) error {
		s.env.status.Set("")
		return render.Backup(s.env.Out, s.env.kubectl(), r)
	})
}
