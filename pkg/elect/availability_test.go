package elect_test

import (
	"context"
	"encoding/json"
	"encoding/pem"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/client-go/util/retry"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestASlowReplicaDoesNotLeaveTheElectionWithoutALeader(t *testing.T) {
	deadline := shortTimings().RenewDeadline
	for name, fault := range map[string]lab.Fault{
		"late answers": lab.DelayAnswer(deadline + time.Second),
		"slow writes":  lab.Delay(deadline / 5 * 3),
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			a := e.start(spec{pod: "a", options: shortTimings(), config: e.Proxy(lab.When(lab.Writes("leases"), fault)).Config})
			until(t, "a has claimed the lock", func() bool { return a.Leader() != "" })
			e.start(spec{pod: "b", options: shortTimings()})
			until(t, "a term has lasted", func() bool {
				terms := e.terms.All()
				return len(terms) > 0 && terms[len(terms)-1].Open() && time.Since(terms[len(terms)-1].Start) > 2*deadline
			})
		})
	}
}

func TestADurationFromAnEditIsForgotten(t *testing.T) {
	const day = 24 * time.Hour
	for name, edit := range map[string]func(e *election, leader *lab.Proxy){
		"undone by the leader": func(e *election, leader *lab.Proxy) {
			e.editRecord(func(r *lock.Record) { r.Duration = day })
			e.awaitRenewals(time.Second)
			leader.Stop()
		},
		"held by hand, then deleted": func(e *election, leader *lab.Proxy) {
			e.editRecord(func(r *lock.Record) { r.Holder, r.Duration, r.RenewTime = "manual", day, time.Now() })
			leader.Stop()
			check(e.t, e.Client.CoordinationV1().Leases(e.Namespace).Delete(e.t.Context(), lockName, metav1.DeleteOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			proxy := e.Proxy()
			e.lead(spec{pod: "a", options: shortTimings(), config: proxy.Config})
			e.follow(spec{pod: "b", options: shortTimings()})
			edit(e, proxy)
			e.await("b")
		})
	}
}

// silenceable is a connection that can start to lose all that is sent on it.
type silenceable struct {
	net.Conn
	silent func() bool
}

func (c silenceable) Write(p []byte) (int, error) {
	if c.silent() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func TestASilentConnectionIsReplaced(t *testing.T) {
	e := newElection(t)
	var broken atomic.Bool
	config := rest.CopyConfig(e.Config)
	config.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := new(net.Dialer).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		old := !broken.Load()
		return silenceable{conn, func() bool { return old && broken.Load() }}, nil
	}
	// Without a watch, nothing arrives on the connection either.
	config.Host = e.Proxy(lab.When(lab.Watches("leases"), lab.Status(403, 0))).Config.Host
	options := elect.Options{Name: lockName, LeaseDuration: 10 * time.Second, RenewDeadline: 7 * time.Second, RetryPeriod: 500 * time.Millisecond}
	a := e.lead(spec{pod: "a", options: options, config: config})
	broken.Store(true)
	e.awaitRenewals(options.RenewDeadline)
	if terms := e.terms.All(); len(terms) != 1 || !terms[0].Open() || !strings.Contains(a.log(), "Request for the lock failed") {
		t.Errorf("terms: %+v\n%s", terms, a.log())
	}
}

// dropAnnotations has a real webhook remove all annotations from the test's
// Leases, and returns the count of its calls.
func (e *election) dropAnnotations() *atomic.Int64 {
	calls := new(atomic.Int64)
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(r.Body).Decode(&review); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		review.Response = &admissionv1.AdmissionResponse{
			UID: review.Request.UID, Allowed: true, PatchType: ptr.To(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op":"add","path":"/metadata/annotations","value":{}}]`),
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	e.t.Cleanup(server.Close)
	_, err := e.Client.AdmissionregistrationV1().MutatingWebhookConfigurations().Create(e.t.Context(), &registrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: e.Namespace},
		Webhooks: []registrationv1.MutatingWebhook{{
			Name: "drop.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: ptr.To(registrationv1.SideEffectClassNone),
			ClientConfig:      registrationv1.WebhookClientConfig{URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: e.Namespace}},
			Rules: []registrationv1.RuleWithOperations{{
				Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
				Rule:       registrationv1.Rule{APIGroups: []string{coordinationv1.GroupName}, APIVersions: []string{"v1"}, Resources: []string{"leases"}},
			}},
		}},
	}, metav1.CreateOptions{})
	check(e.t, err)
	until(e.t, "the webhook is in use", func() bool {
		_, err := e.Client.CoordinationV1().Leases(e.Namespace).Create(e.t.Context(),
			&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "x"}}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		return err == nil && calls.Swap(0) > 0
	})
	return calls
}

func TestAdmissionThatDropsAnnotations(t *testing.T) {
	e := newElection(t)
	writes, options, start := e.dropAnnotations(), shortTimings(), time.Now()
	a := e.lead(spec{pod: "a", options: options})
	e.awaitRenewals(2 * time.Second)
	// The server may call a webhook twice for one write.
	if got, most := writes.Load(), 2*int64(2+time.Since(start)/options.RetryPeriod); got > most {
		t.Errorf("%d writes, want at most %d", got, most)
	}
	a.stop(t)
	if l := e.lease(); l.Holder != "" || len(l.Object.GetLabels()) > 0 || strings.Count(a.log(), "annotations were changed") != 1 {
		t.Errorf("the Lease is %v, and the log:\n%s", l.Object, a.log())
	}
}

func TestWithoutAnnotationsAReleaseByAnotherIsWaitedOut(t *testing.T) {
	e := newElection(t)
	e.dropAnnotations()
	// It learns of nothing, and so works until its deadline.
	proxy := e.Proxy()
	e.lead(spec{pod: "a", options: shortTimings(), config: proxy.Config})
	proxy.Stop()

	// What client-go's elector does as it gives up a lock that it believes it holds.
	stock := &resourcelock.LeaseLock{LeaseMeta: metav1.ObjectMeta{Namespace: e.Namespace, Name: lockName}, Client: e.Client.CoordinationV1()}
	before := time.Now()
	check(t, retry.RetryOnConflict(retry.DefaultRetry, func() error {
		old, _, err := stock.Get(t.Context())
		check(t, err)
		return stock.Update(t.Context(), resourcelock.LeaderElectionRecord{
			LeaseDurationSeconds: 1, AcquireTime: metav1.Now(), RenewTime: metav1.Now(), LeaderTransitions: old.LeaderTransitions,
		})
	}))
	e.start(spec{pod: "b", options: shortTimings()})
	if waited := e.await("b").Start.Sub(before); waited < shortTimings().LeaseDuration {
		t.Errorf("b began after only %s", waited)
	}
}

func TestADualLockWithSlowLeaseWritesHasALeader(t *testing.T) {
	e := newElection(t)
	// A request times out after 3s at first, and two renewals fit into the deadline.
	options := elect.Options{Name: lockName, Lock: elect.ConfigMapAndLease, LeaseDuration: 12 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 4 * time.Second}
	e.lead(spec{pod: "a", options: options, config: e.Proxy(lab.When(lab.Writes("leases"), lab.Delay(3500*time.Millisecond))).Config})
}

func TestRollingBackToLeaderForLife(t *testing.T) {
	for _, released := range []bool{true, false} {
		t.Run(map[bool]string{true: "released", false: "crashed"}[released], func(t *testing.T) {
			e := newElection(t)
			proxy := e.Proxy()
			a := e.lead(spec{pod: "a", options: withLock(shortTimings(), elect.ConfigMapAndLease), config: proxy.Config})
			user := e.User(rule("", "configmaps", "get", "watch", "create", "delete"), rule("", "pods", "get", "watch"))
			e.runForLife("old", elect.ForLifeOptions{}, user.Config)
			e.awaitRenewals(2 * time.Second) // Its chance to lead too early.
			if !released {
				proxy.Stop()
			}
			a.stop(t)
			e.await("old")
		})
	}
}
