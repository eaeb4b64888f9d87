package elect_test

import (
	"context"
	"errors"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// startManager runs a manager, once setUp has added to it, until the test ends.
func (e *election) startManager(restConfig *rest.Config, options manager.Options, setUp func(manager.Manager)) {
	options.Metrics = metricsserver.Options{BindAddress: "0"}
	options.Cache = cache.Options{DefaultNamespaces: map[string]cache.Config{e.Namespace: {}}}
	options.Controller = config.Controller{SkipNameValidation: ptr.To(true)}
	mgr, err := manager.New(restConfig, options)
	check(e.t, err)
	setUp(mgr)
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(e.t.Context()) }()
	e.t.Cleanup(func() { check(e.t, receive(e.t, "the manager to stop", stopped)) })
}

func TestAWarmFollowerMakesItsRefusedWriteAfterPromotion(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	options := longTimings()
	options.Namespace, options.Pod = e.Namespace, "b"
	elector, err := elect.New(e.Config, options)
	check(t, err)

	writes := make(chan error, 16)
	e.startManager(elector.Gate(e.Config), manager.Options{}, func(mgr manager.Manager) {
		check(t, mgr.Add(elector))
		check(t, mgr.AddHealthzCheck("leader", elector.Check))
		everything := elect.Requeue[reconcile.Request]{Elector: elector, List: func(ctx context.Context) (keys []reconcile.Request, err error) {
			var list corev1.ConfigMapList
			err = mgr.GetClient().List(ctx, &list)
			for _, item := range list.Items {
				keys = append(keys, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&item)})
			}
			return keys, err
		}}
		check(t, builder.ControllerManagedBy(mgr).For(&corev1.ConfigMap{}).WatchesRawSource(everything).Complete(
			reconcile.Func(func(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
				// No retry is asked for, so only the promotion can bring a second call.
				writes <- mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}})
				return reconcile.Result{}, nil
			})))
	})

	check(t, errorOf(e.Client.CoreV1().ConfigMaps(e.Namespace).Create(t.Context(), configMap("x"), metav1.CreateOptions{})))
	if err := receive(t, "the follower's write", writes); !errors.Is(err, elect.ErrNotLeader) {
		t.Fatalf("the follower's write: %v", err)
	}
	a.stop(t)
	check(t, receive(t, "the leader's write", writes))
	check(t, errorOf(e.Client.CoreV1().Secrets(e.Namespace).Get(t.Context(), "x", metav1.GetOptions{})))
}

func TestAManagerElectsThroughTheDualLock(t *testing.T) {
	e := newElection(t)
	resource, err := elect.NewResourceLock(e.Config, elect.Options{Name: lockName, Namespace: e.Namespace, Lock: elect.ConfigMapAndLease})
	check(t, err)
	var elected <-chan struct{}
	e.startManager(e.Config, manager.Options{LeaderElection: true, LeaderElectionResourceLockInterface: resource},
		func(mgr manager.Manager) { elected = mgr.Elected() })
	receive(t, "the election", elected)
	if e.lease().Holder != resource.Identity() || e.configMapHolder() != resource.Identity() {
		t.Errorf("Lease %q, ConfigMap %q", e.lease().Holder, e.configMapHolder())
	}
}
