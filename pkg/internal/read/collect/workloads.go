package collect

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// findLocksOfWorkloads looks for the locks of the workloads that the question
// names. Besides their own namespace it always tries those that their flags name
// and kube-system, cert-manager's default; and if that finds none, all.
func (s *reader) findLocksOfWorkloads(ctx context.Context) {
	if s.q.Namespace == "" {
		return
	}
	named := s.readNamedWorkloads(ctx)
	namespaces := sets.New(metav1.NamespaceSystem)
	consider := func(t *snapshot.Template) {
		for _, c := range t.Containers {
			if namespace, _ := c.Flag(product.LockNamespace); len(validation.IsDNS1123Label(namespace)) == 0 {
				namespaces.Insert(namespace)
			}
		}
	}
	for w := range named {
		if known := s.snap.Workloads[w]; known != nil {
			consider(known.Template)
		}
		for _, pod := range s.answer().PodIndex.PodsOf(w) {
			consider(pod.Template)
		}
	}
	s.searchLocks(ctx, sets.List(namespaces.Delete(s.q.Namespace)))
	s.findOwnersOfNamed(ctx)

	if len(s.answer().Missing) > 0 {
		s.readEvents(ctx, slices.DeleteFunc(slices.Clone(s.answer().All), func(e *election.Election) bool { return !e.Troubled() }))
	}
	if len(s.answer().Missing) > 0 {
		s.searchLocks(ctx, []string{""})
	}
}

// readNamedWorkloads reads the workloads and their pods, and returns them.
func (s *reader) readNamedWorkloads(ctx context.Context) sets.Set[snapshot.WorkloadRef] {
	refs := slices.DeleteFunc(slices.Clone(s.q.Refs), func(r election.Ref) bool { return r.WorkloadKind == "" })
	each(refs, func(r election.Ref) {
		// Its pods show well enough that a workload exists, so this may fail.
		_, _ = s.get(ctx, cluster.Query{Resource: snapshot.ResourceOf(r.WorkloadKind)}, snapshot.Key{Namespace: s.q.Namespace, Name: r.Name})
	})
	named := sets.New[snapshot.WorkloadRef]()
	for _, r := range refs {
		w := snapshot.WorkloadRef{Kind: r.WorkloadKind, Namespace: s.q.Namespace, Name: r.Name}
		if r.WorkloadKind == election.KindPod {
			pod := s.snap.Pods[snapshot.Key{Namespace: w.Namespace, Name: w.Name}]
			if pod == nil {
				continue
			}
			w, _ = s.answer().PodIndex.WorkloadOf(pod)
			w.Namespace = pod.Namespace
		}
		named.Insert(w)
	}
	s.readReplicas(ctx, named)
	return named
}

// findOwnersOfNamed reads the namespace's ReplicaSets if a Deployment was not
// found through its pods' names.
func (s *reader) findOwnersOfNamed(ctx context.Context) {
	if slices.ContainsFunc(s.answer().Missing, func(err *election.NotFoundError) bool { return err.Ref.WorkloadKind == snapshot.KindDeployment }) {
		_ = s.list(ctx, cluster.Query{Resource: snapshot.ReplicaSets, Namespace: s.q.Namespace, Brief: true, Cached: true})
	}
}

// searchLocks is readOtherLocks for a workload's lock. A failure is a gap only where
// it bears on the answer.
func (s *reader) searchLocks(ctx context.Context, namespaces []string) {
	var gaps []snapshot.Gap
	each(namespaces, func(namespace string) {
		failed := s.readOtherLocks(ctx, namespace)
		s.update(func() { gaps = append(gaps, failed...) })
	})
	s.confirm(ctx, s.answer().Elections)

	used := sets.New[string]()
	for _, e := range s.answer().Elections {
		used.Insert(e.Namespace)
	}
	for _, gap := range gaps {
		if used.Has(gap.Namespace) || namespaces[0] == "" && (gap.Resource == snapshot.Leases || len(s.answer().Missing) > 0) {
			s.update(func() { s.snap.Miss(gap.Resource, gap.Namespace, gap.Reason) })
		}
	}
}

// readOtherLocks adds the locks of a namespace, or of all, that the question did
// not name. It keeps the readings that there are already. It returns what failed,
// and does not record that as a gap.
func (s *reader) readOtherLocks(ctx context.Context, namespace string) []snapshot.Gap {
	s.mu.Lock()
	listed := s.snap.Listed(snapshot.Leases, namespace)
	s.mu.Unlock()
	if listed {
		return nil
	}
	other := newReader(s.client, election.Question{})
	each(snapshot.LockKinds(), func(kind lock.Kind) { _ = other.listLocks(ctx, LockQuery(kind, namespace)) })
	other.readData(ctx)
	other.readStamps(ctx)
	for _, q := range other.refused {
		other.snap.Miss(q.Resource, "", snapshot.Reason{Kind: snapshot.Forbidden})
	}
	s.update(func() {
		for key, reading := range other.snap.Locks {
			if _, known := s.snap.Locks[key]; !known {
				s.snap.Locks[key] = reading
			}
		}
		for scope, extent := range other.snap.Covered {
			s.snap.Record(scope, extent)
		}
	})
	return other.snap.Gaps
}
