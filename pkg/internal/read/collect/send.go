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
)

// errLongList is the outcome of a request for a first page that was not the last.
var errLongList = errors.New("the list has more than one page")

// read sends the requests that are new, side by side, and records what came of the needs.
// Needs of different resources may be read at the same time.
func (s *reader) read(ctx context.Context, needs ...need) {
	var (
		steps   []func()
		batches = map[cluster.Query]sets.Set[snapshot.Key]{}
	)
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
			steps = append(steps, func() { s.settle(n.request, s.list(ctx, n.request)) })
			continue
		}
		q := n.Query
		q.Namespace = ""
		if batches[q] == nil {
			batches[q] = sets.New[snapshot.Key]()
			steps = append(steps, func() { s.fetch(ctx, q, batches[q]) })
		}
		batches[q].Insert(n.key())
	}
	s.mu.Unlock()

	together(steps...)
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
	case n.optional, errors.Is(err, errLongList), n.name != "" && wider && apierrors.IsForbidden(err):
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

func (s *reader) add(obj snapshot.Object, from snapshot.Origin) {
	s.update(func() { s.snap.Add(obj, from) })
}

// smallNamespace is how many pods are read in one go, on the chance that they
// are all there are.
const smallNamespace = 250

func (s *reader) list(ctx context.Context, r request) error {
	switch {
	case r.Resource.HoldsLocks():
		return s.listLocks(ctx, r.Query)
	case r.Resource == snapshot.LeaseCandidates:
		return s.listCandidates(ctx, r.Query)
	case r.firstPage:
		listing, err := s.client.ListFirst(ctx, r.Query, smallNamespace, s.add)
		if listing.Truncated {
			return errLongList
		}
		return err
	}
	_, err := s.client.List(ctx, r.Query, s.add)
	return err
}

// listCandidates tries each version of the API, which is cheaper than discovery.
func (s *reader) listCandidates(ctx context.Context, q cluster.Query) (err error) {
	for _, q.Version = range []string{"v1beta1", "v1alpha2", "v1alpha1", "v1"} {
		if _, err = s.client.List(ctx, q, s.add); !apierrors.IsNotFound(err) {
			break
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
func (s *reader) fetch(ctx context.Context, q cluster.Query, keys sets.Set[snapshot.Key]) {
	visit := s.add
	if q.Resource.HoldsLocks() {
		locks := s.newLockBatch(q)
		defer locks.readData(ctx)
		visit = locks.add
	}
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
