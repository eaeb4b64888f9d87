// Package exporter serves what a monitor knows as Prometheus metrics.
package exporter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/monitor"
)

// Listen opens the address of --listen.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve metrics: %w; choose another address with --listen", err)
	}
	return listener, nil
}

// Run follows elections, and serves /metrics and /healthz on listener, until ctx
// ends. It keeps trying while it cannot read the cluster, also at the start. The
// callbacks of options, which must have OnChange, are made as usual.
func Run(ctx context.Context, client *cluster.Client, options monitor.Options, listener net.Listener) error {
	options.Persist = true
	m := monitor.New(client, options)
	return serve(ctx, listener, handler("exporter", func() bool { return m.View().Current }, collector(m.View)), m.Run)
}

// serve serves for as long as run runs.
func serve(ctx context.Context, listener net.Listener, handler http.Handler, run func(context.Context) error) error {
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 10 * time.Second, WriteTimeout: time.Minute, IdleTimeout: 5 * time.Minute}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return errors.Join(run(ctx), server.Close()) })
	group.Go(func() error {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			return fmt.Errorf("cannot go on serving on %s: %w", listener.Addr(), err)
		}
		return nil
	})
	return group.Wait()
}

func handler(command string, up func() bool, own ...prometheus.Collector) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(own...)
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{
		MaxRequestsInFlight: 10,
		// Two names may be equal once escaped. That must not hide all other elections.
		ErrorHandling: promhttp.ContinueOnError,
	}))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if !up() {
			http.Error(w, "cannot read from the API server", http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "kubectl leader %s: see /metrics and /healthz\n", command)
	})
	return mux
}
