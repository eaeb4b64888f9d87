package product

import corev1 "k8s.io/api/core/v1"

// k0s keeps the elections of its controllers among the node heartbeats.
func k0s() []Product {
	return []Product{{
		Name: "k0s", matches: []match{{namespace: corev1.NamespaceNodeLease, names: []string{"k0s-*"}}}, HostProcess: true, ControlPlane: true,
	}}
}
