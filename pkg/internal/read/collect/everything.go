package collect

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Roster indexes all the elections that were read, asked for or not.
func (a *Answer) Roster() *election.Roster { return election.NewRoster(a.Directory, a.all) }

// HasAllLocks reports whether the Leases of a namespace were listed, and not only
// those that a question named.
func (a *Answer) HasAllLocks(namespace string) bool {
	return a.Snapshot.Covers(snapshot.Leases, namespace) && (a.Versions == nil || listsAll(a.Versions, namespace))
}

func listsAll(versions map[cluster.Query]string, namespace string) bool {
	for _, in := range []string{namespace, ""} {
		for _, fields := range []string{"", withoutNodeHeartbeats} {
			for _, cached := range []bool{false, true} {
				if _, listed := versions[cluster.Query{Resource: snapshot.Leases, Namespace: in, Fields: fields, Cached: cached}]; listed {
					return true
				}
			}
		}
	}
	return false
}

// readEverything reads what could explain the state of the elections. What only
// explains a failure is read only for the locks that nobody renews.
func (s *survey) readEverything(ctx context.Context) {
	namespaces := s.namespacesInPlay()
	together(
		func() { s.readNeighbours(ctx, namespaces) },
		func() { s.readWebhooks(ctx) },
	)
	s.readBlanks(ctx)
	s.readIntendedLocks(ctx)
	s.confirm(ctx, s.answer().all)
	s.findStrayWorkloads(ctx)

	vacancies := s.vacancies()
	together(
		func() { s.readAccess(ctx, vacancies) },
		func() { s.readWebhookSurroundings(ctx, vacancies) },
	)
}

func (s *survey) vacancies() []*election.Vacancy {
	a := s.answer()
	roster := a.Roster()
	return roster.Vacancies(a.Elections, roster.WorkloadsOf(s.q.Refs, s.q.Namespace), len(s.q.Refs) > 0)
}

// namespacesInPlay returns those of the question, its elections and their
// workloads; none if it is about all.
func (s *survey) namespacesInPlay() []string {
	if s.q.Namespace == "" {
		return nil
	}
	a, namespaces := s.answer(), sets.New(s.q.Namespace)
	for _, e := range a.Elections {
		namespaces.Insert(e.Namespace)
		for _, w := range a.Directory.Workloads(e) {
			namespaces.Insert(w.Namespace)
		}
	}
	return sets.List(namespaces)
}

// readNeighbours reads the other locks and pods of these namespaces: the workload
// may lead through another lock, and another workload may want this one.
func (s *survey) readNeighbours(ctx context.Context, namespaces []string) {
	each(namespaces, func(namespace string) {
		together(
			func() { s.readOtherLocks(ctx, namespace) },
			func() {
				if s.podsIn(namespace) < fromCache {
					s.listPods(ctx, cluster.Query{Resource: snapshot.Pods, Namespace: namespace, Cached: true})
				}
			},
		)
	})
}

// readOtherLocks leaves alone the readings that there are already. A failure is no
// gap in the answer; HasAllLocks tells of it.
func (s *survey) readOtherLocks(ctx context.Context, namespace string) {
	s.mu.Lock()
	listed := listsAll(s.versions, namespace)
	s.mu.Unlock()
	if listed {
		return
	}
	other := newSurvey(s.client, Question{})
	each(snapshot.LockKinds(), func(kind lock.Kind) { _ = other.listLocks(ctx, LockQuery(kind, namespace)) })
	s.update(func() {
		for key, reading := range other.snap.Locks {
			if _, known := s.snap.Locks[key]; !known {
				s.snap.Locks[key] = reading
			}
		}
		for q, version := range other.versions {
			s.versions[q] = version
			s.snap.Cover(q.Resource, namespace)
		}
	})
}

// readIntendedLocks follows flags that put a workload's lock in another namespace.
func (s *survey) readIntendedLocks(ctx context.Context) {
	if s.q.Namespace == "" {
		return
	}
	roster, namespaces := s.answer().Roster(), sets.New[string]()
	for _, w := range roster.WorkloadsOf(s.q.Refs, s.q.Namespace) {
		for _, intent := range roster.IntentsOf(w) {
			if len(validation.IsDNS1123Label(intent.Lock.Namespace)) == 0 && !intent.Foreign {
				namespaces.Insert(intent.Lock.Namespace)
			}
		}
	}
	each(sets.List(namespaces.Delete(s.q.Namespace)), func(namespace string) { s.readOtherLocks(ctx, namespace) })
}

// findStrayWorkloads reads all pods if a vacant lock that leads to no workload is
// in a namespace where others keep their locks.
func (s *survey) findStrayWorkloads(ctx context.Context) {
	if s.podsIn("") == untried && slices.ContainsFunc(s.vacancies(), func(v *election.Vacancy) bool {
		return v.Workload.IsZero() && v.Lock.Namespace == metav1.NamespaceSystem
	}) {
		s.listPods(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true})
	}
}

// readBlanks reads the ConfigMaps that the user takes for locks, though they have
// no record.
func (s *survey) readBlanks(ctx context.Context) {
	each(s.answer().Missing, func(missing *election.NotFoundError) {
		if ref := missing.Ref; s.q.Namespace != "" && ref.WorkloadKind == "" && (ref.LockKind == "" || ref.LockKind == lock.ConfigMap) {
			// Had this failed, reading the locks would have too.
			_, _ = s.get(ctx, cluster.Query{Resource: snapshot.ConfigMaps}, snapshot.Key{Namespace: s.q.Namespace, Name: ref.Name})
		}
	})
}
