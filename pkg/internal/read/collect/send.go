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
		batches = map[cluster.Query][]request{}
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
			steps = append(steps, func() { s.settle(s.list(ctx, n.Query, visitor(n.Resource)), n.request) })
			continue
		}
		q := n.Query
		q.Namespace = ""
		batches[q] = append(batches[q], n.request)
	}
	s.mu.Unlock()
	for q, requests := range batches {
		steps = append(steps, func() { s.fetch(ctx, q, requests, visitor(q.Resource)) })
	}

	together(steps...)
	s.read(ctx, data...)
	for _, n := range needs {
		s.record(n)
	}
}

func (s *reader) settle(outcome error, requests ...request) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range requests {
		s.sent[r] = outcome
	}
}

// outcome returns nil also for a request that was not sent.
func (s *reader) outcome(r request) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.sent[r]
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

// list also notes from where a list of locks can be watched.
func (s *reader) list(ctx context.Context, q cluster.Query, visit cluster.Visitor) error {
	if q.Resource == snapshot.Leases && q.Namespace == "" && q.Fields == "" && (!s.q.Heartbeats || s.q.Namespace != "") {
		return s.listWithoutHeartbeats(ctx, q, visit)
	}
	version, err := s.client.List(ctx, q, visit)
	if err == nil && q.Resource.HoldsLocks() {
		s.watchFrom(version, q)
	}
	// To try the other versions of a young API is cheaper than discovery.
	for _, q.Version = range []string{"v1alpha2", "v1alpha1", "v1"} {
		if q.Resource == snapshot.LeaseCandidates && apierrors.IsNotFound(err) {
			_, err = s.client.List(ctx, q, visit)
		}
	}
	return err
}

func (s *reader) watchFrom(version string, q cluster.Query) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.versions[q] = version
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

// fetch reads objects of q by name: one by one if they are few, and otherwise out of a
// list. Either way falls back on the other if it is forbidden.
func (s *reader) fetch(ctx context.Context, q cluster.Query, requests []request, visit cluster.Visitor) {
	// A list of whole ConfigMaps would download the data of them all.
	mayList := q.Resource != snapshot.ConfigMaps || q.Brief
	fromList := func(requests []request) error {
		keys := sets.New(mapped(requests, request.key)...)
		_, err := s.client.List(ctx, listWith(q, namespacesOf(keys)), func(obj snapshot.Object, from snapshot.Origin) {
			if keys.Has(snapshot.KeyOf(obj)) {
				visit(obj, from)
			}
		})
		return err
	}

	many := mayList && len(requests) > mostByName(q)
	if many {
		if err := fromList(requests); !apierrors.IsForbidden(err) {
			s.settle(err, requests...)
			return
		}
	}
	each(requests, func(r request) {
		obj, from, err := s.client.Get(ctx, r.Query, r.name)
		if err == nil {
			visit(obj, from)
		} else if !apierrors.IsNotFound(err) {
			s.settle(err, r)
		}
	})
	forbidden := slices.DeleteFunc(requests, func(r request) bool { return !apierrors.IsForbidden(s.outcome(r)) })
	if mayList && !many && len(forbidden) > 0 && fromList(forbidden) == nil {
		s.settle(nil, forbidden...)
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
