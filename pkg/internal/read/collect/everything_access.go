package collect

import (
	"context"
	"slices"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// mostReviews bounds the SubjectAccessReviews of one reader, and reviewsAtOnce
// those in flight.
const (
	mostReviews   = 120
	reviewsAtOnce = 8
)

// readAccess finds out whether the vacancies may be filled. The server's word is
// best, as it counts every authorizer; where it is not to be had, RBAC is read.
func (s *reader) readAccess(ctx context.Context, vacancies []*election.Vacancy) {
	accesses, namespaces := sets.New[snapshot.Access](), sets.New[string]()
	for _, v := range vacancies {
		for _, access := range v.Accesses() {
			accesses.Insert(access)
			namespaces.Insert(access.Lock.Namespace)
		}
	}
	if len(accesses) <= mostReviews && s.review(ctx, accesses.UnsortedList()) {
		return
	}
	queries := []cluster.Query{{Resource: snapshot.ClusterRoles}, {Resource: snapshot.ClusterRoleBindings}}
	for _, namespace := range s.fewOrAll(sets.List(namespaces)) {
		queries = append(queries, cluster.Query{Resource: snapshot.Roles, Namespace: namespace}, cluster.Query{Resource: snapshot.RoleBindings, Namespace: namespace})
	}
	each(queries, func(q cluster.Query) {
		q.Cached = true
		s.record(q.Resource, q.Namespace, s.list(ctx, q))
	})
}

// review reports whether it got every answer. A review stores nothing on the
// server.
func (s *reader) review(ctx context.Context, accesses []snapshot.Access) bool {
	var failed atomic.Bool
	for batch := range slices.Chunk(accesses, reviewsAtOnce) {
		each(batch, func(access snapshot.Access) {
			answer, err := s.client.Typed.AuthorizationV1().SubjectAccessReviews().Create(ctx, access.Review(), metav1.CreateOptions{})
			if err != nil {
				failed.Store(true)
				return
			}
			s.update(func() { s.snap.Allowed[access] = answer.Status.Allowed })
		})
		if failed.Load() {
			return false
		}
	}
	return true
}
