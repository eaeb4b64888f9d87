package exporter

import (
	"context"
	"net"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// Releases has the metrics of auto-release. It is safe for concurrent use.
type Releases struct {
	// Up is set while the watches are open.
	Up        atomic.Bool
	decisions *prometheus.CounterVec
}

// NewReleases is down until Up is set.
func NewReleases() *Releases {
	return &Releases{decisions: prometheus.NewCounterVec(prometheus.CounterOpts{
		Name: "kubectl_leader_auto_release_decisions_total",
		Help: "Holders that seemed to have ended, by what was done about their lock: released, dry-run, left or failed.",
	}, []string{"namespace", "lease", "result"})}
}

// Count counts a decision.
func (r *Releases) Count(d plan.Decision) {
	r.decisions.WithLabelValues(d.Election.Namespace, d.Election.Name, string(d.Step)).Inc()
}

// Serve serves /metrics and /healthz for as long as run runs.
func (r *Releases) Serve(ctx context.Context, listener net.Listener, run func(context.Context) error) error {
	up := prometheus.NewGaugeFunc(prometheus.GaugeOpts{
		Name: "kubectl_leader_auto_release_up",
		Help: "Whether auto-release follows Leases and pods. While it is 0, locks expire as they do without it.",
	}, func() float64 { return one(r.Up.Load()) })
	return serve(ctx, listener, handler("auto-release", r.Up.Load, up, r.decisions), run)
}
