package cli

import (
	"context"
	"net"

	"github.com/spf13/cobra"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/exporter"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

type exporterOptions struct {
	*scope
	listen string
}

func newExporterCommand(env *environment) *cobra.Command {
	scope, o := newScopeFlags(), &exporterOptions{}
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
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if _, port, err := net.SplitHostPort(o.listen); err != nil || port == "" {
				return usagef("--listen %q: give HOST:PORT, such as 127.0.0.1:9877", o.listen)
			}
			if o.scope, err = scope.toScope(env, args); err != nil {
				return err
			}
			return untilInterrupted(cmd.Context(), o.run)
		},
	}
	scope.addAllNamespaces(cmd.Flags())
	scope.addSelector(cmd.Flags())
	cmd.Flags().StringVar(&o.listen, "listen", "127.0.0.1:9877", "Address to serve on, as HOST:PORT; no host means every interface, and port 0 a free one")
	return cmd
}

func (o *exporterOptions) run(ctx context.Context) error {
	options, err := o.follow(ctx)
	if err != nil {
		return err
	}
	listener, err := exporter.Listen(ctx, o.listen)
	if err != nil {
		return err
	}
	render.Line(o.env.ErrOut, "Serving metrics on http://%s/metrics", listener.Addr())

	log := &render.ChangeLog{Palette: o.env.palette(o.env.ErrOut)}
	options.OnChange = func(c history.Change) error {
		if c.Type.AboutSight() {
			_ = log.Write(o.env.ErrOut, c) // The metrics matter more than the log.
		}
		return nil
	}
	return exporter.Run(ctx, o.client, options, listener)
}
