package ctrlelect_test

import (
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/elect/ctrlelect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// awaitStandby waits until a manager has seen the leader, and returns it.
func (s *scene) awaitStandby(mgr manager.Manager) manager.Manager {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		if ctrlelect.ElectorOf(mgr).Leader() == "" {
			return errors.New("it has seen no leader")
		}
		return nil
	})
	return mgr
}

func TestAWarmCacheCatchesUpBeforeTheFirstReconcile(t *testing.T) {
	leadWithAStaleCache(t, operator{warm: true}, time.Second, lab.When(lab.Watches("configmaps"), lab.Status(503, 0)))
}

func TestTheCacheOfAFurtherClusterCatchesUpToo(t *testing.T) {
	leadWithAStaleCache(t, operator{warm: true, remote: true}, time.Second, lab.When(lab.Watches("configmaps"), lab.Status(503, 0)))
}

func TestThrottlingIsNotTakenForABrokenCache(t *testing.T) {
	leadWithAStaleCache(t, operator{warm: true, hasty: true}, 7*time.Second,
		lab.When(lab.Watches("configmaps"), lab.Status(429, 0)), lab.When(lab.Reads("configmaps"), lab.Status(429, 0)))
}

// leadWithAStaleCache has a standby miss a change by the faults, and lead with them for a time.
func leadWithAStaleCache(t *testing.T, standby operator, lasts time.Duration, faults ...lab.Fault) {
	s := newScene(t)
	first := s.start("a", operator{})
	s.expect("a", "1")
	second := s.start("b", standby)
	s.awaitStandby(second.manager)
	check(t, second.reader.Get(t.Context(), client.ObjectKey{Namespace: s.Namespace, Name: "x"}, &corev1.ConfigMap{}))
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
		if !ctrlelect.ElectorOf(second.manager).Leading() {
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
	first := s.start("a", operator{})
	s.expect("a", "1")
	second := s.start("b", operator{hasty: true})
	check(t, s.awaitStandby(second.manager).GetClient().List(t.Context(), &corev1.SecretList{}))
	second.proxy.Inject(lab.When(lab.Reads("secrets"), lab.Status(500, 0)))
	first.terminate()
	s.expect("b", "1")
}

func TestALostTermIsAnError(t *testing.T) {
	s := newScene(t)
	mgr, _, exit := s.run(s.options())
	receive(t, "the election", mgr.Elected())
	check(t, s.Client.CoordinationV1().Leases(s.Namespace).Delete(t.Context(), "cart", metav1.DeleteOptions{}))
	if err := receive(t, "the exit", exit); !errors.Is(err, elect.ErrLost) {
		t.Errorf("Start returned %v", err)
	}
}

func TestTheLockIsNotRenewedForAReconcileThatIgnoresAYield(t *testing.T) {
	s := newScene(t)
	exit := make(chan struct{})
	defer close(exit)
	terms := make(chan context.Context, 1)
	first := s.start("a", operator{during: func(ctx context.Context) { terms <- ctx; <-exit }})
	s.expect("a", "1")
	s.start("b", operator{})
	s.resign(first.manager)
	receive(t, "the end of the term", receive(t, "the reconcile", terms).Done())
	stopped := time.Now()
	time.Sleep(4 * time.Second) // Its chance to renew. The lock lasts an hour, so nobody else writes it.
	if renewed := s.lease().Spec.RenewTime.Sub(stopped); renewed > time.Second {
		t.Errorf("the lock was renewed for %s after the yield", renewed)
	}
}
