package dump

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Only a saved snapshot says what it covers. For other dumps that is inferred
// from how kubectl lists: some kinds, in one namespace or in all.

// listing has the scopes that occur in a part of a file.
type listing = sets.Set[snapshot.Scope]

// coverList takes each kind in a list to be complete in all of the list's
// namespaces, and everywhere if it occurs in several. For pods, whose absence
// is a verdict, one of these has to be kube-system, as in an unfiltered list.
func (s *source) coverList() {
	all := sets.New[string]()
	for scope := range s.list.listing {
		all.Insert(scope.Namespace)
	}
	all.Delete("")
	for r, own := range namespacesOf(s.list.listing) {
		covered := all
		if !r.Namespaced() || len(own) > 1 && (r != snapshot.Pods || slices.Contains(own, metav1.NamespaceSystem)) {
			covered = sets.New("")
		}
		for namespace := range covered {
			s.cover(snapshot.Scope{Resource: r, Namespace: namespace})
		}
	}
}

func namespacesOf(l listing) map[snapshot.Resource][]string {
	namespaces := map[snapshot.Resource][]string{}
	for scope := range l {
		namespaces[scope.Resource] = append(namespaces[scope.Resource], scope.Namespace)
	}
	return namespaces
}

// coverLoose covers only the namespaces in which a kind occurs. A file of
// one object says nothing of the others, except that collectors split lists of locks so.
func (s *source) coverLoose() {
	for scope := range s.loose {
		if scope.Resource.HoldsLocks() || s.objects > 1 {
			s.cover(scope)
		}
	}
}

// cover leaves out a bundle's roles and bindings, since collectors take only some.
func (s *source) cover(scope snapshot.Scope) {
	if s.origin.Content != layout.Objects || scope.Resource.GroupVersionKind().Group != rbacv1.GroupName {
		s.snap.Record(scope, snapshot.Inferred)
	}
}

func (s *source) miss(l listing, reason string) {
	for scope := range l {
		s.snap.Miss(scope.Resource, scope.Namespace, snapshot.Because(reason))
	}
}

// missAbsentKinds reports those that every answer depends on, if they are absent
// altogether or from the namespace of a lock. Other kinds are merely not covered,
// which whatever needs them will find.
func (c *collector) missAbsentKinds() {
	namespaces := sets.New[string]()
	for key, reading := range c.snap.Locks {
		if reading.At.IsZero() && reading.Locks[0].Format != lock.FormatHeartbeat { // A saved snapshot has its own gaps.
			namespaces.Insert(key.Namespace)
		}
	}
	for _, r := range []snapshot.Resource{snapshot.Leases, snapshot.ConfigMaps, snapshot.Endpoints, snapshot.Pods} {
		if !c.dumped.Has(r) {
			c.snap.Miss(r, "", snapshot.Reason{Kind: snapshot.NotDumped})
			continue
		}
		for namespace := range namespaces {
			if !c.snap.Covers(r, namespace) {
				c.snap.Miss(r, namespace, snapshot.Reason{Kind: snapshot.NotDumped})
			}
		}
	}
}
