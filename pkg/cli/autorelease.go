package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/act"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/exporter"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

type autoReleaseOptions struct {
	writeFlags
	listen string
}

const autoReleaseAddress = "127.0.0.1:9878"

func newAutoReleaseCommand(env *environment) *cobra.Command {
	flags, o := newScopeFlags(), &autoReleaseOptions{}
	cmd := &cobra.Command{
		Use:   "auto-release [NAME...]",
		Short: "Keep running, and release each lock whose holder has ended",
		Long: `Release a Lease as soon as the kubelet reports that its holder's process has
ended, so that a standby need not wait for it to expire. It runs until interrupted,
prints a line and records an Event for each release, and serves /metrics and /healthz.

Without that proof it does nothing: a lost node or a pod that was deleted by force
costs a lease duration, as before. Several copies may run at once. To keep it away,
annotate a Lease or its holder's pod with ` + plan.OptOutKey + `=false.

` + nameHelp,
		Example: examples(`
			# Shorten every failover during an upgrade
			kubectl leader auto-release -A

			# See what it would release
			kubectl leader auto-release -n shop --dry-run`),
		ValidArgsFunction: completer{env}.names,
		RunE: flags.runE(env, func(ctx context.Context, s *scope) error {
			return unlessInterrupted(ctx, o.run(ctx, s))
		}),
	}
	flags.addAllNamespaces(cmd.Flags())
	flags.addSelector(cmd.Flags())
	o.addDryRun(cmd.Flags())
	cmd.Flags().StringVar(&o.listen, "listen", autoReleaseAddress, "Address to serve on, as HOST:PORT; no host means every interface, and port 0 a free one")
	return cmd
}

func (o *autoReleaseOptions) run(ctx context.Context, s *scope) error {
	var named []*election.Election
	if len(s.question.Refs) > 0 {
		answer, err := s.readAll(ctx, election.DepthNames)
		if err != nil {
			return err
		}
		if named, err = answer.Elections, plan.OnlyLeases(answer.Elections); err != nil {
			return err
		}
	}
	listener, err := exporter.Listen(ctx, o.listen)
	if err != nil && o.listen == autoReleaseAddress { // Another copy may have it.
		listener, err = exporter.Listen(ctx, "127.0.0.1:0")
	}
	if err != nil {
		return err
	}
	metrics := exporter.NewReleases()
	releaser := &act.AutoReleaser{
		Client: s.client, Namespace: s.question.Namespace, DryRun: o.dryRun != dryRunNone, OnServer: o.dryRun == dryRunServer,
		Keep: func(l lock.Lock) bool {
			isNamed := slices.ContainsFunc(named, func(e *election.Election) bool { return e.Key == election.KeyOf(l) })
			return isNamed || len(named) == 0 && s.selector.Matches(labels.Set(l.Object.GetLabels()))
		},
		OnDecision: func(d plan.Decision) {
			metrics.Count(d)
			render.Decision(s.env.Out, s.env.palette(s.env.Out), d, o.dryRunSuffix())
		},
		OnWatch: func(lost error) {
			metrics.Up.Store(lost == nil)
			if lost != nil {
				s.env.warn("nothing is released until the watches are back: %v", lost)
			} else {
				render.Line(s.env.ErrOut, "Watching for holders that end (%s); metrics are on http://%s/metrics", s.clusterName(), listener.Addr())
			}
		},
	}
	return metrics.Serve(ctx, listener, releaser.Run)
}
