package snapshot

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Resource is a kind of object, by the plural name that RBAC rules use.
type Resource string

// The resources that are read.
const (
	Leases          Resource = "leases"
	ConfigMaps      Resource = "configmaps"
	Endpoints       Resource = "endpoints"
	LeaseCandidates Resource = "leasecandidates"
	Pods            Resource = "pods"
	Nodes           Resource = "nodes"
	Namespaces      Resource = "namespaces"
	Events          Resource = "events"
	Deployments     Resource = "deployments"
	ReplicaSets     Resource = "replicasets"
	StatefulSets    Resource = "statefulsets"
	DaemonSets      Resource = "daemonsets"

	Services            Resource = "services"
	EndpointSlices      Resource = "endpointslices"
	ValidatingWebhooks  Resource = "validatingwebhookconfigurations"
	MutatingWebhooks    Resource = "mutatingwebhookconfigurations"
	Roles               Resource = "roles"
	RoleBindings        Resource = "rolebindings"
	ClusterRoles        Resource = "clusterroles"
	ClusterRoleBindings Resource = "clusterrolebindings"
	// AccessReviews are asked for, never listed.
	AccessReviews Resource = "subjectaccessreviews"
	// PodLogs has no kind, and occurs only in a Gap.
	PodLogs Resource = "pods/log"
)

// kinds is a constant table of the preferred version and kind of each Resource.
var kinds = map[Resource]schema.GroupVersionKind{
	Leases:          {Group: "coordination.k8s.io", Version: "v1", Kind: "Lease"},
	ConfigMaps:      {Version: "v1", Kind: "ConfigMap"},
	Endpoints:       {Version: "v1", Kind: "Endpoints"},
	LeaseCandidates: {Group: "coordination.k8s.io", Version: "v1beta1", Kind: "LeaseCandidate"},
	Pods:            {Version: "v1", Kind: "Pod"},
	Nodes:           {Version: "v1", Kind: "Node"},
	Namespaces:      {Version: "v1", Kind: "Namespace"},
	Events:          {Version: "v1", Kind: "Event"},
	Deployments:     {Group: "apps", Version: "v1", Kind: "Deployment"},
	ReplicaSets:     {Group: "apps", Version: "v1", Kind: "ReplicaSet"},
	StatefulSets:    {Group: "apps", Version: "v1", Kind: "StatefulSet"},
	DaemonSets:      {Group: "apps", Version: "v1", Kind: "DaemonSet"},

	Services:            {Version: "v1", Kind: "Service"},
	EndpointSlices:      {Group: "discovery.k8s.io", Version: "v1", Kind: "EndpointSlice"},
	ValidatingWebhooks:  {Group: "admissionregistration.k8s.io", Version: "v1", Kind: "ValidatingWebhookConfiguration"},
	MutatingWebhooks:    {Group: "admissionregistration.k8s.io", Version: "v1", Kind: "MutatingWebhookConfiguration"},
	Roles:               {Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "Role"},
	RoleBindings:        {Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "RoleBinding"},
	ClusterRoles:        {Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole"},
	ClusterRoleBindings: {Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRoleBinding"},
	AccessReviews:       {Group: "authorization.k8s.io", Version: "v1", Kind: "SubjectAccessReview"},
}

// GroupVersionKind returns the kind of r, in the version whose Go type is used.
func (r Resource) GroupVersionKind() schema.GroupVersionKind { return kinds[r] }

// ResourceOf returns the Resource of a kind such as "Lease", or "".
func ResourceOf[Kind lock.Kind | string](kind Kind) Resource {
	for r, gvk := range kinds {
		if gvk.Kind == string(kind) {
			return r
		}
	}
	return ""
}

// LockKinds returns the kinds that hold locks, the usual one first.
func LockKinds() []lock.Kind {
	return []lock.Kind{lock.Lease, lock.ConfigMap, lock.Endpoints}
}

// LockKind returns the kind of r, for a resource that holds locks.
func (r Resource) LockKind() lock.Kind { return lock.Kind(kinds[r].Kind) }

// HoldsLocks reports whether r is one of the LockKinds.
func (r Resource) HoldsLocks() bool { return r == Leases || r == ConfigMaps || r == Endpoints }

// Namespaced reports whether objects of r are in namespaces.
func (r Resource) Namespaced() bool {
	return !slices.Contains([]Resource{Nodes, Namespaces, ValidatingWebhooks, MutatingWebhooks, ClusterRoles, ClusterRoleBindings, AccessReviews}, r)
}
