package product

import "slices"

// IsSidecar reports whether a container is one of those that are put beside a
// controller, and take no part in its election.
func IsSidecar(container string) bool {
	return slices.Contains([]string{
		"istio-proxy", "linkerd-proxy", "kube-rbac-proxy", "oauth-proxy", "oauth2-proxy", "vault-agent", "cloud-sql-proxy", "fluent-bit",
	}, container)
}

// IsNodeAgent reports whether a workload is one of those that run with
// hostNetwork on most nodes, and hold no lock under the node's name.
func IsNodeAgent(workload string) bool {
	return slices.Contains([]string{
		"kube-proxy", "etcd", "kube-apiserver", "kube-scheduler", "kube-controller-manager",
		"aws-node", "calico-node", "canal", "cilium", "cilium-envoy", "kindnet", "kube-flannel-ds", "kube-router", "weave-net",
		"node-local-dns", "eks-pod-identity-agent", "node-exporter", "prometheus-node-exporter",
	}, workload)
}
