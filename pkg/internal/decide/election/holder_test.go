package election_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const suffix = "_849ca9f0-2f3a-4a3c-acc8-120da8e64adb"

func pod(key string, edits ...func(*corev1.Pod)) *corev1.Pod {
	namespace, name, _ := strings.Cut(key, "/")
	p := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, UID: "uid", Labels: map[string]string{}},
		Spec:       corev1.PodSpec{NodeName: "node-1"}, Status: corev1.PodStatus{Phase: corev1.PodRunning},
	}
	for _, edit := range edits {
		edit(p)
	}
	return p
}

func ownedBy(kind, name string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		p.OwnerReferences = []metav1.OwnerReference{{Kind: kind, Name: name, Controller: ptr.To(true)}}
		if kind == "ReplicaSet" {
			p.Labels["pod-template-hash"] = name[strings.LastIndex(name, "-")+1:]
		}
	}
}

func onHost(node string) func(*corev1.Pod) {
	return func(p *corev1.Pod) { p.Spec.HostNetwork, p.Spec.NodeName = true, node }
}

func static(component, node string) *corev1.Pod {
	return pod("kube-system/"+component+"-"+node, onHost(node), ownedBy("Node", node), func(p *corev1.Pod) { p.Labels["component"] = component })
}

func daemon(namespace, name, node string) *corev1.Pod {
	return pod(fmt.Sprintf("%s/%s-%s", namespace, name, node[len(node)-1:]), onHost(node), ownedBy("DaemonSet", name))
}

func node(name string, ready corev1.ConditionStatus) *corev1.Node {
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}, Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: ready}}}}
}

func cluster(lockKey, identity string) *snapshot.Snapshot {
	l := held(lock.Lease, identity, 100, 1)
	namespace, name, _ := strings.Cut(lockKey, "/")
	l.SetNamespace(namespace)
	l.SetName(name)
	cart := ownedBy("ReplicaSet", "cart-6c9d7f8b54")
	return take(l,
		pod("shop/cart-6c9d7f8b54-x2k7q", cart), pod("shop/cart-6c9d7f8b54-b4n8w", cart),
		pod("shop/cart-6c9d7f8b54-ddddd", cart, func(p *corev1.Pod) { p.DeletionTimestamp = ptr.To(metav1.NewTime(now())) }),
		pod("shop/cart-6c9d7f8b54-ppppp", cart, func(p *corev1.Pod) { p.Status.Phase = corev1.PodPending }),
		pod("shop/db-0", ownedBy("StatefulSet", "db")), pod("a/db-1", ownedBy("StatefulSet", "db")), pod("b/db-1", ownedBy("StatefulSet", "db")),
		pod("cert-manager/cert-manager-7d8f-abcde"),
		static("kube-scheduler", "cp-1"), static("kube-scheduler", "cp-2"), static("etcd", "cp-1"), daemon("kube-system", "kube-proxy", "cp-1"),
		daemon("kube-system", "cilium", "worker-1"), pod("kube-system/cilium-operator-7d8f-x", onHost("worker-1"), ownedBy("ReplicaSet", "cilium-operator-7d8f")),
		pod("net/gw-a", onHost("ip-1.ec2.internal")), daemon("monitoring", "agent", "ip-1.ec2.internal"),
		pod("net/twin-a", onHost("worker-2")), pod("net/twin-b", onHost("worker-2")),
	)
}

func TestResolve(t *testing.T) {
	for _, test := range []struct{ lock, identity, want string }{
		{"shop/x", "cart-6c9d7f8b54-x2k7q", "Resolved shop/cart-6c9d7f8b54-x2k7q deployment/cart"},
		{"shop/x", "cart-6c9d7f8b54-x2k7q" + suffix, "Resolved shop/cart-6c9d7f8b54-x2k7q deployment/cart"},
		{"shop/x", "cart-6c9d7f8b54-x2k7q_10.244.1.17", "Resolved shop/cart-6c9d7f8b54-x2k7q deployment/cart"},
		{"shop/x", "cart-6c9d7f8b54-x2k7", "Unresolved / "},
		{"shop/x", "db-0-sidecar", "Unresolved / "},
		{"shop/istio-leader", "unknown-db-0", "Resolved shop/db-0 statefulset/db"},
		{"shop/x", "cart", "Unresolved / "},
		{"shop/x", suffix[1:], "Unresolved / "},
		{"shop/x", "cart-6c9d7f8b54-zzzzz" + suffix, "Vanished shop/cart-6c9d7f8b54-zzzzz deployment/cart"},
		{"shop/x", "cart-5b8c7d6f49-zzzzz", "Vanished shop/cart-5b8c7d6f49-zzzzz deployment/cart"},
		{"shop/x", "cart-sidekick-alpha", "Unresolved / "},
		{"shop/x", "db-1", "Vanished shop/db-1 statefulset/db"},
		{"other/x", "db-1", "Ambiguous / "},
		{"kube-system/x", "cert-manager-7d8f-abcde-external-cert-manager-controller", "Resolved cert-manager/cert-manager-7d8f-abcde "},
		{"kube-system/kube-scheduler", "cp-1" + suffix, "Resolved kube-system/kube-scheduler-cp-1 staticpod/kube-scheduler"},
		{"kube-system/kube-scheduler", "CP-2.corp.example" + suffix, "Resolved kube-system/kube-scheduler-cp-2 staticpod/kube-scheduler"},
		{"kube-system/kube-controller-manager", "cp-1" + suffix, "NodeOnly / "},
		{"kube-system/kube-controller-manager", "ip-10-0-0-9" + suffix, "Unresolved / "},
		{"kube-system/k3s", "worker-1", "NodeOnly / "},
		{"kube-system/cilium-operator-resource-lock", "worker-1-b7xq2zkd9f", "Resolved kube-system/cilium-operator-7d8f-x deployment/cilium-operator"},
		{"kube-system/cilium-l2announce-shop.web", "worker-1", "Resolved kube-system/cilium-1 daemonset/cilium"},
		{"net/gateway", "ip-1.ec2.internal" + suffix, "Resolved net/gw-a "},
		{"net/gateway", "ip-1" + suffix, "Resolved net/gw-a "},
		{"net/gateway", "ip-1-ec2-internal", "Resolved net/gw-a "},
		{"net/gateway", "worker-2", "Ambiguous / "},
		{"shop/x", "kubectl-leader-yield_1", "Placeholder / "},
	} {
		h := election.Ask(cluster(test.lock, test.identity), election.Question{}).All[0].Primary().Who
		if got := fmt.Sprintf("%s %s %s", h.Match, h.PodKey, h.Workload); got != test.want || h.Evidence == "" {
			t.Errorf("%s held by %s: %q (%s), want %q", test.lock, test.identity, got, h.Evidence, test.want)
		}
	}
}

func TestAPodThatWasNotReadIsNotGone(t *testing.T) {
	s := cluster("shop/x", "cart-6c9d7f8b54-zzzzz")
	s.Miss(snapshot.Pods, "shop", snapshot.Reason{Kind: snapshot.Forbidden})
	if h := election.Ask(s, election.Question{}).All[0].Primary().Who; h.Condition != election.Healthy || h.Match == election.Vanished {
		t.Errorf("holder %+v", h)
	}
}

func TestStandbys(t *testing.T) {
	for _, test := range []struct{ lock, identity, want string }{
		{"shop/x", "cart-6c9d7f8b54-x2k7q", "true [cart-6c9d7f8b54-b4n8w]"},
		{"shop/cart-lock", "", "true [cart-6c9d7f8b54-b4n8w cart-6c9d7f8b54-x2k7q]"},
		{"shop/x", "db-0", "true []"},
		{"kube-system/kube-scheduler", "cp-1" + suffix, "true [kube-scheduler-cp-2]"},
		{"shop/x", "elsewhere", "false []"},
	} {
		s := cluster(test.lock, test.identity)
		e := election.Ask(s, election.Question{}).All[0]
		standbys, known := election.NewPodIndex(s).Standbys(e, e.Primary())
		var names []string
		for _, h := range standbys {
			names = append(names, h.Name())
		}
		if got := fmt.Sprint(known, " ", names); got != test.want {
			t.Errorf("%s held by %q: %s, want %s", test.lock, test.identity, got, test.want)
		}
	}
}

func TestParseRef(t *testing.T) {
	for text, want := range map[string]string{
		"cart": "cart", "leaders:cron": "leaders:cron", "Leases.coordination.k8s.io/a.b": "lease/a.b", "cm/a": "configmap/a",
		"deploy/a": "deployment/a", "statefulset.apps/a": "statefulset/a", "po/a": "pod/a",
		"": "error", "lease/": "error", "a/b/c": "error", "svc/a": "error", "..": "error",
	} {
		ref, err := election.ParseRef(text)
		if got := ref.String(); (err != nil) != (want == "error") || err == nil && got != want {
			t.Errorf("%q: %q, %v; want %s", text, got, err, want)
		}
	}
}
