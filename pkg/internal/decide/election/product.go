package election

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Product is what is known about the software behind a lock, beyond what its
// record says. This file is the only place that tells products apart.
type Product struct {
	Name string
	// Program is the name of the workload or container that holds the lock, where
	// the lock's name does not give it away.
	Program string
	// Image is the last part of the name of its image, if that is not Program.
	Image string
	// HostProcess is set if the holder runs on a node, outside any pod.
	HostProcess bool
	// Remote is set if the holder runs in another cluster.
	Remote bool
	// ControlPlane is set if the cluster itself depends on the leader. On a
	// managed cluster its holder has no pod, and that is healthy.
	ControlPlane bool
	// RandomSuffix is the length of a random part that the identity has after a
	// last dash.
	RandomSuffix int
	// DefaultDuration is the term of a product whose record states none.
	DefaultDuration time.Duration

	// Essential is set if no cluster works without a leader, visible or not.
	Essential bool
	// Sharded is set if the replicas of one workload lead through many locks, which
	// come and go.
	Sharded bool
	// OnDemand is set if the lock is taken only while there is a use for it.
	OnDemand bool
	// RevisionLabel, if set, is the pod label that tells apart installations which
	// are meant to compete for the lock.
	RevisionLabel string
	// Common is set if every installation in the namespace competes for the lock.
	Common bool

	// Untouchable, if set, is why nothing may ever be written, and Instead is what
	// to do; InsteadArgs are kubectl's for that, if there is a command.
	Untouchable, Instead string
	InsteadArgs          []string
	// Hazard, if set, is the harm that stepping the leader down does.
	Hazard string
	// Caveat, if set, is what to know before stepping the leader down.
	Caveat string
}

// ProductOf returns the zero Product for a lock of no particular product.
func ProductOf(l lock.Lock) Product {
	name, inKubeSystem := l.Object.GetName(), l.Object.GetNamespace() == "kube-system"
	named := func(names ...string) bool { return slices.Contains(names, name) }

	switch {
	case l.Format == lock.FormatHeartbeat:
		return Product{
			Name:        l.Purpose,
			Untouchable: "it is not an election (" + l.Purpose + "), and a write can get its owner declared dead",
			Instead:     "act on what owns it: drain the node, or restart the pod",
		}
	case l.Format == lock.FormatPatroni:
		scope := l.Object.GetLabels()["cluster-name"]
		if scope == "" {
			scope = strings.TrimSuffix(name, "-leader")
		}
		return Product{
			Name:        "Patroni",
			Untouchable: "taking Patroni's lock stops the primary at once, and can lose commits",
			Instead:     "use Patroni's own switchover",
			InsteadArgs: []string{"exec", "-it", "pod/" + cmp.Or(l.Holder, "POD"), "--", "patronictl", "switchover", scope},
		}
	case l.Format == lock.FormatFlink:
		return Product{
			Name:        "Flink",
			Untouchable: "Flink keeps its recovery pointers in this ConfigMap, and losing the lock restarts its jobs",
			Instead:     "delete the leading JobManager's pod",
		}
	case l.Format == lock.FormatPekko:
		return Product{
			Name:            "Pekko",
			OnDemand:        true,
			DefaultDuration: 120 * time.Second,
			Untouchable:     "any write makes Pekko's next heartbeat fail, and its split-brain resolver and singletons rest on this lease",
			Instead:         "make the member leave its cluster, by deleting its pod or through Pekko Management",
		}
	case l.Format == lock.FormatPython:
		return Product{
			Name:   "the Python client",
			Caveat: "the Python client reports the loss but leaves its worker thread running; unless the program exits then, restart its pod",
		}
	case l.HolderKey != "" || isIstioLock(name):
		return Product{
			Name: "Istio", Program: "istiod", Image: "pilot", Remote: strings.HasPrefix(l.HolderKey, "^"),
			Sharded: true, RevisionLabel: "istio.io/rev", Common: named("istio-leader", "istio-namespace-controller-election"),
			// These are named after a revision, and outlive it.
			OnDemand: strings.HasPrefix(name, "istio-gateway-") && l.Holder == "",
		}
	case isBucket(name):
		return Product{Name: "Knative", Sharded: true}
	case named("kyvernopre"):
		return Product{Name: "Kyverno", OnDemand: true}
	case strings.HasPrefix(name, "longhorn-manager-") && strings.HasSuffix(name, "-lock"):
		return Product{
			Name:        "Longhorn",
			OnDemand:    true,
			Untouchable: "Longhorn takes this lock to upgrade and to set up its webhooks, and must not be interrupted",
			Instead:     "restart the longhorn-manager pod that holds it",
		}
	case inKubeSystem && named("k3s", "k3s-etcd", "rke2", "rke2-etcd"):
		return Product{
			Name: strings.TrimSuffix(name, "-etcd"), HostProcess: true, ControlPlane: true,
			Hazard: "the whole server process on that node exits when it loses this lock, API server and etcd member included",
		}
	case named("plndr-cp-lock"):
		return Product{
			Name: "kube-vip", Program: "kube-vip", ControlPlane: true,
			Hazard: "the control plane's virtual IP goes unanswered until there is a new leader, which may cut this very connection",
		}
	case named("plndr-svcs-lock") || strings.HasPrefix(name, "kubevip-"):
		return Product{
			Name: "kube-vip", Program: "kube-vip", Sharded: !named("plndr-svcs-lock"), OnDemand: !named("plndr-svcs-lock"),
			Hazard: "the virtual IP goes unanswered until there is a new leader, and some releases never campaign again",
		}
	case strings.HasPrefix(name, "cilium-l2announce"):
		return Product{
			Name: "Cilium L2 announcements", Program: "cilium", Sharded: true, OnDemand: true,
			Hazard: "the Service's address goes unanswered until there is a new leader",
		}
	case named("cilium-operator-resource-lock"):
		return Product{Name: "Cilium", Program: "cilium-operator", RandomSuffix: 10}
	case inKubeSystem && named("kube-controller-manager", "kube-scheduler", "cloud-controller-manager"):
		return Product{Name: name, ControlPlane: true, Essential: !named("cloud-controller-manager")}
	case inKubeSystem && named("leader-election-controller"):
		return Product{Name: "kube-apiserver", Program: "kube-apiserver", ControlPlane: true}
	}
	return Product{}
}

func isIstioLock(name string) bool {
	rest, ok := strings.CutPrefix(name, "istio-")
	return ok && (strings.HasPrefix(rest, "gateway-deployment") || strings.HasPrefix(rest, "gateway-status-leader") || slices.Contains([]string{
		"leader", "namespace-controller-election", "analyze-leader", "serviceexport-controller-election", "node-untaint", "ip-autoallocate", "status-leader",
	}, rest))
}

// isBucket reports whether a name ends in NN-of-MM, as Knative's and Tekton's do.
func isBucket(name string) bool {
	rest, total := cutLast(name)
	rest, ok := strings.CutSuffix(rest, "-of")
	return ok && isOrdinal(total) && isOrdinal(rest[strings.LastIndexAny(rest, ".-")+1:])
}

// defaultLock returns the lock that a container takes unless its flags say
// otherwise. An empty namespace is the pod's own.
func defaultLock(c snapshot.Container) (key snapshot.Key, known bool) {
	is := func(program string) bool { return c.Name == program || path.Base(Repository(c.Image)) == program }
	switch {
	case is("cert-manager-controller"):
		return snapshot.Key{Namespace: "kube-system", Name: "cert-manager-controller"}, true
	case is("cert-manager-cainjector"):
		return snapshot.Key{Namespace: "kube-system", Name: "cert-manager-cainjector-leader-election"}, true
	case strings.HasSuffix(Repository(c.Image), "ingress-nginx/controller"):
		return snapshot.Key{Name: "ingress-controller-leader"}, true
	}
	return snapshot.Key{}, false
}

// isSidecar reports whether a container is one of those that are put beside a
// controller, and take no part in its election.
func isSidecar(container string) bool {
	return slices.Contains([]string{"istio-proxy", "linkerd-proxy", "kube-rbac-proxy", "vault-agent", "cloud-sql-proxy"}, container)
}

// certManagerSuffix follows the host name in the identity of cert-manager's
// controller.
const certManagerSuffix = "-external-cert-manager-controller"

// isNodeAgent reports whether a workload is one of those that run with
// hostNetwork on most nodes, and hold no lock under the node's name.
func isNodeAgent(workload string) bool {
	return slices.Contains([]string{
		"kube-proxy", "etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager",
		"aws-node", "calico-node", "canal", "cilium", "cilium-envoy", "kindnet", "kube-flannel-ds", "kube-router", "weave-net",
		"node-local-dns", "node-exporter", "prometheus-node-exporter",
	}, workload)
}
