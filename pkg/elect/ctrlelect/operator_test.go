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
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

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

// build is how an operator makes its manager.
type build string

const (
	stock      build = "stock"
	ported     build = "ported"
	portedWarm build = "ported with warm-up"
)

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

func (s *scene) options() ctrl.Options {
	return ctrl.Options{
		LeaderElection: true, LeaderElectionID: "cart", LeaderElectionNamespace: s.Namespace,
		LeaseDuration: ptr.To(8 * time.Second), RenewDeadline: ptr.To(5 * time.Second), RetryPeriod: ptr.To(time.Second),
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{s.Namespace: {}}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	}
}

// pod runs an operator, and starts it afresh whenever its manager returns, as a kubelet does.
type pod struct {
	name  string
	build build
	proxy *lab.Proxy
	// during, if set, is called in the middle of each push.
	during func(ctx context.Context)
	// managers has each manager as it starts, and exits what its Start has returned.
	managers chan manager.Manager
	exits    chan error
	// overruns says that the process would have been ended.
	overruns chan struct{}
	// terminate is a SIGTERM with no restart.
	terminate func()
}

func (s *scene) start(name string, b build, during func(context.Context)) *pod {
	p := &pod{
		name: name, build: b, proxy: s.Proxy(), during: during,
		managers: make(chan manager.Manager, 100), exits: make(chan error, 100), overruns: make(chan struct{}, 100),
	}
	ctx, cancel := context.WithCancel(context.WithoutCancel(s.t.Context()))
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			p.exits <- s.runOperator(ctx, p)
			select {
			case <-ctx.Done():
			case <-time.After(time.Second):
			}
		}
	})
	p.terminate = func() {
		cancel()
		running.Wait()
	}
	s.t.Cleanup(p.terminate)
	return p
}

func (s *scene) newManager(config *rest.Config, p *pod) (manager.Manager, error) {
	options := s.options()
	if p.build == stock {
		options.LeaderElectionReleaseOnCancel = true
		return ctrl.NewManager(config, options)
	}
	options.Controller.EnableWarmup = ptr.To(p.build == portedWarm)
	return ctrlelect.NewManager(config, options, func(o *elect.Options) {
		o.Pod, o.OnOverrun = p.name, func() { p.overruns <- struct{}{} }
	})
}

// runOperator is the same for every build.
func (s *scene) runOperator(ctx context.Context, p *pod) error {
	mgr, err := s.newManager(rest.CopyConfig(p.proxy.Config), p)
	if err != nil {
		return err
	}
	pushed := ""
	err = ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(reconcile.Func(func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		var x corev1.ConfigMap
		if err := mgr.GetClient().Get(ctx, request.NamespacedName, &x); err != nil || x.Name != "x" || x.Data["value"] == pushed {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		pushed = x.Data["value"]
		s.mu.Lock()
		s.pushes = append(s.pushes, push{p.name, pushed})
		s.mu.Unlock()
		if p.during != nil {
			p.during(ctx)
		}
		return ctrl.Result{}, nil
	}))
	if err != nil {
		return err
	}
	err = mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		defer s.terms.Begin(p.name, "")()
		<-ctx.Done()
		return nil
	}))
	if err != nil {
		return err
	}
	p.managers <- mgr
	return mgr.Start(ctx)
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

// resign has a ported leader hand over, as soon as a standby answers.
func (s *scene) resign(mgr manager.Manager) {
	s.t.Helper()
	labtest.Eventually(s.t, func(ctx context.Context) error { return ctrlelect.ElectorOf(mgr).Resign(ctx) })
}

// yield moves the leadership away from a pod, which stays. A stock one has to lose its lock.
func (s *scene) yield(p *pod) {
	s.t.Helper()
	if p.build == stock {
		heal := p.cutOff()
		_ = receive(s.t, "the exit", p.exits)
		s.awaitLeaderOtherThan(p)
		heal()
		return
	}
	s.resign(receive(s.t, "the manager", p.managers))
	check(s.t, receive(s.t, "the exit", p.exits))
}

func (s *scene) awaitLeaderOtherThan(p *pod) {
	s.t.Helper()
	ctx, cancel := context.WithTimeout(s.t.Context(), labtest.Patience)
	defer cancel()
	_, err := s.terms.Wait(ctx, func(term lab.Term) bool { return term.Open() && term.Pod != p.name })
	check(s.t, err)
}

// cutOff fails the pod's requests at once, so that a stock leader stops in time.
func (p *pod) cutOff() (heal func()) {
	heal = p.proxy.Inject(lab.Status(503, 0))
	p.proxy.CutConnections()
	return heal
}
