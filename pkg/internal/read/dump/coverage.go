package dump

import (
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Only a saved snapshot says what it covers. For other dumps that is inferred
// from how kubectl lists: some kinds, in one namespace or in all.

// listing has the namespaces in which each resource occurs, in a part of a file.
type listing map[snapshot.Resource]sets.Set[string]

func (l *listing) add(scope snapshot.Scope) {
	if *l == nil {
		*l = listing{}
	}
	if (*l)[scope.Resource] == nil {
		(*l)[scope.Resource] = sets.New[string]()
	}
	(*l)[scope.Resource].Insert(scope.Namespace)
}

// coverList takes each kind in a list to be complete in all of the list's
// namespaces, and everywhere if it occurs in several. For pods, whose absence
// is a verdict, one of these has to be kube-system, as in an unfiltered list.
func (s *source) coverList() {
	all := sets.New[string]()
	for _, namespaces := range s.list.listing {
		all = all.Union(namespaces)
	}
	all.Delete("")
	for r, own := range s.list.listing {
		if !r.Namespaced() || len(own) > 1 && (r != snapshot.Pods || own.Has(metav1.NamespaceSystem)) {
			s.cover(r, sets.New(""))
		} else {
			s.cover(r, all)
		}
	}
}

// coverLoose covers only the namespaces in which a kind occurs. A file of
// one object says nothing of the others, except that collectors split lists of locks so.
func (s *source) coverLoose() {
	for r, namespaces := range s.loose {
		if r.HoldsLocks() || s.objects > 1 {
			s.cover(r, namespaces)
		}
	}
}

func (s *source) cover(r snapshot.Resource, namespaces sets.Set[string]) {
	if s.origin.Content == layout.Objects && r.GroupVersionKind().Group == rbacv1.GroupName {
		return // Collectors take only some roles and bindings.
	}
	for namespace := range namespaces {
		s.snap.Record(snapshot.Scope{Resource: r, Namespace: namespace}, snapshot.Inferred)
	}
}

func (s *source) miss(l listing, reason string) {
	for r, namespaces := range l {
		for namespace := range namespaces {
			s.snap.Miss(r, namespace, snapshot.Because(reason))
		}
	}
}

// abandon records that the file was read only in part.
func (s *source) abandon() {
	const reason = "a file is damaged"
	s.miss(s.list.listing, reason)
	s.miss(s.loose, reason)
	s.list = list{}
}

// missAbsentKinds reports those that every answer depends on, if they are absent
// altogether or from the namespace of a lock. Other kinds are merely not covered,
// which whatever needs them will find.
func (c *collector) missAbsentKinds() {
	namespaces := sets.New[string]()
	for key, reading := range c.snap.Locks {
		if c.origins[key].at.IsZero() && reading.Locks[0].Format != lock.FormatHeartbeat { // A saved snapshot has its own gaps.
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
