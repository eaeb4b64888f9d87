// Command example-operator is a small operator on ctrlelect: only the call of NewManager
// differs from a stock one.
package main

import (
	"context"
	"flag"
	"os"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
)

func main() {
	leaderElect := flag.Bool("leader-elect", false, "elect one of several replicas")
	probeAddr := flag.String("health-probe-bind-address", "127.0.0.1:8081", "where to serve /healthz")
	metricsAddr := flag.String("metrics-bind-address", "0", "where to serve /metrics; 0 for nowhere")
	labelPod := flag.Bool("label-pod", false, "label the leader's pod, for manifests/leader-service.yaml")
	flag.Parse()
	ctrl.SetLogger(klog.Background())

	var extra []ctrlelect.Option
	if *labelPod {
		extra = append(extra, ctrlelect.WithPodLabel())
	}
	mgr, err := ctrlelect.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		HealthProbeBindAddress:  *probeAddr,
		Metrics:                 metricsserver.Options{BindAddress: *metricsAddr},
		LeaderElection:          *leaderElect,
		LeaderElectionID:        "example-operator",
		LeaderElectionNamespace: os.Getenv("POD_NAMESPACE"), // Empty means the service account's.
	}, extra...)
	if err == nil {
		err = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(logTerm))
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		ctrl.Log.Error(err, "Problem running the manager")
		os.Exit(1)
	}
}

// logTerm stands for a reconciler that calls another system. It would send the
// term with each call, so that the system can refuse an earlier leader.
func logTerm(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	term, _ := elect.Term(ctx)
	ctrl.LoggerFrom(ctx).Info("Reconciling", "term", term)
	return ctrl.Result{}, nil
}
