// Command stock is an operator with controller-runtime's own election, on the Lease that
// its argument names. It says when it starts to lead, and exits when it stops.
package main

import (
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

func main() {
	ctrl.SetLogger(klog.Background())
	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: os.Args[1], LeaderElectionNamespace: os.Getenv("POD_NAMESPACE"),
		LeaseDuration: ptr.To(8 * time.Second), RenewDeadline: ptr.To(4 * time.Second), RetryPeriod: ptr.To(time.Second),
	})
	if err == nil {
		err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
			fmt.Println("STARTED LEADING")
			<-ctx.Done()
			return nil
		}))
	}
	if err == nil {
		err = mgr.Start(ctrl.SetupSignalHandler())
	}
	if err != nil {
		ctrl.Log.Error(err, "problem running manager")
		os.Exit(1)
	}
}
