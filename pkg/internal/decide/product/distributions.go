package product

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const microK8sLabel = "microk8s.io/cluster"

// NodeLabels returns the labels by which a node shows its distribution.
func NodeLabels() []string { return []string{microK8sLabel} }

// distributions run the control plane in their own way.
//
// k3s and MicroK8s run the scheduler and the controller manager in the process of
// the API server. rke2 runs them as static pods and k0s as processes of their own,
// so there they are ordinary controllers.
func distributions() []Product {
	server := func(name, stop string, essential bool, matches ...match) Product {
		return Product{
			Name: name, matches: matches, HostProcess: true, ControlPlane: true, Essential: essential,
			Hazard:  "the whole server process on that node exits when it loses this lock",
			Instead: "drain the node, check that the other servers are ready, and run this on the node: " + stop,
		}
	}
	const system, stopK3s = metav1.NamespaceSystem, "systemctl stop k3s"
	components, k3s := []string{"kube-scheduler", "kube-controller-manager"}, []string{"+k3s", "-k3s"}
	return []Product{
		server("k3s", stopK3s, false,
			match{namespace: system, names: []string{"k3s", "k3s-etcd", "k3s-cloud-controller-manager"}},
			// Other cloud providers use this name too, from a pod.
			match{namespace: system, names: []string{"cloud-controller-manager"}, versions: k3s, noPod: true}),
		server("k3s", stopK3s, true,
			match{namespace: system, names: components, versions: k3s},
			match{namespace: system, names: components, managers: []string{"k3s"}}),
		server("rke2", "systemctl stop rke2-server", false, inKubeSystem("rke2", "rke2-etcd")...),
		server("MicroK8s", "microk8s stop", true,
			match{namespace: system, names: components, nodeLabel: microK8sLabel},
			match{namespace: system, names: components, managers: []string{"kubelite"}}),
		// k0s keeps the elections of its controllers among the node heartbeats.
		{Name: "k0s", matches: []match{{namespace: corev1.NamespaceNodeLease, names: []string{"k0s-*"}}}, HostProcess: true, ControlPlane: true},
	}
}
