package main

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// withClientGo writes no Events, like client-go's own example.
func withClientGo(ctx context.Context, config *rest.Config, o options, w *worker) error {
	identity := o.pod
	if !o.plainIdentity {
		identity += "_" + string(uuid.NewUUID())
	}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, o.namespace, o.lock,
		resourcelock.ResourceLockConfig{Identity: identity}, config, o.deadline)
	if err != nil {
		return err
	}
	leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
		Lock: lock, LeaseDuration: o.duration, RenewDeadline: o.deadline, RetryPeriod: o.retry, ReleaseOnCancel: o.release,
		Callbacks: leaderelection.LeaderCallbacks{
			OnStartedLeading: func(term context.Context) { _ = w.lead(term) },
			OnStoppedLeading: func() {},
		},
	})
	if ctx.Err() != nil {
		return nil
	}
	if o.stay {
		w.overtime.Store(true)
		<-ctx.Done()
		return nil
	}
	return errors.New("leader election lost")
}

func withControllerRuntime(ctx context.Context, config *rest.Config, o options, w *worker) error {
	ctrl.SetLogger(klog.Background())
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Metrics:        metricsserver.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: o.lock, LeaderElectionReleaseOnCancel: o.release,
		LeaseDuration: &o.duration, RenewDeadline: &o.deadline, RetryPeriod: &o.retry,
	})
	if err != nil {
		return err
	}
	if err := mgr.Add(manager.RunnableFunc(w.lead)); err != nil {
		return err
	}
	return mgr.Start(ctx)
}

func withElect(ctx context.Context, config *rest.Config, o options, w *worker) error {
	elector, err := elect.New(config, elect.Options{Name: o.lock, LeaseDuration: o.duration, RenewDeadline: o.deadline, RetryPeriod: o.retry})
	if err != nil {
		return err
	}
	return elector.Run(ctx, w.lead)
}
