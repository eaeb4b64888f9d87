package lock

import (
	"slices"
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// FormatHeartbeat is a Lease that is not an election: it shows that something
// is alive, or serves as a mutex. It cannot be rewritten.
const FormatHeartbeat Format = "heartbeat"

func heartbeatFormat() format {
	return format{
		name: FormatHeartbeat,
		decode: func(obj Object) []Lock {
			lease, ok := obj.(*coordinationv1.Lease)
			if !ok {
				return nil
			}
			purpose := heartbeatPurpose(lease)
			if purpose == "" {
				return nil
			}
			l := decodeLease(lease)
			l.Purpose = purpose
			return []Lock{l}
		},
		renewalField: "renewTime",
	}
}

// heartbeatPurpose returns "" for an election. Products are named first, since
// several of them fill in every field of an election.
func heartbeatPurpose(lease *coordinationv1.Lease) string {
	labelled := func(key string) bool {
		_, ok := lease.Labels[key]
		return ok
	}
	ownedBy := func(kind string) bool {
		return slices.ContainsFunc(lease.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == kind })
	}
	spec := lease.Spec
	selfHeld := ptr.Deref(spec.HolderIdentity, "") == lease.Name
	neverAcquired := spec.AcquireTime == nil && spec.LeaseTransitions == nil && !isCoordinated(lease)

	switch {
	case lease.Namespace == corev1.NamespaceNodeLease && (selfHeld || ownedBy("Node")):
		return "node heartbeat"
	case lease.Namespace == corev1.NamespaceNodeLease && (strings.HasPrefix(lease.Name, "k0s-ctrl-") || lease.Labels["k0s.k0sproject.io/lease-type"] == "controller"):
		return "k0s controller heartbeat"
	case labelled("apiserver.kubernetes.io/identity"), lease.Labels["k8s.io/component"] == "kube-apiserver":
		return "API server identity"
	case lease.Labels["k8s-app"] == "konnectivity-server":
		return "Konnectivity server heartbeat"
	case lease.Name == "managed-cluster-lease" && (selfHeld || labelled("open-cluster-management.io/cluster-name")):
		return "Open Cluster Management heartbeat"
	case lease.Namespace == "karmada-cluster" && (selfHeld || ownedBy("Cluster")):
		return "Karmada cluster heartbeat"
	case labelled("alpha.sharding.timebertt.dev/controllerring"), labelled("alpha.sharding.timebertt.dev/clusterring"):
		return "controller shard membership"
	case ownedBy("ShareManager"):
		return "Longhorn share manager heartbeat"
	case lease.Namespace == "medik8s-leases" && (strings.HasPrefix(lease.Name, "node-") || ownedBy("Node")):
		return "medik8s node maintenance mutex"
	case !neverAcquired:
		return ""
	case lease.Name == "kyverno-health":
		return "Kyverno health check"
	case lease.Name == "vpa-admission-controller":
		return "VPA admission controller status"
	case spec == coordinationv1.LeaseSpec{}:
		return "unused Lease"
	}
	return "heartbeat"
}
