package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/printers"

	utilerrors "k8s.io/apimachinery/pkg/util/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

type pruneOptions struct {
	*scope
	writeFlags
}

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
		RunE: scope.runE(env, o.run),
	}
	scope.addAllNamespaces(cmd.Flags())
	o.addWriteFlags(cmd.Flags())
	return cmd
}

func (o *pruneOptions) run(ctx context.Context, s *scope) error {
	o.scope = s
	removals, err := o.plan(ctx)
	if err != nil {
		return err
	}
	if len(removals) == 0 {
		render.Line(o.env.ErrOut, "No leftover locks found. An abandoned lock is pruned only by name.")
		return nil
	}
	// With nothing to restore, standard output is free for the plan.
	out := o.env.ErrOut
	if o.dryRun != dryRunNone {
		out = o.env.Out
	}
	render.Line(out, "Cluster: %s", o.clusterName())
	planned := make([]plan.Removal, len(removals))
	for i, r := range removals {
		planned[i] = r.Removal
	}
	if err := render.Removals(out, o.env.palette(out), planned); err != nil {
		return err
	}
	if o.dryRun != dryRunNone {
		return o.runDry(ctx, removals)
	}
	if err := o.env.confirm(ctx, o.yes, "Remove "+render.Count(len(removals), "lock")+"?"); err != nil {
		return err
	}
	return o.remove(ctx, removals)
}

func (o *pruneOptions) plan(ctx context.Context) ([]*act.Removal, error) {
	depth := election.DepthNames
	if len(o.question.Refs) > 0 {
		depth = election.DepthDetails
	}
	answer, err := o.readAll(ctx, depth)
	if err != nil {
		return nil, err
	}
	targets, refusals := plan.Prune(answer, o.question)
	if len(refusals) > 0 {
		return nil, utilerrors.NewAggregate(refusals)
	}
	removals := make([]*act.Removal, len(targets))
	for i, target := range targets {
		if removals[i], err = act.Observe(ctx, o.client, target); err != nil {
			return nil, err
		}
	}
	return removals, nil
}

func (o *pruneOptions) runDry(ctx context.Context, removals []*act.Removal) error {
	for _, r := range removals {
		if o.dryRun == dryRunServer {
			if err := r.DryRun(ctx); err != nil {
				return err
			}
		}
		verb := "pruned"
		if r.Finalizers != "" {
			verb = "marked for deletion"
		}
		render.Line(o.env.Out, "%s %s (%s)", r.Lock.Key(), verb, o.dryRunSuffix())
	}
	return nil
}

// remove goes on past a lock that has to stay, and then reports each.
func (o *pruneOptions) remove(ctx context.Context, removals []*act.Removal) error {
	progress := render.NewProgress(o.env.status)
	defer progress.Pause()
	slices.SortStableFunc(removals, func(a, b *act.Removal) int { return a.Due.Compare(b.Due) })
	var failures []error
	for _, r := range removals {
		if wait := time.Until(r.Due); wait > time.Second {
			progress.Step(fmt.Sprintf("Watching %s for %s, to be sure that nobody renews it", r.Lock.Key(), election.Span(wait.Round(time.Second))), wait)
		}
		err := r.Await(ctx)
		if progress.Pause(); err == nil {
			// The backup comes first, so that a lost answer or a closed pipe cannot lose it.
			if err := o.printBackup(r); err != nil {
				return fmt.Errorf("cannot print the backup, so %s was left alone: %w", r.Lock.Key(), err)
			}
			err = r.Remove(ctx)
		}
		switch {
		case err == nil:
			render.Line(o.env.ErrOut, "%s pruned", r.Lock.Key())
		case ctx.Err() != nil:
			return err
		default:
			failures = append(failures, err)
		}
	}
	return utilerrors.NewAggregate(failures)
}

func (o *pruneOptions) printBackup(r *act.Removal) error {
	if !r.AnnotationOnly {
		fmt.Fprintln(o.env.Out, "---")
		return render.YAML(o.env.Out, &printers.YAMLPrinter{}, r.Manifest())
	}
	// The object is still there, and its data is not ours to print.
	args := []string{"annotate", r.Lock.Key().String()}
	for _, a := range r.Annotations() {
		args = append(args, a.Key+"="+a.Value)
	}
	_, err := fmt.Fprintln(o.env.Out, "# To restore:", o.env.kubectl().Line(r.Election.Namespace, args...))
	return err
}
