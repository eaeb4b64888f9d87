package collect

import (
	"context"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// readEverything reads what could explain the state of the elections. What only
// explains a failure is read only for the locks that nobody renews.
func (s *reader) readEverything(ctx context.Context) {
	namespaces := s.namespacesInPlay()
	together(
		func() { s.readNeighbours(ctx, namespaces) },
		func() { s.readWebhooks(ctx) },
	)
	s.readBlanks(ctx)
	s.readIntendedLocks(ctx)
	s.findMovedLocks(ctx)
	s.confirm(ctx, s.answer().All)
	s.findStrayWorkloads(ctx)

	vacancies := s.answer().Vacancies()
	together(
		func() { s.readAccess(ctx, vacancies) },
		func() { s.readWebhookSurroundings(ctx, vacancies) },
	)
}

// namespacesInPlay returns those of the question, its elections and their
// workloads; none if it is about all.
func (s *reader) namespacesInPlay() []string {
	if s.q.Namespace == "" {
		return nil
	}
	a, namespaces := s.answer(), sets.New(s.q.Namespace)
	for _, e := range a.Elections {
		namespaces.Insert(e.Namespace)
		for _, w := range a.PodIndex.Workloads(e) {
			namespaces.Insert(w.Namespace)
		}
	}
	return sets.List(namespaces)
}

// readNeighbours reads the other locks and pods of these namespaces: the workload
// may lead through another lock, and another workload may want this one.
func (s *reader) readNeighbours(ctx context.Context, namespaces []string) {
	together(
		func() { each(namespaces, func(namespace string) { s.readOtherLocks(ctx, namespace) }) },
		func() { s.listPods(ctx, namespaces...) },
	)
}

// readIntendedLocks follows flags that put a workload's lock in another namespace.
func (s *reader) readIntendedLocks(ctx context.Context) {
	if s.q.Namespace == "" {
		return
	}
	workloadIndex, namespaces := s.answer().Workloads(), sets.New[string]()
	for _, w := range workloadIndex.WorkloadsOf(s.q.Refs, s.q.Namespace) {
		for _, intent := range workloadIndex.IntentsOf(w) {
			if len(validation.IsDNS1123Label(intent.Lock.Namespace)) == 0 && !intent.HasKubeconfig {
				namespaces.Insert(intent.Lock.Namespace)
			}
		}
	}
	each(sets.List(namespaces.Delete(s.q.Namespace)), func(namespace string) { s.readOtherLocks(ctx, namespace) })
}

// findMovedLocks looks in all namespaces for a component of the control plane whose
// usual lock is vacant. Without the right to, doctor says that it could not.
func (s *reader) findMovedLocks(ctx context.Context) {
	if s.q.Namespace == "" {
		return
	}
	var queries []cluster.Query
	for _, v := range s.answer().Vacancies() {
		if l := v.Primary(); l != nil && l.Product().Essential && len(v.Pods) == 0 {
			for _, kind := range snapshot.LockKinds() {
				q := LockQuery(kind, "")
				q.Fields, q.Cached = fields.OneTermEqualSelector("metadata.name", l.Name()).String(), true
				queries = append(queries, q)
			}
		}
	}
	each(queries, func(q cluster.Query) {
		_, _ = s.client.List(ctx, q, func(obj snapshot.Object, from snapshot.Origin) {
			if obj.GetNamespace() != s.q.Namespace {
				s.add(obj, from)
			}
		})
	})
}

// CheckNamespace fails if the server says that a namespace does not exist. Its lists
// are merely empty then.
func CheckNamespace(ctx context.Context, client *cluster.Client, namespace string) error {
	if _, _, err := client.Get(ctx, cluster.Query{Resource: snapshot.Namespaces, Brief: true}, namespace); apierrors.IsNotFound(err) {
		return fmt.Errorf("namespace %q not found; list the namespaces with: kubectl get namespaces", namespace)
	}
	return nil
}

// findStrayWorkloads reads all pods if a vacant lock that leads to no workload is
// in a namespace where others keep their locks.
func (s *reader) findStrayWorkloads(ctx context.Context) {
	if s.podsIn("") == untried && slices.ContainsFunc(s.answer().Vacancies(), func(v *election.Vacancy) bool {
		return v.Workload.IsZero() && v.Lock.Namespace == metav1.NamespaceSystem
	}) {
		s.listPods(ctx, "")
	}
}

// readBlanks reads the ConfigMaps that the user takes for locks, though they have
// no record.
func (s *reader) readBlanks(ctx context.Context) {
	each(s.answer().Missing, func(missing *election.NotFoundError) {
		if ref := missing.Ref; s.q.Namespace != "" && ref.WorkloadKind == "" && (ref.LockKind == "" || ref.LockKind == lock.ConfigMap) {
			// Had this failed, reading the locks would have too.
			_, _ = s.get(ctx, cluster.Query{Resource: snapshot.ConfigMaps}, snapshot.Key{Namespace: s.q.Namespace, Name: ref.Name})
		}
	})
}
