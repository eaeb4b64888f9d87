package main

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	"k8s.io/klog/v2"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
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

func until(t *testing.T, what string, holds func() bool) {
	t.Helper()
	labtest.Eventually(t, func(context.Context) error {
		if !holds() {
			return fmt.Errorf("still waiting until %s", what)
		}
		return nil
	})
}

// cluster is one test's namespace. Its lock has the same name, because the
// metrics of all tests are in one registry.
type cluster struct {
	*labtest.Env
	t *testing.T
}

func newCluster(t *testing.T) cluster {
	t.Parallel()
	return cluster{suite.Env(t), t}
}

// election has timings under which nothing expires within a test.
func (c cluster) election(pod string) elect.Options {
	return elect.Options{
		Name: c.Namespace, Namespace: c.Namespace, Pod: pod, OnOverrun: func() { c.t.Error(pod, "overran its term") },
		LeaseDuration: time.Hour, RenewDeadline: 30 * time.Minute, RetryPeriod: 500 * time.Millisecond,
	}
}

func (c cluster) managerOptions() ctrl.Options {
	return ctrl.Options{
		Metrics:    metricsserver.Options{BindAddress: "0"},
		Cache:      cache.Options{DefaultNamespaces: map[string]cache.Config{c.Namespace: {}}},
		Controller: config.Controller{SkipNameValidation: ptr.To(true)},
	}
}

// run starts a manager. terminate is its SIGTERM, and wait awaits a clean exit.
func (c cluster) run(mgr ctrl.Manager) (terminate, wait func()) {
	ctx, terminate := context.WithCancel(c.t.Context())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()
	wait = sync.OnceFunc(func() { check(c.t, receive(c.t, "the manager to stop", stopped)) })
	c.t.Cleanup(wait)
	return terminate, wait
}

// createObject creates the one ConfigMap that a test reconciles.
func (c cluster) createObject() {
	c.t.Helper()
	_, err := c.Client.CoreV1().ConfigMaps(c.Namespace).Create(c.t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{})
	check(c.t, err)
}

func (c cluster) lease() lock.Lock {
	c.t.Helper()
	lease, err := c.Client.CoordinationV1().Leases(c.Namespace).Get(c.t.Context(), c.Namespace, metav1.GetOptions{})
	check(c.t, err)
	return lock.Decode(lease)[0]
}

// yield asks the leader to hand over, as "kubectl leader yield --to" does.
func (c cluster) yield(to string) {
	c.t.Helper()
	check(c.t, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		obj, _, err := c.lease().RequestHandover(lock.HandoverRequest{To: to, Patience: lock.MaxPatience})
		if err == nil {
			_, err = c.Client.CoordinationV1().Leases(c.Namespace).Update(c.t.Context(), obj.(*coordinationv1.Lease), metav1.UpdateOptions{})
		}
		return err
	}))
}

// awaitRenewals waits until the Lease has been renewed for a second.
func (c cluster) awaitRenewals() {
	c.t.Helper()
	end := time.Now().Add(time.Second)
	until(c.t, "the Lease is renewed", func() bool { return c.lease().RenewTime.After(end) })
}
