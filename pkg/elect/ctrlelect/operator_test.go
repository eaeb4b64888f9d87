package ctrlelect_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) {
	klog.SetLogger(klog.Logger{})
	ctrl.SetLogger(klog.Logger{})
	os.Exit(suite.Wrap(m).Run())
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func receive[T any](t *testing.T, what string, c <-chan T) (v T) {
	t.Helper()
	select {
	case v = <-c:
	case <-time.After(labtest.Patience):
		t.Fatalf("timed out waiting for %s", what)
	}
	return v
}

// push is one call of an operator to another system.
type push struct{ pod, value string }

// scene is an operator that pushes the value of the ConfigMap x to another system, and
// remembers what it has pushed. The test fails if two replicas ever work at once.
type scene struct {
	*labtest.Env
	t     *testing.T
	terms lab.Terms

	mu     sync.Mutex
	pushes []push
}

func newScene(t *testing.T) *scene {
	t.Parallel()
	s := &scene{Env: suite.Env(t), t: t}
	t.Cleanup(func() { labtest.NoOverlap(t, &s.terms) })
	x := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "x"}, Data: map[string]string{"value": "1"}}
	_, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Create(t.Context(), x, metav1.CreateOptions{})
	check(t, err)
	return s
}

// options have timings under which nothing expires within a test, however busy the machine
// is. They also let a test call Elected.
func (s *scene) options() ctrl.Options {
	return ctrl.Options{
		LeaderElection: true, LeaderElectionID: "cart", LeaderElectionNamespace: s.Namespace, LeaderElectionReleaseOnCancel: true,
		LeaseDuration: ptr.To(time.Hour), RenewDeadline: ptr.To(30 * time.Minute), RetryPeriod: ptr.To(time.Second),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{s.Namespace: {}}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	}
}

// operator says how a pod differs from a plain one.
type operator struct {
	// warm is for warm-up, and remote to read x as from a further cluster.
	warm, remote bool
	// hasty gives up on a broken cache after five seconds.
	hasty bool
	// during, if set, is called in the middle of each push.
	during func(ctx context.Context)
}

// pod is a running operator.
type pod struct {
	proxy     *lab.Proxy
	manager   manager.Manager
	reader    client.Reader
	terminate func()
}

func (s *scene) start(name string, o operator) *pod {
	s.t.Helper()
	p, options := &pod{proxy: s.Proxy()}, s.options()
	options.Controller.EnableWarmup = &o.warm
	var err error
	p.manager, err = ctrlelect.NewManager(p.proxy.Config, options, func(e *elect.Options) { e.Pod = name })
	check(s.t, err)
	if o.hasty {
		ctrlelect.SetBrokenAfter(p.manager, 5*time.Second)
	}
	var home cluster.Cluster = p.manager
	if o.remote {
		home, err = cluster.New(p.proxy.Config, func(c *cluster.Options) { c.Cache = s.options().Cache }, ctrlelect.WaitForCluster(p.manager))
		check(s.t, err)
		check(s.t, p.manager.Add(home))
	}
	p.reader = home.GetClient()

	changes := source.Kind(home.GetCache(), &corev1.ConfigMap{}, &handler.TypedEnqueueRequestForObject[*corev1.ConfigMap]{})
	check(s.t, ctrl.NewControllerManagedBy(p.manager).Named("cart").WatchesRawSource(changes).Complete(s.pusher(name, p.reader, o.during)))
	p.terminate, _ = s.launch(p.manager, manager.RunnableFunc(func(ctx context.Context) error {
		defer s.terms.Begin(name, "")()
		<-ctx.Done()
		return nil
	}))
	return p
}

func (s *scene) pusher(pod string, reader client.Reader, during func(context.Context)) reconcile.Func {
	pushed := ""
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		var x corev1.ConfigMap
		if err := reader.Get(ctx, request.NamespacedName, &x); err != nil || x.Name != "x" || x.Data["value"] == pushed {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		pushed = x.Data["value"]
		s.mu.Lock()
		s.pushes = append(s.pushes, push{pod, pushed})
		s.mu.Unlock()
		if during != nil {
			during(ctx)
		}
		return ctrl.Result{}, nil
	}
}

func (s *scene) set(value string) {
	s.t.Helper()
	patch := fmt.Appendf(nil, `{"data":{"value":%q}}`, value)
	_, err := s.Client.CoreV1().ConfigMaps(s.Namespace).Patch(s.t.Context(), "x", types.MergePatchType, patch, metav1.PatchOptions{})
	check(s.t, err)
}

// expect waits for the next push.
func (s *scene) expect(pod, value string) {
	s.t.Helper()
	var got push
	labtest.Eventually(s.t, func(context.Context) error {
		s.mu.Lock()
		defer s.mu.Unlock()
		if len(s.pushes) == 0 {
			return fmt.Errorf("%s has not pushed %s; the terms are %v", pod, value, s.terms.All())
		}
		got, s.pushes = s.pushes[0], slices.Clone(s.pushes[1:])
		return nil
	})
	if want := (push{pod, value}); got != want {
		s.t.Fatalf("the next push is %v, want %v", got, want)
	}
}

// resign has a leader hand over, as soon as a standby answers.
func (s *scene) resign(mgr manager.Manager) {
	s.t.Helper()
	labtest.Eventually(s.t, func(ctx context.Context) error { return ctrlelect.ElectorOf(mgr).Resign(ctx) })
}
