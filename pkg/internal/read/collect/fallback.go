package collect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// recordList is record, except that a list that is forbidden across namespaces
// is put aside for retryByNamespace.
func (s *reader) recordList(q cluster.Query, err error) {
	if q.Namespace == "" && apierrors.IsForbidden(err) {
		s.update(func() { s.refused = append(s.refused, q) })
		return
	}
	s.record(q.Resource, q.Namespace, err)
}

// retryByNamespace serves a user with rights in only some namespaces. Leases are
// tried in every namespace that can be found, and the rest only where there is
// reason to, so as not to send thousands of requests that will be refused.
func (s *reader) retryByNamespace(ctx context.Context) {
	refused := s.refused
	s.refused = nil
	if len(refused) == 0 {
		return
	}
	namespaces := sets.New(s.q.Fallback...)
	if i := slices.IndexFunc(refused, func(q cluster.Query) bool { return q.Resource == snapshot.Leases }); i >= 0 {
		everywhere := namespaces.Clone()
		_, _ = s.client.List(ctx, cluster.Query{Resource: snapshot.Namespaces, Brief: true, Cached: true}, func(obj snapshot.Object, _ snapshot.Origin) {
			everywhere.Insert(obj.GetName())
		}) // If that is refused too, the fallback is all there is.
		readable := s.retryIn(ctx, refused[i], sets.List(everywhere))
		if len(readable) > 0 {
			s.leasesUnread = nil
		}
		namespaces.Insert(readable...)
		refused = slices.Delete(refused, i, i+1)
	} else {
		inUse := sets.New[string]()
		for _, e := range s.answer().All {
			if e.State != election.Heartbeat {
				inUse.Insert(e.Namespace)
			}
		}
		if len(inUse) <= fewObjects {
			namespaces = namespaces.Union(inUse)
		}
	}
	each(refused, func(q cluster.Query) { s.retryIn(ctx, q, sets.List(namespaces)) })
}

// retryIn returns the namespaces in which q could be read.
func (s *reader) retryIn(ctx context.Context, q cluster.Query, namespaces []string) (readable []string) {
	each(namespaces, func(namespace string) {
		q := q
		q.Namespace = namespace
		listing, err := s.client.List(ctx, q, s.add)
		if apierrors.IsForbidden(err) {
			return
		}
		s.record(q.Resource, namespace, err)
		if err != nil {
			return
		}
		s.update(func() {
			readable = append(readable, namespace)
			if q.Resource == snapshot.Pods {
				s.pods[namespace] = fromCache
			} else if q.Resource.HoldsLocks() {
				s.versions[q] = listing.ResourceVersion
			}
		})
	})
	slices.Sort(readable)
	reason := snapshot.Reason{Kind: snapshot.Forbidden}
	if n := len(readable); n > 5 {
		reason.Detail = fmt.Sprintf("read only in %d namespaces", n)
	} else if n > 0 {
		reason.Detail = "read only in " + strings.Join(readable, ", ")
	}
	s.update(func() { s.snap.Miss(q.Resource, "", reason) })
	return readable
}
