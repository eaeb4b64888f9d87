package ctrlelect_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// In these scenes an operator that outlives its term goes wrong. A ported one must do as a stock one does.
func TestScenes(t *testing.T) {
	t.Parallel()
	for name, play := range map[string]func(s *scene, b build){
		"work that a successor left halfway is redone": func(s *scene, b build) {
			first := s.start("a", b, nil)
			s.expect("a", "1")
			second := s.start("b", b, func(ctx context.Context) { <-ctx.Done() })
			s.yield(first)
			s.expect("b", "1")
			second.terminate()
			s.expect("a", "1")
		},
		"a leader that was cut off pushes nothing old": func(s *scene, b build) {
			first := s.start("a", b, nil)
			s.expect("a", "1")
			heal := first.cutOff()
			s.set("2")
			second := s.start("b", b, nil)
			s.expect("b", "2")
			heal()
			second.terminate()
			s.expect("a", "2")
		},
		"changes are seen after an outage": func(s *scene, b build) {
			only := s.start("a", b, nil)
			s.expect("a", "1")
			heal := only.cutOff()
			if err := receive(s.t, "the exit", only.exits); err == nil || b != stock && !errors.Is(err, elect.ErrLost) {
				s.t.Errorf("after a lost term, Start returned %v", err)
			}
			heal()
			s.expect("a", "1")
			s.set("2")
			s.expect("a", "2")
		},
		"no memory of an earlier term misleads": func(s *scene, b build) {
			first := s.start("a", b, nil)
			s.expect("a", "1")
			second := s.start("b", b, nil)
			s.yield(first)
			s.expect("b", "1")
			s.set("2")
			s.expect("b", "2")
			second.cutOff()
			s.set("1")
			s.expect("a", "1")
		},
	} {
		for _, b := range []build{stock, ported, portedWarm} {
			t.Run(name+"/"+string(b), func(t *testing.T) { play(newScene(t), b) })
		}
	}
}

func TestStockAndPortedReplicasTakeTurns(t *testing.T) {
	s := newScene(t)
	old := s.start("old", stock, nil)
	s.expect("old", "1")
	next := s.start("new", ported, nil)
	s.awaitStandby(next)
	// With ReleaseOnCancel, the stock leader works on after its lease has run out.
	resume := old.proxy.Silence()
	s.expect("new", "1")
	resume()
	next.terminate()
	s.expect("old", "1")
}

// awaitStandby waits until a ported pod has seen the leader.
func (s *scene) awaitStandby(p *pod) manager.Manager {
	s.t.Helper()
	mgr := receive(s.t, "the manager", p.managers)
	labtest.Eventually(s.t, func(context.Context) error {
		if ctrlelect.ElectorOf(mgr).Leader() == "" {
			return errors.New("it has seen no leader")
		}
		return nil
	})
	return mgr
}

func TestAWarmCacheCatchesUpBeforeTheFirstReconcile(t *testing.T) {
	leadWithAStaleCache(t, time.Second, lab.When(lab.Watches("configmaps"), lab.Status(503, 0)))
}

func TestThrottlingIsWaitedOutForLongerThanTheRenewDeadline(t *testing.T) {
	leadWithAStaleCache(t, 7*time.Second, lab.When(lab.Watches("configmaps"), lab.Status(429, 0)), lab.When(lab.Reads("configmaps"), lab.Status(429, 0)))
}

// leadWithAStaleCache has a standby miss a change by the faults, and lead with them for a time.
func leadWithAStaleCache(t *testing.T, lasts time.Duration, faults ...lab.Fault) {
	s := newScene(t)
	first := s.start("a", ported, nil)
	s.expect("a", "1")
	second := s.start("b", portedWarm, nil)
	mgr := s.awaitStandby(second)
	elector := ctrlelect.ElectorOf(mgr)
	check(t, mgr.GetClient().Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "x"}, &corev1.ConfigMap{}))
	time.Sleep(1500 * time.Millisecond) // After a shorter watch, client-go would list again.

	var heals []func()
	for _, fault := range faults {
		heals = append(heals, second.proxy.Inject(fault))
	}
	second.proxy.CutConnections()
	s.set("2")
	s.expect("a", "2")
	first.terminate()
	labtest.Eventually(t, func(context.Context) error {
		if !elector.Leading() {
			return errors.New("b does not hold the lock")
		}
		return nil
	})
	time.Sleep(lasts) // Its chance to push the old value.
	for _, heal := range heals {
		heal()
	}
	s.expect("b", "2")
}

func TestAKindThatCannotBeListedDoesNotStopTheOtherControllers(t *testing.T) {
	s := newScene(t)
	first := s.start("a", ported, nil)
	s.expect("a", "1")
	second := s.start("b", ported, nil)
	check(t, s.awaitStandby(second).GetClient().List(t.Context(), &corev1.SecretList{}))
	second.proxy.Inject(lab.When(lab.Reads("secrets"), lab.Status(500, 0)))
	first.terminate()
	s.expect("b", "1")
}

func TestAReconcileThatIgnoresAYieldEndsItsProcessWithinTheLease(t *testing.T) {
	s := newScene(t)
	exit := make(chan struct{})
	defer close(exit)
	first := s.start("a", ported, func(context.Context) { <-exit })
	s.expect("a", "1")
	s.start("b", ported, nil)
	s.resign(receive(t, "the manager", first.managers))
	stopped := time.Now()
	receive(t, "the end of the process", first.overruns)
	// Judged by the lock and not by a stopwatch: the leader must not have kept renewing.
	if renewed := s.lease().Spec.RenewTime.Time; renewed.Sub(stopped) > 5*time.Second {
		t.Errorf("the lock was renewed for %s after the yield", renewed.Sub(stopped))
	}
	s.expect("b", "1")
}
