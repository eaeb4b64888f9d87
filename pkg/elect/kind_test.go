package elect_test

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// startStock runs client-go's elector on one of this package's locks.
func (e *election) startStock(pod string, kind elect.LockKind) (stop func()) {
	e.t.Helper()
	options := withLock(shortTimings(), kind)
	options.Namespace, options.Pod = e.Namespace, pod
	resource, err := elect.NewResourceLock(e.Config, options)
	check(e.t, err)

	ctx, cancel := context.WithCancel(context.WithoutCancel(e.t.Context()))
	working, stopWork := context.WithCancel(ctx)
	busy, done := make(chan struct{}, 1), make(chan struct{})
	elector, err := leaderelection.NewLeaderElector(leaderelection.LeaderElectionConfig{
		Lock: resource, ReleaseOnCancel: true,
		LeaseDuration: options.LeaseDuration, RenewDeadline: options.RenewDeadline, RetryPeriod: options.RetryPeriod,
		Callbacks: leaderelection.LeaderCallbacks{OnStoppedLeading: func() {}, OnStartedLeading: func(term context.Context) {
			busy <- struct{}{}
			defer func() { <-busy }()
			defer e.terms.Begin(pod, resource.Identity())()
			select {
			case <-term.Done():
			case <-working.Done():
			}
		}},
	})
	check(e.t, err)
	go func() {
		defer close(done)
		elector.Run(ctx)
	}()
	stop = func() {
		stopWork()
		busy <- struct{}{} // client-go would release without waiting for the work.
		cancel()
		<-busy
		<-done
	}
	e.t.Cleanup(stop)
	return stop
}

func TestMigrationForwardsAndBack(t *testing.T) {
	drivers := map[string]func(e *election, pod string, kind elect.LockKind) (stop func()){
		"elect": func(e *election, pod string, kind elect.LockKind) func() {
			r := e.start(spec{pod: pod, options: withLock(shortTimings(), kind)})
			return func() { r.stop(e.t) }
		},
		"client-go": (*election).startStock,
	}
	for driver, start := range drivers {
		for legacy, dual := range map[elect.LockKind]elect.LockKind{elect.ConfigMap: elect.ConfigMapAndLease, elect.Endpoints: elect.EndpointsAndLease} {
			t.Run(fmt.Sprint(driver, "/", legacy), func(t *testing.T) {
				e := newElection(t)
				var old []func()
				for step, kind := range []elect.LockKind{legacy, dual, elect.Lease, dual, legacy} {
					pods := []string{fmt.Sprint("a", step), fmt.Sprint("b", step)}
					current := []func(){start(e, pods[0], kind), start(e, pods[1], kind)}
					if old != nil {
						time.Sleep(2 * shortTimings().RetryPeriod) // The new replicas' chance to lead too early.
					}
					for _, stop := range old {
						stop()
					}
					e.await(pods...)
					old = current
				}
			})
		}
	}
}

func TestDualLockBesideOldElectors(t *testing.T) {
	for _, kind := range []lab.LockKind{lab.ConfigMap, lab.ConfigMapLease, lab.Lease} {
		t.Run(string(kind), func(t *testing.T) {
			e := newElection(t)
			old := e.Fleet(lab.FleetOptions{Lock: lockName, Kind: kind, Replicas: 1, Timings: stockTimings(), Terms: e.terms, RestartDelay: 9 * time.Second})
			leader := e.Leader(old)
			a := e.follow(spec{pod: "a", options: withLock(shortTimings(), elect.ConfigMapAndLease)})
			leader.Kill()
			e.await("a")
			until(t, "the old elector is back", func() bool { return leader.Restarts() > 0 })
			e.awaitRenewals(time.Second)
			a.stop(t)
			e.Successor(old, leader)
		})
	}
}

func TestResourceLockWritesOnlyWhatItRead(t *testing.T) {
	e := newElection(t)
	resource, err := elect.NewResourceLock(e.Config, elect.Options{Name: lockName, Namespace: e.Namespace, Lock: elect.ConfigMapAndLease})
	check(t, err)
	if _, _, err := resource.Get(t.Context()); !apierrors.IsNotFound(err) {
		t.Fatalf("reading an absent lock: %v", err)
	}
	mine := resourcelock.LeaderElectionRecord{HolderIdentity: resource.Identity(), LeaseDurationSeconds: 15, RenewTime: metav1.Now(), AcquireTime: metav1.Now()}
	check(t, resource.Create(t.Context(), mine))

	e.editRecord(func(r *lock.Record) { r.Holder = "other" })
	if err := resource.Update(t.Context(), mine); !apierrors.IsConflict(err) {
		t.Errorf("renewing over another's Lease: %v", err)
	}
	record, _, err := resource.Get(t.Context())
	check(t, err)
	check(t, resource.Update(t.Context(), resourcelock.LeaderElectionRecord{LeaseDurationSeconds: 1}))
	if holder := e.lease().Holder; holder != "other" || record.HolderIdentity != "leaderelection.k8s.io/unknown" {
		t.Errorf("read holder %q, and left %q", record.HolderIdentity, holder)
	}
}

func (e *election) configMapHolder() string {
	e.t.Helper()
	cm, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Get(e.t.Context(), lockName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return ""
	}
	check(e.t, err)
	for _, l := range lock.Decode(cm) {
		return l.Holder
	}
	return ""
}

func discovery(r *http.Request) bool { return r.URL.Path == "/apis/coordination.k8s.io/v1" }

func TestAuto(t *testing.T) {
	t.Parallel()
	auto := withLock(shortTimings(), elect.Auto)
	t.Run("leaves an ordinary ConfigMap alone", func(t *testing.T) {
		e := newElection(t)
		_, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: lockName}}, metav1.CreateOptions{})
		check(t, err)
		a := e.lead(spec{pod: "a", options: auto})
		if e.lease().Holder != a.Identity() || e.configMapHolder() != "" {
			t.Errorf("Lease %q, ConfigMap %q", e.lease().Holder, e.configMapHolder())
		}
	})
	t.Run("takes a ConfigMap where there are no Leases, and both after that", func(t *testing.T) {
		e := newElection(t)
		a := e.lead(spec{pod: "a", options: auto, config: e.Proxy(lab.When(discovery, lab.Status(404, 0))).Config})
		b := e.follow(spec{pod: "b", options: auto})
		if _, err := e.Client.CoordinationV1().Leases(e.Namespace).Get(t.Context(), lockName, metav1.GetOptions{}); !apierrors.IsNotFound(err) {
			t.Errorf("there is a Lease: %v", err)
		}
		a.stop(t)
		e.await("b")
		if e.lease().Holder != b.Identity() || e.configMapHolder() != b.Identity() {
			t.Errorf("Lease %q, ConfigMap %q", e.lease().Holder, e.configMapHolder())
		}
	})
	t.Run("waits out a leader for life", func(t *testing.T) {
		e := newElection(t)
		configMaps := e.Client.CoreV1().ConfigMaps(e.Namespace)
		_, err := configMaps.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Name: lockName, Labels: map[string]string{"added": "by-a-policy"},
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: "old", UID: "1"}},
		}}, metav1.CreateOptions{})
		check(t, err)
		end := e.terms.Begin("old", "")
		a := e.start(spec{pod: "a", options: auto})
		until(t, "a waits", func() bool { return strings.Contains(a.log(), "for life") })
		time.Sleep(auto.LeaseDuration + time.Second) // Its chance to take the lock as expired.
		end()
		check(t, configMaps.Delete(t.Context(), lockName, metav1.DeleteOptions{}))
		e.await("a")
	})
	t.Run("keeps the next leader for life out", func(t *testing.T) {
		e := newElection(t)
		e.lead(spec{pod: "a", options: auto})
		_, err := e.Client.CoreV1().ConfigMaps(e.Namespace).Create(t.Context(), configMap(lockName), metav1.CreateOptions{})
		if !apierrors.IsAlreadyExists(err) {
			t.Errorf("creating the lock of a leader for life: %v", err)
		}
	})
	for name, fault := range map[string]lab.Fault{
		"set Lock to Lease": lab.When(func(r *http.Request) bool { return r.Method == http.MethodPut }, lab.Status(403, 0)),
		"discover":          lab.When(discovery, lab.Status(503, 0)),
		"get ConfigMap":     lab.When(lab.Reads("configmaps"), lab.Status(403, 0)),
	} {
		t.Run("fails with "+name, func(t *testing.T) {
			e := newElection(t)
			a := e.start(spec{pod: "a", options: withLock(longTimings(), elect.Auto), config: e.Proxy(fault).Config})
			if err := receive(t, "an error", a.result); err == nil || !strings.Contains(err.Error(), name) || len(e.terms.All()) > 0 {
				t.Errorf("Run returned %v after terms %v", err, e.terms.All())
			}
		})
	}
}

func TestHalfALockIsGivenBack(t *testing.T) {
	e := newElection(t)
	user := e.User(rule("", "configmaps", "get", "watch", "create", "update"), rule("coordination.k8s.io", "leases", "get", "watch"))
	a := e.start(spec{pod: "a", options: withLock(longTimings(), elect.ConfigMapAndLease), config: user.Config})
	until(t, "a is refused the Lease", func() bool { return strings.Contains(a.log(), "forbidden") })
	e.lead(spec{pod: "b", options: withLock(longTimings(), elect.ConfigMap)})
}
