package collect

import (
	"context"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// retryByNamespace serves a user with rights in only some namespaces, and reports whether
// it found Leases that way. Leases are tried in every namespace that can be found, and
// the rest only where there is reason to, so as not to send thousands of requests that
// will be refused.
func (s *reader) retryByNamespace(ctx context.Context) (foundLeases bool) {
	refused := func(r snapshot.Resource) bool {
		gap, _ := s.snap.Failure(r, "")
		return gap.Forbidden()
	}
	others := slices.DeleteFunc([]snapshot.Resource{snapshot.ConfigMaps, snapshot.Endpoints, snapshot.Pods}, func(r snapshot.Resource) bool { return !refused(r) })
	namespaces := sets.New(s.q.Fallback...)
	switch {
	case refused(snapshot.Leases):
		everywhere := namespaces.Clone()
		_, _ = s.client.List(ctx, list(snapshot.Namespaces, "").metadataOnly().Query, func(obj snapshot.Object, _ snapshot.Origin) {
			everywhere.Insert(obj.GetName())
		}) // If that is refused too, the fallback is all there is.
		readable := s.retryIn(ctx, snapshot.Leases, everywhere)
		namespaces.Insert(readable...)
		foundLeases = len(readable) > 0
	case len(others) == 0:
		return false
	default:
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
	each(others, func(r snapshot.Resource) { s.retryIn(ctx, r, namespaces) })
	s.confirmNew(ctx)
	return foundLeases
}

// retryIn returns the namespaces in which r could be read, and names them in its gap.
func (s *reader) retryIn(ctx context.Context, r snapshot.Resource, namespaces sets.Set[string]) (readable []string) {
	var needs []need
	for _, namespace := range sets.List(namespaces) {
		n := list(r, namespace)
		if r.HoldsLocks() {
			n = askedLocks(s.q, r.LockKind(), namespace)[0]
		}
		needs = append(needs, n.ifPossible())
	}
	s.read(ctx, needs...)
	for _, n := range needs {
		if err := s.outcome(n.request); err == nil {
			readable = append(readable, n.Namespace)
		} else if !apierrors.IsForbidden(err) {
			s.miss(r, n.Namespace, err)
		}
	}
	where := strings.Join(readable, ", ")
	if len(readable) > 5 {
		where = fmt.Sprintf("%d namespaces", len(readable))
	}
	if where != "" {
		s.update(func() { s.snap.Explain(snapshot.Scope{Resource: r}, "read only in "+where) })
	}
	return readable
}
