// Package snapshot holds what was read from a cluster or from files, and what
// could not be read. Everything that decides works on a Snapshot, so it gives
// the same answer whatever the source.
//
// Objects are cut down to the fields that some decision needs as they are
// added. That bounds memory, and keeps secrets out of all that follows.
package snapshot

import (
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1beta1 "k8s.io/api/coordination/v1beta1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Key names an object of a known kind.
type Key = types.NamespacedName

// Object is any Kubernetes object.
type Object interface {
	metav1.Object
	runtime.Object
}

// KeyOf returns the namespace and name of obj.
func KeyOf(obj metav1.Object) Key {
	return Key{Namespace: obj.GetNamespace(), Name: obj.GetName()}
}

// Snapshot is not safe for concurrent use.
type Snapshot struct {
	Evidence

	Locks     map[LockKey]Reading
	Pods      map[Key]*Pod
	Nodes     map[string]*Node
	Workloads map[WorkloadRef]*Workload
	// Candidates have only the name of their Lease, and their times.
	Candidates map[Key]*coordinationv1beta1.LeaseCandidate
	Events     map[Key]*Event

	// ServerVersion is the API server's, if it was asked for.
	ServerVersion string
	// Runs has what electors logged. Termination messages are in each Exit instead.
	Runs []electorlog.Run
	// ProbeFailures is by the name of the Event.
	ProbeFailures map[Key]*ProbeFailure

	// The rest explains why an election fails.

	NamespaceLabels map[string]labels.Set
	Webhooks        map[WebhookConfig][]*Webhook
	Services        map[Key]*corev1.Service
	// Slices have only the addresses that are ready. An Endpoints object is kept as one too.
	Slices   map[Key]*discoveryv1.EndpointSlice
	Roles    map[Key]*Role
	Bindings map[Key]*Binding
	// Allowed has the API server's answers to SubjectAccessReviews.
	Allowed map[Access]bool
	// EmptyConfigMaps has the ConfigMaps without record, data or owner, and when each was
	// created. Only its name can show that one is meant as a lock.
	EmptyConfigMaps map[Key]time.Time

	templates map[WorkloadRef]*Template
}

// New returns an empty snapshot.
func New() *Snapshot {
	return &Snapshot{
		Locks:      map[LockKey]Reading{},
		Pods:       map[Key]*Pod{},
		Nodes:      map[string]*Node{},
		Workloads:  map[WorkloadRef]*Workload{},
		Candidates: map[Key]*coordinationv1beta1.LeaseCandidate{},
		Events:     map[Key]*Event{},
		templates:  map[WorkloadRef]*Template{},

		ProbeFailures:   map[Key]*ProbeFailure{},
		NamespaceLabels: map[string]labels.Set{},
		Webhooks:        map[WebhookConfig][]*Webhook{},
		Services:        map[Key]*corev1.Service{},
		Slices:          map[Key]*discoveryv1.EndpointSlice{},
		Roles:           map[Key]*Role{},
		Bindings:        map[Key]*Binding{},
		Allowed:         map[Access]bool{},
		EmptyConfigMaps: map[Key]time.Time{},
	}
}

// Empty reports whether s has nothing that could tell of an election.
func (s *Snapshot) Empty() bool { return len(s.Locks)+len(s.Pods)+len(s.Events)+len(s.Runs) == 0 }

// Origin says how an object was read.
type Origin struct {
	// At is the time at which the object is known to have been as it is.
	At time.Time
	// Brief is set if only the metadata was read.
	Brief bool
	// Cached is set if it came from the API server's cache, which may lag.
	Cached bool
}

// Add puts what matters of obj in the snapshot, in place of any earlier reading
// of it. Objects that bear on no election are dropped.
func (s *Snapshot) Add(obj Object, from Origin) {
	switch o := obj.(type) {
	case *corev1.Pod:
		s.addPod(o, from.Brief)
	case *corev1.Node:
		s.addNode(o, from.Brief)
	case *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *appsv1.DaemonSet:
		s.addWorkload(o, from.Brief)
	case *coordinationv1beta1.LeaseCandidate: // Older versions decode into this type too.
		spec := coordinationv1beta1.LeaseCandidateSpec{LeaseName: o.Spec.LeaseName, PingTime: o.Spec.PingTime, RenewTime: o.Spec.RenewTime}
		s.Candidates[KeyOf(o)] = &coordinationv1beta1.LeaseCandidate{ObjectMeta: named(KeyOf(o)), Spec: spec}
	case *corev1.Namespace:
		s.NamespaceLabels[o.Name] = o.Labels
	case *corev1.Event:
		s.addEvent(o)
		s.addProbeFailure(o)
	default:
		if locks := lock.Decode(obj); len(locks) > 0 {
			s.Locks[LockKeyOf(locks[0])] = Reading{Locks: locks, At: from.At, ManagedTime: s.ManagedTime, Cached: from.Cached}
		} else if !from.Brief {
			s.addSurroundings(obj)
		}
	}
}

// addSurroundings takes the objects that can stand in an elector's way.
func (s *Snapshot) addSurroundings(obj Object) {
	switch o := obj.(type) {
	case *corev1.ConfigMap:
		if len(o.Data)+len(o.BinaryData)+len(o.OwnerReferences) == 0 {
			s.EmptyConfigMaps[KeyOf(o)] = o.CreationTimestamp.UTC()
		}
	case *corev1.Service:
		s.addService(o)
	case *corev1.Endpoints: //nolint:staticcheck // Dumps of older clusters have no EndpointSlices.
		s.addEndpoints(o)
	case *discoveryv1.EndpointSlice:
		s.addSlice(o)
	case *admissionv1.ValidatingWebhookConfiguration:
		s.addWebhooks(WebhookConfig{ValidatingWebhooks, o.Name}, o.Webhooks)
	case *admissionv1.MutatingWebhookConfiguration:
		s.addMutating(o)
	case *rbacv1.Role:
		s.addRole(KeyOf(o), o.Rules, false)
	case *rbacv1.ClusterRole:
		s.addRole(Key{Name: o.Name}, o.Rules, o.AggregationRule != nil)
	case *rbacv1.RoleBinding:
		s.addBinding(KeyOf(o), o.RoleRef, o.Subjects)
	case *rbacv1.ClusterRoleBinding:
		s.addBinding(Key{Name: o.Name}, o.RoleRef, o.Subjects)
	case *authorizationv1.SubjectAccessReview:
		s.addReview(o)
	}
}
