package cli

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/watchlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type watchOptions struct {
	*fleet
	output, record string
	renewals       bool
}

func newWatchCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &watchOptions{}
	cmd := &cobra.Command{
		Use:   "watch [NAME...]",
		Short: "Follow elections, and print a line for each change",
		Long: `Print the state of each election, and then a line for each election, release,
expiry, yield and split brain, until interrupted. Times are the API server's, in UTC.

If it loses the API server, or is suspended, it prints Blind and keeps trying. Then
it prints Sighted, and what changed in that time. It calls a lock expired only
after reading it.

` + nameHelp,
		Example: examples(`
			# Follow one election
			kubectl leader watch kube-controller-manager -n kube-system

			# Follow all, as one JSON object a line
			kubectl leader watch -A -o json

			# Follow all, and keep a recording for kubectl leader timeline
			kubectl leader watch -A --record incident.jsonl`),
		ValidArgsFunction: completer{env}.names,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if o.record == "-" {
				return usagef("--record needs a file; for JSON on standard output, give -o json")
			}
			if o.fleet, err = scope.toFleet(env, args); err != nil {
				return err
			}
			return unlessInterrupted(cmd.Context(), o.run(cmd.Context()))
		},
	}
	scope.addAllNamespaces(cmd.Flags())
	scope.addSelector(cmd.Flags())
	scope.addContexts(cmd.Flags())
	cmd.Flags().VarP(newChoice(&o.output, "json"), "output", "o", "Output format: json, for one Change a line")
	cmd.Flags().StringVar(&o.record, "record", "", "Also append each Change to this file as JSON, for timeline")
	cmd.Flags().BoolVar(&o.renewals, "renewals", false, "Also print a line for every renewal")
	return cmd
}

func (o *watchOptions) run(ctx context.Context) (err error) {
	watching, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var lines *render.ChangeLog
	if o.output != "json" {
		lines = &render.ChangeLog{Palette: o.env.palette(o.env.Out), Namespaces: o.several}
		for _, m := range o.members {
			lines.ContextWidth = max(lines.ContextWidth, len(m.name))
		}
	}
	out, err := watchlog.Open(o.env.Out, lines, o.record, fail)
	if err != nil {
		return err
	}
	defer func() { err = cmp.Or(out.Close(), err) }()

	err = o.followEach(watching, func(m *member, options *monitor.Options) {
		namespaces := slices.ContainsFunc(options.Questions, func(q election.Question) bool { return q.Namespace == "" || q.Namespace != m.question.Namespace })
		options.Renewals, options.Pods = o.renewals, true
		options.OnStart = func(first []history.Change) error {
			return cmp.Or(m.sayStart(first), out.Start(m.name, namespaces, first))
		}
		options.OnChange = func(c history.Change) error {
			if !m.followed {
				return nil // It was named as a context that cannot be read.
			}
			return out.Write(m.name, c)
		}
	}, func(m *member, err error) {
		unread := history.Change{
			Time: time.Now().UTC().Truncate(time.Millisecond), Type: history.Unreadable, Message: err.Error(),
			NotChecked: []snapshot.Gap{{Scope: snapshot.Scope{Resource: snapshot.Leases}, Reason: cluster.GapReason(err)}},
		}
		if err := out.Write(m.name, unread); err != nil {
			fail(err)
		}
	})
	for _, m := range o.members {
		if m.followed && watching.Err() != nil { // This tells a timeline up to when nothing else happened.
			stopped := history.Change{Time: m.client.Now().Truncate(time.Millisecond), Type: history.Stopped, Message: "the watch was interrupted"}
			err = cmp.Or(out.Write(m.name, stopped), err)
		}
	}
	return err
}
