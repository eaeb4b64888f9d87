package election_test

import (
	"fmt"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// running adds a container, written as its name and then its arguments.
func running(containers ...string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		for _, text := range containers {
			words := strings.Fields(text)
			p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: words[0], Args: words[1:]})
		}
	}
}

func heldAs(key, identity string) lock.Object {
	l := held(lock.Lease, identity, 100, 1)
	namespace, name, _ := strings.Cut(key, "/")
	l.SetNamespace(namespace)
	l.SetName(name)
	return l
}

func TestAWrongPodIsWorseThanNone(t *testing.T) {
	type pods = []snapshot.Object
	const attacher, provisioner, on = "csi-attacher --leader-election", "csi-provisioner --leader-election", "manager --leader-elect"
	agent := func(key string, containers ...string) *corev1.Pod {
		return pod(key, onHost("n1"), ownedBy("DaemonSet", key[strings.Index(key, "/")+1:]), running(containers...))
	}
	controller := func(key string, containers ...string) *corev1.Pod {
		return pod(key, onHost("n1"), ownedBy("ReplicaSet", key[strings.Index(key, "/")+1:]+"-7d8f"), running(containers...))
	}
	started := func(p *corev1.Pod, secondsAgo int) *corev1.Pod {
		state := corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(ago(secondsAgo))}}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: p.Spec.Containers[0].Name, State: state}}
		return p
	}
	millis := fmt.Sprint(ago(900).UnixMilli(), "-81-disk-example-com")
	for name, test := range map[string]struct {
		lock, identity string
		pods           pods
		want           string
	}{
		"a word in common":          {"net/router-address-lock", "n1", pods{agent("net/router"), controller("net/allocator")}, "Ambiguous "},
		"the whole name":            {"net/router-lock", "n1", pods{agent("net/router"), controller("net/allocator")}, "Resolved router"},
		"a flag against an agent":   {"net/router-lock", "n1", pods{agent("net/router"), controller("net/allocator", on)}, "Resolved allocator"},
		"a flag against a name":     {"net/router-lock", "n1", pods{controller("net/router"), controller("net/allocator", on)}, "Ambiguous "},
		"a flag and a name":         {"net/router-lock", "n1", pods{controller("net/router", on), controller("net/allocator", on)}, "Resolved router"},
		"a flag for another lock":   {"net/router-lock", "n1", pods{agent("net/router"), controller("net/allocator", on), heldAs("net/addresses", "n1")}, "Resolved router"},
		"the agent's own lock":      {"net/addresses", "n1", pods{agent("net/router"), controller("net/allocator", on), heldAs("net/router-lock", "n1")}, "Resolved allocator"},
		"two locks and one flag":    {"net/x", "n1", pods{agent("net/router"), controller("net/allocator", on), heldAs("net/y", "n1")}, "Ambiguous "},
		"the start of the name":     {"net/disk-csi-example", "n1", pods{agent("s/disk"), controller("s/disk-csi")}, "Resolved disk-csi"},
		"switched off":              {"net/router-lock", "n1", pods{controller("net/router", on+"=false")}, "NodeOnly "},
		"another lock by flag":      {"net/router-lock", "n1", pods{controller("net/router", on+" --election-id=other")}, "NodeOnly "},
		"a flag elsewhere":          {"net/x", "n1", pods{controller("shop/cart", on)}, "NodeOnly "},
		"a namespace by flag":       {"net/x", "n1", pods{controller("shop/cart", on+" --leader-election-namespace=net")}, "Resolved cart"},
		"the scheduler's flag":      {"kube-system/x", "n1", pods{controller("kube-system/kube-scheduler", on)}, "NodeOnly "},
		"a stranger in kube-system": {"kube-system/x", "n1", pods{agent("kube-system/log-shipper")}, "NodeOnly "},
		"a container's name":        {"kube-system/policy-lock", "n1", pods{agent("kube-system/log-shipper"), controller("os/kcm", "kcm", "policy")}, "Resolved kcm"},

		"only the node plugin": {"s/external-resizer-disk-example-com", "n1", pods{agent("s/disk", "driver --drivername=disk.example.com")}, "NodeOnly "},
		"another driver":       {"s/external-attacher-leader-disk-example-com", "n1", pods{controller("s/a", attacher, "d --drivername=tape.example.com")}, "NodeOnly "},
		"drivers by flag": {"s/external-attacher-leader-disk-example-com", "n1", pods{
			controller("s/a", attacher), controller("s/b", attacher, "d --driver-name disk.example.com"),
		}, "Resolved b"},
		"drivers by name":     {"s/external-attacher-leader-ebs-csi-aws-com", "n1", pods{controller("s/ebs-csi", attacher), controller("s/efs-csi", attacher)}, "Resolved ebs-csi"},
		"drivers unknown":     {"s/external-attacher-leader-disk-example-com", "n1", pods{controller("s/a", attacher), controller("s/b", attacher)}, "Ambiguous "},
		"a driver's lock":     {"s/disk-example-com", "n1", pods{controller("s/a", on), controller("s/b", provisioner, "d --drivername=disk.example.com")}, "Resolved b"},
		"started then":        {"s/disk-example-com", millis, pods{started(controller("s/a", provisioner), 5000), started(controller("s/b", provisioner), 903)}, "Resolved b"},
		"started together":    {"s/disk-example-com", millis, pods{started(controller("s/a", provisioner), 901), started(controller("s/b", provisioner), 903)}, "Ambiguous "},
		"another provisioner": {"s/disk-example-com", millis, pods{started(controller("s/a", provisioner), 5000)}, "Unresolved "},
		"no provisioner":      {"s/disk-example-com", millis, pods{controller("s/a", attacher)}, "Unresolved "},
		"Elastic's prefix":    {"m/my-lease", "elastic-agent-leader-b", pods{agent("m/a"), agent("m/b")}, "Resolved b"},
		"Metricbeat's node":   {"m/metricbeat-cluster-leader", "beats-leader-n1", pods{agent("m/filebeat"), agent("m/metricbeat")}, "Resolved metricbeat"},
	} {
		l := heldAs(test.lock, test.identity)
		h := election.NewPodIndex(take(append(test.pods, l)...)).Resolve(lock.Decode(l)[0])
		if got := fmt.Sprint(h.Match, " ", h.PodKey.Name); got != test.want {
			t.Errorf("%s: %q (%s), want %q", name, got, h.Evidence, test.want)
		}
	}
}
