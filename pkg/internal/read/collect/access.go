package collect

import (
	"context"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// mostReviews bounds the SubjectAccessReviews of one reader, and reviewsAtOnce
// those in flight.
const (
	mostReviews   = 120
	reviewsAtOnce = 8
)

// accessesOf returns the requests that it takes to fill the vacancies.
func accessesOf(k known) []snapshot.Access {
	accesses := sets.New[snapshot.Access]()
	for _, v := range k.Vacancies() {
		accesses.Insert(v.Accesses()...)
	}
	return accesses.UnsortedList()
}

// review asks whether accesses are allowed. The server's word is best, as it counts every
// authorizer. A review stores nothing on the server.
func (s *reader) review(ctx context.Context, accesses []snapshot.Access) {
	var failed atomic.Bool
	for batch := range slices.Chunk(accesses, reviewsAtOnce) {
		if failed.Load() || len(accesses) > mostReviews {
			return
		}
		each(batch, func(access snapshot.Access) {
			answer, err := s.client.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, access.Review(), metav1.CreateOptions{})
			if err != nil {
				failed.Store(true)
				return
			}
			s.update(func() { s.snap.Allowed[access] = answer.Status.Allowed })
		})
	}
}

// roles needs RBAC for the accesses on which the server's word was not to be had.
func roles(k known) []need {
	namespaces := sets.New[string]()
	for _, access := range accessesOf(k) {
		if _, reviewed := k.Snapshot.Allowed[access]; !reviewed {
			namespaces.Insert(access.Lock.Namespace)
		}
	}
	if len(namespaces) == 0 {
		return nil
	}
	where := k.fewOrAll(namespaces, fewNamespaces)
	return slices.Concat(
		lists(snapshot.ClusterRoles, ""), lists(snapshot.ClusterRoleBindings, ""),
		lists(snapshot.Roles, where...), lists(snapshot.RoleBindings, where...),
	)
}
