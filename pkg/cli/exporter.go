package cli

import (
	"context"
	"net"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/exporter"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

func newExporterCommand(env *environment) *cobra.Command {
	flags, listen := newScopeFlags(), "127.0.0.1:9877"
	cmd := &cobra.Command{
		Use:   "exporter [NAME...]",
		Short: "Serve the state of elections as Prometheus metrics",
		Long: `Follow elections as watch does, and serve /metrics and /healthz over plain HTTP,
without authentication, until interrupted.

While it cannot read from the API server, kubectl_leader_up is 0, /healthz answers
503, and there are no metrics of elections. It keeps trying.

` + nameHelp,
		Example: examples(`
			# Serve all elections, to this machine alone
			kubectl leader exporter -A

			# In a pod, serve them to the cluster
			kubectl leader exporter -A --listen :9877`),
		ValidArgsFunction: completer{env}.names,
		PreRunE: func(*cobra.Command, []string) error {
			if _, port, err := net.SplitHostPort(listen); err != nil || port == "" {
				return usagef("--listen %q: give HOST:PORT, such as 127.0.0.1:9877", listen)
			}
			return nil
		},
		RunE: flags.runE(env, func(ctx context.Context, s *scope) error {
			return unlessInterrupted(ctx, runExporter(ctx, s, listen))
		}),
	}
	flags.addAllNamespaces(cmd.Flags())
	flags.addSelector(cmd.Flags())
	cmd.Flags().StringVar(&listen, "listen", listen, "Address to serve on, as HOST:PORT; no host means every interface, and port 0 a free one")
	return cmd
}

func runExporter(ctx context.Context, s *scope, listen string) error {
	options, err := s.follow(ctx)
	if err != nil {
		return err
	}
	listener, err := exporter.Listen(ctx, listen)
	if err != nil {
		return err
	}
	render.Line(s.env.ErrOut, "Serving metrics on http://%s/metrics", listener.Addr())

	log := &render.ChangeLog{Palette: s.env.palette(s.env.ErrOut)}
	options.OnChange = func(c history.Change) error {
		if c.Type.AboutSight() {
			_ = log.Write(s.env.ErrOut, c) // The metrics matter more than the log.
		}
		return nil
	}
	return exporter.Run(ctx, s.client, options, listener)
}
