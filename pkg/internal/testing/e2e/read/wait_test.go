package read_test

import (
	"context"
	"fmt"
	"math"
	"net/http"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func lasting(seconds int32) func(*coordinationv1.Lease) {
	return func(l *coordinationv1.Lease) { l.Spec.LeaseDurationSeconds = &seconds }
}

// renew patches the renew time alone, as Linkerd does.
func renew(t *testing.T, env *labtest.Env, namespace, name string) {
	t.Helper()
	patch := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
	must(env.Client.CoordinationV1().Leases(namespace).Patch(t.Context(), name, types.MergePatchType, patch, metav1.PatchOptions{}))
}

func TestWaitNeedsASignOfLife(t *testing.T) {
	for name, test := range map[string]struct {
		spoil func(*testing.T, *labtest.Env)
		want  string
	}{
		"deleted": {func(*testing.T, *labtest.Env) {}, "was not seen to renew"},
		"terminating": {func(t *testing.T, env *labtest.Env) {
			putPod(t, env, "cart-0")
			if err := env.Client.CoreV1().Pods(env.Namespace).Delete(t.Context(), "cart-0", metav1.DeleteOptions{}); err != nil {
				t.Fatal(err)
			}
		}, "pod cart-0 is terminating"},
		"evicted": {func(t *testing.T, env *labtest.Env) {
			putPod(t, env, "cart-0", func(p *corev1.Pod) { p.Status.Phase, p.Status.Reason = corev1.PodFailed, "Evicted" })
		}, "is evicted"},
	} {
		t.Run(name, func(t *testing.T) {
			env, plugin := setUp(t)
			test.spoil(t, env)
			putLease(t, env, "cart", "cart-0", lasting(240))
			eventually(t, plugin, []string{"wait", "cart", "--timeout=2s"}, "timed out .*"+test.want+"|condition met").Exits(1)

			wait := plugin.Start("wait", "cart", "--timeout=2m")
			labtest.Eventually(t, func(context.Context) error {
				renew(t, env, env.Namespace, "cart")
				return wait.Match("condition met: cart-0 leads")
			})
			wait.Exits(0)
		})
	}
}

func TestWaitOutlastsAServerThatIsDownAtTheStart(t *testing.T) {
	env, _ := setUp(t)
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0")
	proxy, plugin := through(t, env)
	mend := proxy.Inject(lab.Status(http.StatusServiceUnavailable, 0))
	wait := plugin.Start("wait", "cart", "--timeout=2m").Await("will keep trying")
	mend()
	wait.Exits(0).Says("condition met: cart-0 leads")
}

func TestWaitReportsTheReadError(t *testing.T) {
	for name, test := range map[string]struct {
		fault lab.Fault
		want  string
	}{
		"the server fails": {lab.Status(http.StatusServiceUnavailable, 0), "cannot get leases"},
		"ConfigMaps fail":  {lab.When(lab.Reads("configmaps"), lab.Status(http.StatusInternalServerError, 0)), "cannot read configmaps"},
	} {
		t.Run(name, func(t *testing.T) {
			env, _ := setUp(t)
			proxy, plugin := through(t, env)
			wait := plugin.Start("wait", "cart", "--timeout=10s").Await("waiting for it to appear")
			proxy.Inject(test.fault)
			wait.Exits(1).Says("^error: timed out after 10s .*(" + test.want + "|did not answer)")
		})
	}
}

func TestLongTermsAreNoTrouble(t *testing.T) {
	env, plugin := setUp(t)
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0", lasting(math.MaxInt32))
	plugin.Run("wait", "cart").Exits(0).Says("condition met: cart-0 leads")
	watch := plugin.Start("watch", "--renewals").Await("cart +Held")
	renew(t, env, env.Namespace, "cart")
	watch.Await("Renewed").NeverSays("Expired", "Unknown")
	plugin.Run("ls", "-o", "wide").Says(" Held .* 68y ")
}

// Linkerd renews one second before its Lease expires. A busy machine may make the
// renewal late, so this checks only that no expiry is reported early.
func TestALateRenewerIsNotCalledExpired(t *testing.T) {
	env, plugin := setUp(t)
	const term = 6
	putPod(t, env, "linkerd-0")
	putLease(t, env, "policy", "linkerd-0", lasting(3600))
	watch := plugin.Start("watch", "--renewals", "-o", "json").Await("Observed")
	patch := fmt.Appendf(nil, `{"spec":{"leaseDurationSeconds":%d,"renewTime":%q}}`, term, time.Now().UTC().Format(metav1.RFC3339Micro))
	must(env.Client.CoordinationV1().Leases(env.Namespace).Patch(t.Context(), "policy", types.MergePatchType, patch, metav1.PatchOptions{}))
	time.Sleep((term - 1) * time.Second)
	renew(t, env, env.Namespace, "policy")
	for _, c := range changes(t, watch.Await(`"type":"Expired"`).Interrupt()) {
		if c.Type == history.Unknown || c.Type == history.Expired && *c.LeaderlessSeconds < term {
			t.Errorf("reported too early: %s", watch)
		}
	}
}

// A paused leader looks healthy in its lock and in its pod.
func TestWaitDoesNotTrustALockThatIsNotRenewed(t *testing.T) {
	env, plugin := setUp(t)
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0", lasting(10))
	plugin.Run("wait", "cart", "--timeout=6s").Exits(1).Says("timed out after 6s").NeverSays("condition met")
}

func TestWaitGoesByPodsIfItMayNotWatch(t *testing.T) {
	env, _ := setUp(t)
	putPod(t, env, "cart-0")
	user := env.User(rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}})
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(user.Config)}
	putLease(t, env, "cart", "cart-0", lasting(30))
	plugin.Run("wait", "cart", "-n", env.Namespace).Exits(0).Says("cannot watch for renewals", "condition met: cart-0 leads")
}

func TestWaitForAllNeedsThemAtOnce(t *testing.T) {
	env, plugin := setUp(t)
	cart := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1, RestartDelay: time.Hour})
	env.Leader(cart)
	putLease(t, env, "mail", "", lasting(1))
	putPod(t, env, "search-0")
	putLease(t, env, "search", "search-0")
	wait := plugin.Start("wait", "cart", "mail", "search", "--timeout=2m").Await("^cart condition met", "^search condition met")

	cart.Stop()
	wait.Await("waiting for " + env.Namespace + "/cart again")
	mail := env.Leader(env.Fleet(lab.FleetOptions{Lock: "mail"}))
	wait.Await("^mail condition met: " + mail.Name)

	// Nothing is written to a long lease when its holder ends.
	must(env.Client.CoreV1().Pods(env.Namespace).Patch(t.Context(), "search-0", types.MergePatchType, []byte(`{"status":{"phase":"Failed"}}`), metav1.PatchOptions{}, "status"))
	second := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-2"}))
	wait.Await("^cart condition met: "+second.Name, "waiting for "+env.Namespace+"/search again: pod search-0 is finished")

	renew(t, env, env.Namespace, "search")
	wait.Exits(0)
}

func TestWaitForAllLeavesOutAbandonedLocks(t *testing.T) {
	env, plugin := setUp(t)
	longAgo := func(l *coordinationv1.Lease) {
		at := metav1.NewMicroTime(time.Now().Add(-72 * time.Hour))
		l.Spec.AcquireTime, l.Spec.RenewTime = &at, &at
	}
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart"}))
	putLease(t, env, "uninstalled", "gone-6c9d7f8b54-x2k7q_1", lasting(1)) // It becomes abandoned during the wait.
	plugin.Run("wait", "--all", "--timeout=1m").Exits(0).Says("not waiting for "+env.Namespace+"/uninstalled, which is abandoned", "^cart condition met")

	// A controller whose pod does not start is down, and not uninstalled.
	putPod(t, env, "mail-0", func(p *corev1.Pod) {
		p.Status.Phase = corev1.PodPending
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "mail", UID: "1", Controller: ptr.To(true)}}
	})
	putLease(t, env, "mail", "mail-0_1", lasting(15), longAgo)
	must(env.Client.CoordinationV1().Leases(env.Namespace).Patch(t.Context(), "mail", types.MergePatchType, []byte(`{"metadata":{"managedFields":[{}]}}`), metav1.PatchOptions{}))
	plugin.Run("doctor", "mail").Says("abandoned-lock")
	plugin.Run("wait", "--all", "--timeout=0").Exits(1).Says("/uninstalled, which is abandoned", "timed out .*/mail: it was last seen Expired").NeverSays("/mail, which is abandoned")
}
