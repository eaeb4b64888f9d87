package collect

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// fewObjects is how many single requests are cheaper than one list from the
// server's cache.
const fewObjects = 32

// fewHolders is the same for pods, which are far more.
const fewHolders = 128

func (s *reader) add(obj snapshot.Object, from snapshot.Origin) {
	s.update(func() {
		if from.Brief && lock.NeedsData(obj) {
			s.needData = append(s.needData, snapshot.KeyOf(obj))
			return
		}
		switch obj.(type) {
		case *corev1.Pod, *appsv1.Deployment, *appsv1.ReplicaSet, *appsv1.StatefulSet, *appsv1.DaemonSet:
			s.podIndex = nil
		}
		before := len(s.snap.Locks)
		if s.snap.Add(obj, from); len(s.snap.Locks) > before && obj.GetNamespace() != corev1.NamespaceNodeLease {
			if s.lockCount++; s.lockCount == fewHolders+1 {
				close(s.manyLocks)
			}
		}
	})
}

// miss records err, if it is not nil, as a gap.
func (s *reader) miss(r snapshot.Resource, namespace string, err error) {
	if err != nil {
		s.update(func() { s.snap.Miss(r, namespace, cluster.GapReason(err)) })
	}
}

// record notes that a whole scope was read, or why not. A resource that the
// server does not have is one of which there are none.
func (s *reader) record(r snapshot.Resource, namespace string, err error) {
	if err != nil && !apierrors.IsNotFound(err) {
		s.miss(r, namespace, err)
		return
	}
	extent := snapshot.Whole
	if r.HoldsLocks() && len(s.lockNames()) > 0 {
		extent = snapshot.Named
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// An answer has no copy of this, and only tracing holders asks for it.
	if s.snap.Record(snapshot.Scope{Resource: r, Namespace: namespace}, extent); r == snapshot.Pods || r == snapshot.Nodes {
		s.latest = nil
	}
}

// list adds all that q selects.
func (s *reader) list(ctx context.Context, q cluster.Query) error {
	_, err := s.client.List(ctx, q, s.add)
	return err
}

// get adds one object, and reports whether it exists.
func (s *reader) get(ctx context.Context, q cluster.Query, key snapshot.Key) (found bool, err error) {
	q.Namespace = key.Namespace
	obj, from, err := s.client.Get(ctx, q, key.Name)
	if err == nil {
		s.add(obj, from)
	} else if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// fetch adds the objects with these keys that exist: one by one if they are no
// more than few, and otherwise out of a list. Either way falls back on the other
// if it is forbidden. It returns the keys for which both failed.
func (s *reader) fetch(ctx context.Context, q cluster.Query, keys sets.Set[snapshot.Key], few int, visit cluster.Visitor) (failed map[snapshot.Key]error) {
	failed = map[snapshot.Key]error{}
	fromList := func(keys sets.Set[snapshot.Key]) error {
		q := q
		if namespaces := namespacesOf(keys); len(namespaces) == 1 {
			q.Namespace = namespaces[0]
		}
		_, err := s.client.ListSome(ctx, q, keys.Has, visit)
		return err
	}
	if len(keys) > few {
		if err := fromList(keys); !apierrors.IsForbidden(err) {
			for key := range keys {
				if err != nil {
					failed[key] = err
				}
			}
			return failed
		}
	}

	forbidden := sets.New[snapshot.Key]()
	each(keys.UnsortedList(), func(key snapshot.Key) {
		q := q
		q.Namespace = key.Namespace
		obj, from, err := s.client.Get(ctx, q, key.Name)
		if err == nil {
			visit(obj, from)
			return
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		if !apierrors.IsNotFound(err) {
			failed[key] = err
		}
		if apierrors.IsForbidden(err) {
			forbidden.Insert(key)
		}
	})
	if len(forbidden) > 0 && len(keys) <= few && fromList(forbidden) == nil {
		for key := range forbidden {
			delete(failed, key)
		}
	}
	return failed
}

// fetchFew is fetch for objects that the cache may serve, with failures recorded
// as gaps.
func (s *reader) fetchFew(ctx context.Context, q cluster.Query, keys sets.Set[snapshot.Key]) {
	q.Cached = true
	for key, err := range s.fetch(ctx, q, keys, fewObjects, s.add) {
		s.miss(q.Resource, key.Namespace, err)
	}
}

func namespacesOf(keys sets.Set[snapshot.Key]) []string {
	namespaces := sets.New[string]()
	for key := range keys {
		namespaces.Insert(key.Namespace)
	}
	return sets.List(namespaces)
}
