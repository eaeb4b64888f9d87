// Package manifest works out what a cluster would hold if some manifests were applied to it.
// Unlike a dump, manifests are complete: a role that they lack does not exist.
package manifest

import (
	"cmp"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// FromCluster reports whether obj has anything that only a cluster gives it.
func FromCluster(obj snapshot.Object) bool {
	switch o := obj.(type) {
	case *corev1.Event, *corev1.Node:
		return true
	case *corev1.Pod:
		if o.Status.Phase != "" {
			return true
		}
	}
	held := slices.ContainsFunc(lock.Decode(obj), func(l lock.Lock) bool { return l.Holder != "" || !l.RenewTime.IsZero() })
	return held || obj.GetResourceVersion() != "" || obj.GetUID() != ""
}

// Set is some manifests.
type Set struct {
	objects []snapshot.Object
	// unplaced has those that need a namespace, and state none.
	unplaced []snapshot.Object
}

// Add keeps a copy of obj if it bears on an election.
func (s *Set) Add(r snapshot.Resource, obj snapshot.Object) {
	if group := r.GroupVersionKind().Group; group != appsv1.GroupName && group != rbacv1.GroupName && r != snapshot.Leases {
		return
	}
	kept, _ := obj.DeepCopyObject().(snapshot.Object) // A copy has the type of its original.
	s.objects = append(s.objects, kept)
	if !r.Namespaced() {
		kept.SetNamespace("")
	} else if kept.GetNamespace() == "" {
		s.unplaced = append(s.unplaced, kept)
	}
}

// Apply returns the snapshot. Objects without a namespace go to the given one or, if that is
// empty, to the one that the bindings suggest. It returns which that is; "" if none needed one.
func (s *Set) Apply(namespace string) (snap *snapshot.Snapshot, assumed string) {
	if len(s.unplaced) > 0 {
		assumed = cmp.Or(namespace, s.meantNamespace(), metav1.NamespaceDefault)
	}
	for _, obj := range s.unplaced {
		obj.SetNamespace(assumed)
	}
	s.aggregate()
	snap = snapshot.New()
	for _, obj := range slices.Concat(builtInRoles(), s.objects) {
		snap.Add(obj, snapshot.Origin{})
	}
	for _, r := range snapshot.Resources() {
		snap.Cover(r, "")
	}
	return snap, assumed
}

// meantNamespace returns where most bindings expect the ServiceAccounts of the workloads
// without a namespace. If all workloads have one, it is where most of them are.
func (s *Set) meantNamespace() string {
	accounts, placed, votes := sets.New[string](), map[string]int{}, map[string]int{}
	var bindings []*snapshot.Binding
	for _, obj := range s.objects {
		one := snapshot.New() // Without their namespaces, two objects may have one key.
		one.Add(obj, snapshot.Origin{})
		bindings = slices.AppendSeq(bindings, maps.Values(one.Bindings))
		for _, w := range one.Workloads {
			if placed[w.Namespace]++; w.Namespace == "" {
				accounts.Insert(cmp.Or(w.ServiceAccount, "default"))
			}
		}
	}
	if len(accounts) == 0 {
		votes = placed
	}
	for _, b := range bindings {
		for _, subject := range b.Subjects {
			if subject.Kind == rbacv1.ServiceAccountKind && accounts.Has(subject.Name) {
				votes[cmp.Or(subject.Namespace, b.Namespace)]++
			}
		}
	}
	votes[""] = 0 // It wins only if no namespace has a vote.
	return slices.MaxFunc(slices.Sorted(maps.Keys(votes)), func(a, b string) int { return votes[a] - votes[b] })
}

// aggregate gives each aggregated ClusterRole the rules on locks of those that it selects.
func (s *Set) aggregate() {
	var aggregated, granting []*rbacv1.ClusterRole
	for _, obj := range s.objects {
		if role, ok := obj.(*rbacv1.ClusterRole); ok && role.AggregationRule != nil {
			aggregated = append(aggregated, role)
		} else if ok {
			role.Rules = snapshot.RulesOnLocks(role.Rules)
			if len(role.Rules) > 0 {
				granting = append(granting, role)
			}
		}
	}
	for _, role := range aggregated {
		for _, in := range role.AggregationRule.ClusterRoleSelectors {
			selector, err := metav1.LabelSelectorAsSelector(&in)
			for _, other := range granting {
				if err == nil && selector.Matches(labels.Set(other.Labels)) {
					role.Rules = append(role.Rules, other.Rules...)
				}
			}
		}
		role.AggregationRule = nil
	}
}

// builtInRoles returns those of every cluster that charts bind, with their rules on locks.
func builtInRoles() []snapshot.Object {
	all := []string{rbacv1.VerbAll}
	clusterRole := func(name string, rules ...rbacv1.PolicyRule) snapshot.Object {
		return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}, Rules: rules}
	}
	everything := rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: all}
	return []snapshot.Object{
		clusterRole("cluster-admin", everything), clusterRole("admin", everything), clusterRole("edit", everything),
		clusterRole("view"), clusterRole("system:auth-delegator"),
		&rbacv1.Role{ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: "extension-apiserver-authentication-reader"}},
	}
}
