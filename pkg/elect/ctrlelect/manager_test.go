package ctrlelect_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (s *scene) lease() *coordinationv1.Lease {
	s.t.Helper()
	lease, err := s.Client.CoordinationV1().Leases(s.Namespace).Get(s.t.Context(), "cart", metav1.GetOptions{})
	check(s.t, err)
	return lease
}

// run starts a manager with runnables.
func (s *scene) run(options ctrl.Options, runnables ...manager.Runnable) (_ manager.Manager, terminate func(), exit <-chan error) {
	s.t.Helper()
	mgr, err := ctrlelect.NewManager(s.Config, options)
	check(s.t, err)
	terminate, exit = s.launch(mgr, runnables...)
	return mgr, terminate, exit
}

func (s *scene) launch(mgr manager.Manager, runnables ...manager.Runnable) (terminate func(), exit <-chan error) {
	s.t.Helper()
	for _, r := range runnables {
		check(s.t, mgr.Add(r))
	}
	ctx, terminate := context.WithCancel(s.t.Context())
	result := make(chan error, 1)
	go func() {
		defer close(result)
		result <- mgr.Start(ctx)
	}()
	s.t.Cleanup(func() { <-result })
	return terminate, result
}

// probe is a runnable that hands out its context, and returns when finish is closed.
type probe struct {
	needsElection bool
	started       chan context.Context
	finish        chan struct{}
}

func newProbe(needsElection bool) probe {
	return probe{needsElection, make(chan context.Context, 1), make(chan struct{})}
}

func (p probe) NeedLeaderElection() bool { return p.needsElection }

func (p probe) Start(ctx context.Context) error {
	p.started <- ctx
	<-p.finish
	return nil
}

func (s *scene) write(ctx context.Context, mgr manager.Manager) error {
	return mgr.GetClient().Create(ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, GenerateName: "s"}})
}

func TestOnlyWhatNeedsTheElectionWaitsForIt(t *testing.T) {
	s := newScene(t)
	options := s.options()
	options.LeaderElectionLabels = map[string]string{"app": "cart"}
	draining := newProbe(true)
	leader, terminate, exit := s.run(options, draining)
	firstTerm := receive(t, "the leader's runnable", draining.started)
	if labels := s.lease().Labels; labels["app"] != "cart" {
		t.Errorf("the Lease has the labels %v", labels)
	}

	everywhere, elected, late := newProbe(false), newProbe(true), newProbe(true)
	defer close(everywhere.finish)
	defer close(elected.finish)
	defer close(late.finish)
	standby, _, _ := s.run(options, everywhere, elected)
	receive(t, "the standby's runnable", everywhere.started)
	check(t, s.write(t.Context(), standby))

	terminate()
	receive(t, "the end of the leader's context", firstTerm.Done())
	check(t, s.write(context.WithoutCancel(firstTerm), leader))
	select {
	case <-standby.Elected():
		t.Fatal("the standby was elected while the leader's runnable ran")
	case <-elected.started:
		t.Fatal("the standby's runnable began while the leader's ran")
	case <-time.After(time.Second):
	}
	close(draining.finish)
	check(t, receive(t, "the exit", exit))

	receive(t, "the election", standby.Elected())
	check(t, standby.Add(late))
	first, _ := elect.Term(firstTerm)
	for _, p := range []probe{elected, late} {
		if second, _ := elect.Term(receive(t, "the new leader's runnable", p.started)); first == 0 || second <= first {
			t.Errorf("term %d follows term %d", second, first)
		}
	}
}

// It may have waited for Elected.
func TestAHandoverWaitsForARunnableThatNeedsNoElection(t *testing.T) {
	s := newScene(t)
	everywhere := newProbe(false)
	mgr, _, exit := s.run(s.options(), everywhere)
	receive(t, "the election", mgr.Elected())
	own := receive(t, "the runnable", everywhere.started)
	successor, _, _ := s.run(s.options())
	s.resign(mgr)
	receive(t, "the end of its context", own.Done())
	check(t, s.write(t.Context(), mgr))
	select {
	case <-successor.Elected():
		t.Error("the successor was elected while the runnable ran")
	case <-time.After(time.Second):
	}

	close(everywhere.finish)
	receive(t, "the successor", successor.Elected())
	check(t, receive(t, "the exit", exit))
	if err := s.write(t.Context(), mgr); !errors.Is(err, elect.ErrNotLeader) {
		t.Errorf("a stray write after the term: %v", err)
	}
}

func TestWithoutACallOfElectedAHandoverWaitsOnlyForTheLeadersWork(t *testing.T) {
	s := newScene(t)
	slow, work := newProbe(false), newProbe(true)
	mgr, _, exit := s.run(s.options(), slow, work)
	context.AfterFunc(receive(t, "the leader's runnable", work.started), func() { close(work.finish) })
	successor, _, _ := s.run(s.options())
	s.resign(mgr)
	receive(t, "the successor", successor.Elected())
	if mgr.Elected() != nil {
		t.Error("a first call of Elected after the handover says that this replica leads")
	}
	close(slow.finish)
	check(t, receive(t, "the exit", exit))
}

func TestTheLockIsLeftToExpireBesideWorkThatMayLead(t *testing.T) {
	t.Parallel()
	leavesAGoroutine := manager.RunnableFunc(func(context.Context) error { return nil })
	for why, c := range map[string]struct {
		grace          time.Duration
		stuck, release bool
	}{
		"by default":                      {grace: time.Minute},
		"without a graceful shutdown":     {stuck: true, release: true},
		"if the manager gives up waiting": {grace: time.Second, stuck: true, release: true},
	} {
		for how, asks := range map[string]bool{"Elected": true, "an early return": false} {
			t.Run(how+" "+why, func(t *testing.T) {
				s := newScene(t)
				options, other := s.options(), newProbe(false)
				options.GracefulShutdownTimeout, options.LeaderElectionReleaseOnCancel = &c.grace, c.release
				if c.stuck {
					defer close(other.finish)
				} else {
					close(other.finish)
				}
				mgr, terminate, exit := s.run(options, other)
				if asks {
					receive(t, "the election", mgr.Elected())
				} else {
					check(t, mgr.Add(leavesAGoroutine))
					s.awaitRenewal()
				}
				terminate()
				if err := receive(t, "the exit", exit); err != nil && !c.stuck {
					t.Errorf("Start returned %v", err)
				}
				time.Sleep(time.Second) // Its chance to release, since this process does not exit.
				if ptr.Deref(s.lease().Spec.HolderIdentity, "") == "" {
					t.Error("the lock was released")
				}
			})
		}
	}
}

// awaitRenewal waits until a holder has renewed the lock at least a second from now.
func (s *scene) awaitRenewal() {
	s.t.Helper()
	after := time.Now().Add(time.Second)
	labtest.Eventually(s.t, func(ctx context.Context) error {
		lease, err := s.Client.CoordinationV1().Leases(s.Namespace).Get(ctx, "cart", metav1.GetOptions{})
		if err == nil && (lease.Spec.RenewTime.Time.Before(after) || !lease.Spec.AcquireTime.Before(lease.Spec.RenewTime)) {
			err = fmt.Errorf("the lock has not been renewed: %v", &lease.Spec)
		}
		return err
	})
}

func TestTheLockIsReleasedIfElectedNeverClosed(t *testing.T) {
	s := newScene(t)
	options := s.options()
	options.LeaderElectionReleaseOnCancel, options.Controller.CacheSyncTimeout = false, time.Second
	_, terminate, _ := s.run(options)
	s.awaitRenewal()

	proxy := s.Proxy()
	mgr, err := ctrlelect.NewManager(proxy.Config, options)
	check(t, err)
	elected := mgr.Elected()
	_, err = mgr.GetCache().GetInformer(t.Context(), &corev1.ConfigMap{})
	check(t, err)
	_, exit := s.launch(mgr)
	s.awaitStandby(mgr)
	proxy.Inject(lab.When(lab.Reads("configmaps"), lab.Hang()))
	terminate()

	if err := receive(t, "the exit", exit); err == nil || ptr.Deref(s.lease().Spec.HolderIdentity, "") != "" {
		t.Errorf("Start returned %v, and left %v", err, s.lease().Spec)
	}
	select {
	case <-elected:
		t.Error("it was elected with a cache that could not be checked")
	default:
	}
}

func TestAfterACallOfElectedTheExitDoesNotWaitForEvents(t *testing.T) {
	s := newScene(t)
	mgr, err := ctrlelect.NewManager(s.Proxy(lab.When(lab.Writes("events"), lab.Hang())).Config, s.options())
	check(t, err)
	_, exit := s.launch(mgr)
	receive(t, "the election", mgr.Elected())
	successor, _, _ := s.run(s.options())
	s.resign(mgr)
	check(t, receive(t, "the exit", exit))
	receive(t, "the successor", successor.Elected())
}

func TestAFailureIsReturnedAlthoughAnotherRunnableWillNotStop(t *testing.T) {
	for _, grace := range []time.Duration{0, time.Second} {
		t.Run(grace.String(), func(t *testing.T) {
			s := newScene(t)
			options, stuck, broken := s.options(), newProbe(true), errors.New("broken")
			defer close(stuck.finish)
			options.GracefulShutdownTimeout = &grace
			_, _, exit := s.run(options, stuck, manager.RunnableFunc(func(context.Context) error { return broken }))
			if err := receive(t, "the exit", exit); !errors.Is(err, broken) || ptr.Deref(s.lease().Spec.HolderIdentity, "") == "" {
				t.Errorf("Start returned %v, and left %v", err, s.lease().Spec)
			}
		})
	}
}

func TestAYieldHandsOverWithoutAGracefulShutdownToo(t *testing.T) {
	s := newScene(t)
	options := s.options()
	options.GracefulShutdownTimeout = ptr.To[time.Duration](0)
	work := newProbe(true)
	mgr, _, exit := s.run(options, manager.RunnableFunc(func(ctx context.Context) error { work.started <- ctx; <-ctx.Done(); return nil }))
	receive(t, "the leader's runnable", work.started)
	s.run(options)
	s.resign(mgr)
	check(t, receive(t, "the exit", exit))
	if holder := ptr.Deref(s.lease().Spec.HolderIdentity, ""); holder == ctrlelect.ElectorOf(mgr).Identity() {
		t.Error("Start returned before the lock was passed on")
	}
}

func TestAStaleLabelGoesBeforeAnythingIsServed(t *testing.T) {
	s := newScene(t)
	pods := s.Client.CoreV1().Pods(s.Namespace)
	_, err := pods.Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "a", Labels: map[string]string{lock.LeaderLabel("cart"): "true"}},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "cart"}}},
	}, metav1.CreateOptions{})
	check(t, err)
	// Its cache never fills, so it never campaigns.
	config := s.Proxy(lab.When(lab.Reads("configmaps"), lab.Hang()), lab.When(lab.Watches("configmaps"), lab.Hang())).Config
	mgr, err := ctrlelect.NewManager(config, s.options(), ctrlelect.WithPodLabel(), func(o *elect.Options) { o.Pod = "a" })
	check(t, err)
	_, err = mgr.GetCache().GetInformer(t.Context(), &corev1.ConfigMap{})
	check(t, err)
	go func() { _ = mgr.Start(t.Context()) }()
	labtest.Eventually(t, func(ctx context.Context) error {
		pod, err := pods.Get(ctx, "a", metav1.GetOptions{})
		if err == nil && len(pod.Labels) > 0 {
			err = errors.New("the label is still there")
		}
		return err
	})
}

func TestTheLockIsNotLookedForWhereAStockManagerWouldNot(t *testing.T) {
	t.Setenv("POD_NAMESPACE", "default")
	options := ctrl.Options{LeaderElection: true, LeaderElectionID: "cart", Metrics: metricsserver.Options{BindAddress: "0"}}
	_, stockErr := ctrl.NewManager(&rest.Config{Host: "https://cluster.invalid"}, options)
	_, err := ctrlelect.NewManager(&rest.Config{Host: "https://cluster.invalid"}, options)
	if (err == nil) != (stockErr == nil) {
		t.Errorf("got %v, and from a stock manager %v", err, stockErr)
	}
}

func TestARunnableThatFailsStopsTheManagerAndFreesTheLock(t *testing.T) {
	s := newScene(t)
	broken := errors.New("broken")
	_, _, exit := s.run(s.options(), manager.RunnableFunc(func(context.Context) error { return broken }))
	if err := receive(t, "the exit", exit); !errors.Is(err, broken) || ptr.Deref(s.lease().Spec.HolderIdentity, "") != "" {
		t.Errorf("Start returned %v, and left %v", err, s.lease().Spec)
	}
}

func TestWithTheElectionOffEverythingRuns(t *testing.T) {
	s := newScene(t)
	options := s.options()
	options.LeaderElection, options.LeaderElectionID, options.LeaderElectionNamespace = false, "", ""
	p := newProbe(true)
	close(p.finish)
	mgr, terminate, exit := s.run(options, p)
	receive(t, "the election", mgr.Elected())
	check(t, s.write(receive(t, "the runnable", p.started), mgr))
	terminate()
	check(t, receive(t, "the exit", exit))
}

func TestWrongWiringIsAnError(t *testing.T) {
	s := newScene(t)
	for want, change := range map[string]func(*ctrl.Options){
		"LeaderElectionID is empty":           func(o *ctrl.Options) { o.LeaderElectionID = "" },
		"LeaderElectionResourceLockInterface": func(o *ctrl.Options) { o.LeaderElectionResourceLockInterface = &resourcelock.LeaseLock{} },
		"RenewDeadline is":                    func(o *ctrl.Options) { o.RenewDeadline = o.LeaseDuration },
	} {
		options := s.options()
		change(&options)
		if _, err := ctrlelect.NewManager(s.Config, options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}

	mgr, err := ctrlelect.NewManager(s.Config, s.options(), ctrlelect.WithIdentityFile(t.TempDir()+"/no/folder"))
	check(t, err)
	second, err := elect.New(s.Config, elect.Options{Name: "cart", Namespace: s.Namespace})
	check(t, err)
	if err := mgr.Add(second); err == nil {
		t.Error("a second elector was accepted")
	}
	if _, err := ctrlelect.NewManager(second.Gate(s.Config), s.options()); err == nil {
		t.Error("a config with another elector's gate was accepted")
	}
	if err := mgr.Start(t.Context()); err == nil || !strings.Contains(err.Error(), "IdentityFile") {
		t.Errorf("with a wrong path, Start returned %v", err)
	}
}
