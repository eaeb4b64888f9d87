package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/leaderlog"
)

type logsOptions struct {
	*scope
	printer          leaderlog.Printer
	follow, previous bool
}

func newLogsCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &logsOptions{}
	cmd := &cobra.Command{
		Use:   "logs NAME",
		Short: "Print the log of the leader, or of the last leader before it",
		Long: `Print the leader's log, from the container that elects. With -f, it follows the log,
and moves to each new leader. With --previous, it prints the log of the last leader
before this one, whichever pod that was.

Standard error says whose log it is. Control characters are spelled out.

` + nameHelp,
		Example: examples(`
			# Follow the leader's log through failovers
			kubectl leader logs deploy/cart -n shop -f

			# See how the last leader ended
			kubectl leader logs kube-scheduler -A --previous --tail 30`),
		Args:              arguments(cobra.ExactArgs(1)),
		ValidArgsFunction: firstOnly(completer{env}.names),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case o.follow && o.previous:
				return usagef("give either --follow or --previous")
			case o.printer.Tail < -1:
				return usagef("--tail must be -1, for all lines, or more")
			case o.printer.Since < 0:
				return usagef("--since must not be negative")
			}
			if o.scope, err = scope.toScope(env, args); err != nil {
				return err
			}
			if o.follow {
				return unlessInterrupted(cmd.Context(), o.run(cmd.Context()))
			}
			return o.run(cmd.Context())
		},
	}
	scope.addAnyNamespace(cmd.Flags())
	cmd.Flags().StringVarP(&o.printer.Container, "container", "c", "", "Print the log of this container, and not of the one that elects")
	cmd.Flags().BoolVarP(&o.follow, "follow", "f", false, "Follow the log, and move to each new leader")
	cmd.Flags().BoolVarP(&o.previous, "previous", "p", false, "Print the log of the last leader before this one")
	cmd.Flags().Int64Var(&o.printer.Tail, "tail", -1, "Print only this many of the last lines; -1 for all")
	cmd.Flags().DurationVar(&o.printer.Since, "since", 0, "Print only the lines that are newer than this, such as 5m")
	cmd.Flags().BoolVar(&o.printer.Timestamps, "timestamps", false, "Begin each line with its time")
	return cmd
}

func (o *logsOptions) run(ctx context.Context) error {
	depth := election.DepthDetails
	if o.previous {
		depth = election.DepthLogs
	}
	answer, err := o.readElections(ctx, depth)
	if err != nil {
		return err
	}
	e, err := answer.Single()
	if err != nil {
		return err
	}
	o.printer.Client, o.printer.Out, o.printer.ErrOut, o.printer.Warn = o.client, o.env.Out, o.env.ErrOut, o.env.warn
	_, err = o.leaderOf(e)
	switch {
	case o.previous:
		return o.printer.Former(ctx, history.NewPast(answer).Story(e))
	case o.follow && (err == nil || e.Leader() == nil): // A leader may come, but a pod for this one will not.
		return o.printer.Follow(ctx, e, o.warnOfSight)
	case o.follow:
		return err
	case err != nil:
		return fmt.Errorf("%w; for the log of the last leader, give --previous", err)
	}
	return o.printer.Leader(ctx, e)
}
