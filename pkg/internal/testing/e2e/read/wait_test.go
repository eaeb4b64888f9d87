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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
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
		}, "pod cart-0 holds the lock but is terminating"},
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
