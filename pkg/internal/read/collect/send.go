package collect

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// read sends the requests that are new, side by side, and records what came of the needs.
// Needs of different resources may be read at the same time.
func (s *reader) read(ctx context.Context, needs ...need) {
	if len(needs) == 0 {
		return
	}
	var (
		steps   []func()
		batches = map[cluster.Query]sets.Set[snapshot.Key]{}
		// data is needed of the ConfigMaps whose metadata is not enough.
		data []need
	)
	visitor := func(r snapshot.Resource) cluster.Visitor {
		return func(obj snapshot.Object, from snapshot.Origin) {
			s.update(func() { data = append(data, s.add(r, obj, from)...) })
		}
	}
	s.mu.Lock()
	// A whole scope has any list in it. Of Events, though, it has only those of locks.
	needs = slices.DeleteFunc(slices.Clone(needs), func(n need) bool {
		return n.name == "" && n.Resource != snapshot.Events && s.snap.Extent(n.Resource, n.Namespace) == snapshot.Whole
	})
	for _, n := range needs {
		if _, sent := s.sent[n.request]; sent {
			continue
		}
		s.sent[n.request] = nil
		if n.name == "" {
			steps = append(steps, func() { s.settle(n.request, s.list(ctx, n.Query, visitor(n.Resource))) })
			continue
		}
		q := n.Query
		q.Namespace = ""
		if batches[q] == nil {
			batches[q] = sets.New[snapshot.Key]()
			steps = append(steps, func() { s.fetch(ctx, q, batches[q], visitor(q.Resource)) })
		}
		batches[q].Insert(n.key())
	}
	s.mu.Unlock()

	together(steps...)
	s.read(ctx, data...)
	for _, n := range needs {
		s.record(n)
	}
}

func (s *reader) settle(r request, outcome error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sent[r] = outcome
}

// outcome returns nil also for a request that was not sent.
func (s *reader) outcome(n need) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent[n.request]
}

// record puts the outcome of a need in the Evidence.
func (s *reader) record(n need) {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, wider := s.snap.Failure(n.Resource, n.Namespace)
	switch err := s.sent[n.request]; {
	// Of a resource that the server does not have, there are none.
	case err == nil || apierrors.IsNotFound(err):
		if n.shows.Resource == "" || s.snap.Has(n.shows) && n.shows.Only != "" {
			return
		}
		s.snap.RecordPart(n.shows, n.extent)
		if n.Resource != snapshot.Pods { // Holders depend on no other coverage.
			return
		}
	case n.optional, errors.Is(err, cluster.ErrLongList), n.name != "" && wider && apierrors.IsForbidden(err):
		return
	default:
		s.snap.Miss(n.Resource, n.Namespace, cluster.GapReason(err))
	}
	s.latest = nil
}

// miss records err, if it is not nil, as a gap.
func (s *reader) miss(r snapshot.Resource, namespace string, err error) {
	if err != nil {
		s.update(func() { s.snap.Miss(r, namespace, cluster.GapReason(err)) })
	}
}

// add puts an object in the snapshot, or returns what else is needed of it. It keeps the reading
// of a lock that there is already: what has been traced rests on it. The caller holds mu.
func (s *reader) add(r snapshot.Resource, obj snapshot.Object, from snapshot.Origin) []need {
	key := snapshot.LockKey{Kind: r.LockKind(), Key: snapshot.KeyOf(obj)}
	switch _, known := s.snap.Locks[key]; {
	case known:
	case from.Brief && lock.NeedsData(obj):
		return []need{lockData(key.Key)}
	default:
		s.snap.Add(obj, from)
	}
	return nil
}

func (s *reader) list(ctx context.Context, q cluster.Query, visit cluster.Visitor) error {
	if q.Resource.HoldsLocks() {
		return s.listLocks(ctx, q, visit)
	}
	_, err := s.client.List(ctx, q, visit)
	// To try the other versions of a young API is cheaper than discovery.
	for _, q.Version = range []string{"v1alpha2", "v1alpha1", "v1"} {
		if q.Resource == snapshot.LeaseCandidates && apierrors.IsNotFound(err) {
			_, err = s.client.List(ctx, q, visit)
		}
	}
	return err
}

// mostByName returns how many objects are cheaper to get one by one than out of a list.
func mostByName(q cluster.Query) int {
	switch {
	case q.Resource == snapshot.Pods:
		return fewHolders
	case q.Cached:
		return fewObjects
	case q.Resource == snapshot.Leases:
		return 100
	}
	// With an older etcd, a consistent list makes the server load every object
	// whole, and ConfigMaps are large.
	return 500
}

// fetch reads the objects with these keys: one by one if they are few, and otherwise out
// of a list. Either way falls back on the other if it is forbidden.
func (s *reader) fetch(ctx context.Context, q cluster.Query, keys sets.Set[snapshot.Key], visit cluster.Visitor) {
	of := func(key snapshot.Key) request {
		r := request{Query: q, name: key.Name}
		r.Namespace = key.Namespace
		return r
	}
	// A list of whole ConfigMaps would download the data of them all.
	mayList := q.Resource != snapshot.ConfigMaps || q.Brief
	fromList := func(keys sets.Set[snapshot.Key]) error {
		_, err := s.client.ListSome(ctx, listWith(q, namespacesOf(keys)), cluster.Filter{ByName: keys.Has}, visit)
		return err
	}

	many := mayList && len(keys) > mostByName(q)
	if many {
		if err := fromList(keys); !apierrors.IsForbidden(err) {
			for key := range keys {
				s.settle(of(key), err)
			}
			return
		}
	}
	forbidden := sets.New[snapshot.Key]()
	each(keys.UnsortedList(), func(key snapshot.Key) {
		obj, from, err := s.client.Get(ctx, of(key).Query, key.Name)
		if err == nil {
			visit(obj, from)
		} else if !apierrors.IsNotFound(err) {
			s.settle(of(key), err)
		}
	})
	for key := range keys {
		if apierrors.IsForbidden(s.outcome(need{request: of(key)})) {
			forbidden.Insert(key)
		}
	}
	if mayList && !many && len(forbidden) > 0 && fromList(forbidden) == nil {
		for key := range forbidden {
			s.settle(of(key), nil)
		}
	}
}

// listWith returns the narrowest list that has these namespaces.
func listWith(q cluster.Query, namespaces sets.Set[string]) cluster.Query {
	if len(namespaces) == 1 {
		q.Namespace = namespaces.UnsortedList()[0]
	} else if q.Resource == snapshot.Leases && !namespaces.Has(corev1.NamespaceNodeLease) {
		q.Fields = WithoutNodeLeases
	}
	return q
}
