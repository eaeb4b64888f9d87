package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

func newWaitCommand(env *environment) *cobra.Command {
	flags, waiter, all := newScopeFlags(), &monitor.Waiter{For: monitor.ForLeader}, false
	cmd := &cobra.Command{
		Use:   "wait (NAME... | --all | -l SELECTOR) --for=(leader|change)",
		Short: "Wait until an election has a leader, or a new leader",
		Long: `Wait until all the elections have exactly one leader (--for=leader), or have a
different leader (--for=change), at the same time. A restart of the same pod is
not a change. --for=leader also waits for a lock that does not exist yet. --all
and -l take the elections that exist at the start, but not abandoned locks.

A lock outlives its holder, so --for=leader waits until it sees a renewal. If none
is due within 15s, a holder whose container runs is enough. If the API server is
down, wait keeps trying until --timeout.

` + nameHelp,
		Example: examples(`
			# After a rollout, wait until the controller works again
			kubectl leader wait deploy/cart -n shop --for=leader --timeout=2m

			# After an upgrade, wait until everything has a leader again
			kubectl leader wait --all -A --timeout=5m

			# Wait for a failover
			kubectl leader wait cart -n shop --for=change`),
		ValidArgsFunction: completer{env}.names,
		PreRunE: func(_ *cobra.Command, args []string) error {
			if named := len(args) > 0; named == all && flags.selector == "" || named && all {
				return usagef("give names, --all or --selector")
			}
			return nil
		},
		RunE: flags.runE(env, func(ctx context.Context, s *scope) error { return runWait(ctx, s, waiter) }),
	}
	flags.addAllNamespaces(cmd.Flags())
	flags.addSelector(cmd.Flags())
	cmd.Flags().BoolVar(&all, "all", false, "Wait for every election in the namespace, or with -A in the cluster")
	cmd.Flags().Var(newChoice(&waiter.For, monitor.ForLeader, monitor.ForChange), "for", "What to wait for: leader or change")
	cmd.Flags().DurationVar(&waiter.Timeout, "timeout", 30*time.Second, "How long to wait; 0 checks once, and a negative value waits for a week")
	return cmd
}

func runWait(ctx context.Context, s *scope, w *monitor.Waiter) error {
	if w.Timeout < 0 {
		w.Timeout = 7 * 24 * time.Hour
	}
	w.Client, w.Question, w.Selects, w.Kubectl = s.client, s.question, s.selects, s.env.kubectl()
	w.OnAnswer, w.Warn = s.warnOfLimits, s.env.warn
	w.OnMet = func(g *live.Goal) {
		name := g.Name
		if s.question.Namespace == "" {
			name = g.String()
		}
		render.Line(s.env.Out, "%s condition met: %s leads", name, g.Leader)
	}
	return w.Run(ctx)
}
