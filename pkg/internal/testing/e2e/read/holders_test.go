package read_test

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func replicaOf(deployment string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.Labels = map[string]string{"app": deployment, appsv1.DefaultDeploymentUniqueLabelKey: "6c9d7f8b54"}
		p.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: deployment + "-6c9d7f8b54", UID: "1", Controller: ptr.To(true)}}
	}
}

func onHost(node string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.HostNetwork, p.Spec.NodeName = true, node }
}

// TestEveryRouteToAPod checks that each way of reading finds what a route needs:
// by name, by namespace and across namespaces, with few pods and with many.
func TestEveryRouteToAPod(t *testing.T) {
	for _, crowd := range []int{0, 260} {
		t.Run(fmt.Sprintf("among %d pods", crowd), func(t *testing.T) {
			env, plugin := setUp(t)
			for i := range crowd {
				putPod(t, env, fmt.Sprintf("aaa-%d", i))
			}
			away := suite.Env(t)
			node, manager := env.Namespace+".example.internal", "cm-"+env.Namespace[len(env.Namespace)-4:]
			must(env.EnsureNode(t.Context(), lab.Node{Name: node, Zone: "zone-x"}))
			suffix := "_" + uuid.NewString()

			putPod(t, env, "cart-6c9d7f8b54-x2k7q", replicaOf("cart"))
			putPod(t, env, "cart-6c9d7f8b54-b4n8w", replicaOf("cart"))
			putPod(t, away, manager+"-6c9d7f8b54-x2k7q", replicaOf(manager))
			putPod(t, env, "sched-"+node, onHost(node), func(p *corev1.Pod) { p.Labels = map[string]string{"component": "sched"} })
			putPod(t, away, "csi-0", onHost(node), func(p *corev1.Pod) { p.Labels = map[string]string{"app": "disk-csi"} })
			putPod(t, env, "jobmanager", func(p *corev1.Pod) { p.Status.PodIP = "10.244.2.31" })

			putLease(t, env, "cart", "cart-6c9d7f8b54-x2k7q"+suffix)
			putLease(t, env, "gone", "cart-6c9d7f8b54-zzzzz"+suffix)
			putLease(t, env, "certs", manager+"-6c9d7f8b54-x2k7q-external-cert-manager-controller")
			putLease(t, env, "sched", env.Namespace+suffix)
			putLease(t, env, "disk-csi-example", strings.ReplaceAll(node, ".", "-"))
			putLease(t, env, "managed", "ip-10-0-0-1"+suffix)
			putConfigMap(t, env, corev1.ConfigMap{
				ObjectMeta: metav1.ObjectMeta{Name: "flink", Labels: map[string]string{"type": "flink-native-kubernetes"}, Annotations: map[string]string{
					annotation: fmt.Sprintf(`{"holderIdentity":%q,"leaseDuration":"PT1H","renewTime":%q}`, uuid.NewString(), time.Now().UTC().Format(time.RFC3339)),
				}},
				Data: map[string]string{"org.apache.flink.k8s.leader.dispatcher": "1,pekko.tcp://flink@10.244.2.31:6123/user"},
			})

			for name, leader := range map[string]string{
				"cart": "cart-6c9d7f8b54-x2k7q", "gone": `cart-6c9d7f8b54-zzzzz \(gone, takeover in \w+\)`, "certs": away.Namespace + "/" + manager + "-6c9d7f8b54-x2k7q",
				"sched": "sched-" + node, "disk-csi-example": away.Namespace + "/csi-0", "managed": `ip-10-0-0-1_\S+ \(unresolved\)`, "flink": "jobmanager",
			} {
				if name == "gone" && crowd > 0 {
					continue // Its ReplicaSet does not exist, and its siblings are not read.
				}
				row := name + ` +\w+ +` + leader + ` +\d+s `
				plugin.Run("ls", name).Says("^" + row)
				plugin.Run("ls").Says("^" + row)
				eventually(t, plugin, []string{"ls", "-A"}, "^"+env.Namespace+" +"+row)
			}
			if h := clitest.JSON[elections](plugin.Run("ls", "sched", "-o", "json")).Items[0].Leader; h.Node != node || h.Zone != "zone-x" || h.Match != election.Resolved {
				t.Errorf("static pod: %+v", h)
			}
			plugin.Run("describe", "cart").Says(`^Standbys: +cart-6c9d7f8b54-b4n8w`, `Workload: +deployment/cart`, `Revision: +6c9d7f8b54`)
			if got := plugin.Run("who", "deploy/"+manager, "-n", away.Namespace).Exits(0).Stdout(); got != "pod/"+manager+"-6c9d7f8b54-x2k7q\n" {
				t.Errorf("who printed %q", got)
			}
			plugin.Run("who", "certs").Exits(0).Says("use -n " + away.Namespace)
			plugin.Run("who", "managed").Exits(1).Says("unresolved")
		})
	}
}

func TestATerminatingHolderIsMarked(t *testing.T) {
	env, plugin := setUp(t)
	putLease(t, env, "cart", putPod(t, env, "cart-0").Name)
	if err := env.Client.CoreV1().Pods(env.Namespace).Delete(t.Context(), "cart-0", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	plugin.Run("ls").Says(`cart-0 \(terminating, takeover in (59|60)m\) .* Held`)
}

func TestDescribeAndWho(t *testing.T) {
	env, plugin := setUp(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "a1b2c3d4.example.com", Workload: "cart", Events: true})
	leader := env.Leader(fleet)
	for _, name := range []string{fleet.Lock, "lease/" + fleet.Lock, "deploy/cart", "pod/" + leader.Name, "pod/" + fleet.Standbys()[0].Name} {
		if got := plugin.Run("who", name).Exits(0).Stdout(); got != "pod/"+leader.Name+"\n" {
			t.Errorf("who %s printed %q", name, got)
		}
	}
	eventually(t, plugin, []string{"describe", "deploy/cart"},
		`^State: +Held`, `^Leader: +`+leader.Name+` \(node node-\d, zone zone-.\)`, fleet.Standbys()[0].Name, fleet.Standbys()[1].Name,
		`Evidence: +the identity has the pod's name`, `^Events: .* became leader`, `^To move it: +kubectl leader yield a1b2c3d4.example.com -n `+env.Namespace)
	plugin.Run("who", "deploy/other").Exits(1).Says("no election found for deployment/other")

	env.Leader(env.Fleet(lab.FleetOptions{Lock: fleet.Lock, Workload: "cart", Kind: lab.ConfigMap, Replicas: 1}))
	if c := eventually(t, plugin, []string{"who", "deploy/cart"}, "SplitBrain, between").Exits(1); c.Stdout() != "" {
		t.Errorf("who printed %q", c.Stdout())
	}
	plugin.Run("describe", fleet.Lock).Exits(0).Says(`^Lock: +configmap/`, "split-brain", "yield would refuse: split brain")
}

func TestWait(t *testing.T) {
	env, plugin := setUp(t)
	early := plugin.Start("wait", "deploy/cart", "--for=leader", "--timeout=2m").Await("waiting for it to appear")
	// The first leader has to outlast any stall of a busy machine.
	timings := lab.Timings{LeaseDuration: 15 * time.Second, RenewDeadline: 12 * time.Second, RetryPeriod: 500 * time.Millisecond}
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Timings: timings, ReleaseOnCancel: true, RestartDelay: time.Hour})
	first := env.Leader(fleet)
	// A watch names a leader by its identity if the search for its pod takes too long.
	const leads = `(_\S+)? leads`
	early.Exits(0).Says("cart condition met: " + first.Name + leads)
	plugin.Run("wait", "cart", "--for=leader", "--timeout=0").Exits(0).Says("cart condition met: " + first.Name + " leads")
	plugin.Run("wait", "cart", "--for=change", "--timeout=1s").Exits(1).Says("timed out after 1s waiting for a change")
	plugin.Run("wait", "cart", "--for=ready").Exits(1).Says("use leader or change")

	var watching atomic.Bool
	proxy := env.Proxy(lab.When(lab.Watches("leases"), func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { watching.Store(true); next.ServeHTTP(w, r) })
	}))
	change := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}.Start("wait", "cart", "--for=change", "--timeout=-1s")
	labtest.Eventually(t, func(context.Context) error {
		if !watching.Load() {
			return errors.New("not watching yet")
		}
		return nil
	})
	first.Terminate()
	change.Exits(0).Says("condition met: " + env.Successor(fleet, first).Name + leads)
}

func TestOrdinaryConfigMapsAndNodeHeartbeatsStayOnTheServer(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	for i := range 10 {
		var noise strings.Builder
		for noise.Len() < 100_000 {
			noise.WriteString(rand.Text())
		}
		putConfigMap(t, env, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("data-", i)}, Data: map[string]string{"a": noise.String()}})
		putLease(t, env, fmt.Sprint("node-", i), fmt.Sprint("node-", i), func(l *coordinationv1.Lease) {
			l.Namespace, l.Annotations = corev1.NamespaceNodeLease, map[string]string{"a": noise.String()}
		})
	}
	putLease(t, env, "cart", "")
	for i := range 101 { // Enough to be confirmed by a list.
		putLease(t, env, fmt.Sprint("idle-", i), "", func(l *coordinationv1.Lease) { l.Namespace = []string{"default", "kube-public"}[i%2] })
	}
	proxy := env.Proxy()
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}
	for _, args := range []string{"ls -A", "ls -A -o wide", "describe cart", "ls data-1"} {
		before := proxy.Traffic().BytesToClients
		if plugin.Run(strings.Fields(args)...); proxy.Traffic().BytesToClients-before > 300_000 {
			t.Errorf("%s downloaded %d bytes", args, proxy.Traffic().BytesToClients-before)
		}
	}
	plugin.Run("ls", "-A", "--all").Says(`^kube-node-lease +node-9 .* Heartbeat`)
}

func TestManyHoldersAreTracedByOneList(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	for i := range 130 {
		putLease(t, env, fmt.Sprint("app-", i), putPod(t, env, fmt.Sprint("pod", i)).Name+"_"+uuid.NewString())
	}
	putPod(t, env, "cart-6c9d7f8b54-x2k7q", replicaOf("cart"))
	putLease(t, env, "cart", "cart-6c9d7f8b54-zzzzz")
	proxy := env.Proxy()
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}
	eventually(t, plugin, []string{"ls", "-A"}, `app-129 +Lease +pod129 +\d`, `zzzzz \(gone`).NeverSays("_", "unresolved")
	before := proxy.Traffic().Requests
	if plugin.Run("ls", "-A"); proxy.Traffic().Requests-before > 9 {
		t.Errorf("%d requests", proxy.Traffic().Requests-before)
	}
}
