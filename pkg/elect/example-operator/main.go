// Command example-operator is kubebuilder's main.go on pkg/elect. It is a module
// of its own, so that importing pkg/elect does not require controller-runtime.
package main

import (
	"context"
	"flag"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

func main() {
	leaderElect := flag.Bool("leader-elect", false, "elect one of several replicas")
	probeAddr := flag.String("health-probe-bind-address", "127.0.0.1:8081", "where to serve /healthz")
	metricsAddr := flag.String("metrics-bind-address", "0", "where to serve /metrics; 0 for nowhere")
	flag.Parse()
	ctrl.SetLogger(klog.Background())

	mgr, err := newManager(ctrl.GetConfigOrDie(),
		ctrl.Options{HealthProbeBindAddress: *probeAddr, Metrics: metricsserver.Options{BindAddress: *metricsAddr}},
		elect.Options{Name: "example-operator", Disabled: !*leaderElect},
		reconcile.Func(logTerm))
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		ctrl.Log.Error(err, "Problem running the manager")
		os.Exit(1)
	}
}

// newManager is the recipe in docs/library.md.
func newManager(config *rest.Config, options ctrl.Options, election elect.Options, reconciler reconcile.Reconciler) (ctrl.Manager, error) {
	elector, err := elect.New(config, election)
	if err != nil {
		return nil, err
	}
	options.LeaderElection = false
	mgr, err := ctrl.NewManager(elector.Gate(config), options)
	if err != nil {
		return nil, err
	}
	if err := mgr.Add(elector); err != nil {
		return nil, err
	}
	if err := mgr.AddHealthzCheck("leader", elector.Check); err != nil {
		return nil, err
	}

	// In the SetupWithManager of every controller:
	leaderOnly := elect.LeaderOnly(elector, reconciler)
	return mgr, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
		WatchesRawSource(leaderOnly).
		Complete(leaderOnly)
}

// logTerm stands for a reconciler that calls another system. It would send the
// term with each call, so that the system can refuse an earlier leader.
func logTerm(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	term, _ := elect.Term(ctx)
	ctrl.LoggerFrom(ctx).Info("Reconciling", "term", term)
	return ctrl.Result{}, nil
}
