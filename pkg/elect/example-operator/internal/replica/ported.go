package main

import (
	"context"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
)

// withCtrlelect works in one reconcile, of its own Lease, that lasts as long as the term.
func withCtrlelect(ctx context.Context, server *rest.Config, o options, w *worker) error {
	ctrl.SetLogger(klog.Background())
	mgr, err := ctrlelect.NewManager(server, ctrl.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		Cache:          cache.Options{DefaultNamespaces: map[string]cache.Config{o.namespace: {}}},
		Controller:     config.Controller{EnableWarmup: &o.warmUp},
		LeaderElection: true, LeaderElectionID: o.lock,
		LeaseDuration: &o.duration, RenewDeadline: &o.deadline, RetryPeriod: &o.retry,
	})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(mgr).For(&coordinationv1.Lease{}).Complete(reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
		if ctx.Err() != nil {
			return ctrl.Result{}, nil
		}
		return ctrl.Result{}, w.lead(ctx)
	}))
	if err != nil {
		return err
	}
	return mgr.Start(ctx)
}
