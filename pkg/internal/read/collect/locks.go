package collect

import (
	"context"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// withoutNodeHeartbeats selects the Leases that may be elections.
const withoutNodeHeartbeats = "metadata.namespace!=" + corev1.NamespaceNodeLease

// LockQuery returns the query for locks of a kind. Leases are small; of other
// objects only the metadata is read, which is where their records are.
func LockQuery(kind lock.Kind, namespace string) cluster.Query {
	return cluster.Query{Resource: snapshot.ResourceOf(kind), Namespace: namespace, Brief: kind != lock.Lease}
}

func (s *survey) readLocksAndPods(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pods := &sieve{ready: make(chan struct{})}
	together(
		func() {
			defer close(pods.ready)
			if err := s.readLocks(ctx, s.q.Namespace); err != nil {
				cancel(err)
				return
			}
			s.completeLocks(ctx)
			s.mu.Lock()
			defer s.mu.Unlock()
			if s.q.Depth == election.DepthNames && len(s.refused) == 0 {
				pods.fill(s.snap.Locks)
			}
		},
		func() {
			switch {
			case s.q.Depth < election.DepthNames:
			case s.q.Namespace != "":
				s.readPods(ctx, s.q.Namespace)
			case s.q.Depth == election.DepthNames && !s.q.NamesWorkloads():
				s.findHoldersAnywhere(ctx, pods)
			default:
				s.listPods(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true})
			}
		},
	)
	if ctx.Err() == nil && len(s.refused) > 0 {
		s.retryByNamespace(ctx)
		s.completeLocks(ctx)
	}
	return context.Cause(ctx)
}

// readLocks fails if Leases cannot be read for any reason but permission: a
// list without them would mislead more than it told.
func (s *survey) readLocks(ctx context.Context, namespace string) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	each(snapshot.LockKinds(), func(kind lock.Kind) {
		q := LockQuery(kind, namespace)
		var err error
		if names := s.lockNames(); len(names) > 0 && namespace != "" && s.q.Depth > election.DepthLocks {
			err = s.getLocks(ctx, q, names)
		} else {
			err = s.listLocks(ctx, q)
		}
		switch {
		case kind != lock.Lease || err == nil || apierrors.IsNotFound(err):
		case apierrors.IsForbidden(err):
			s.update(func() { s.leasesForbidden = err })
		default:
			cancel(err)
		}
	})
	return context.Cause(ctx)
}

// lockNames returns the objects that the question names, if it names no others.
func (s *survey) lockNames() []string {
	names := sets.New[string]()
	for _, ref := range s.q.Refs {
		if ref.WorkloadKind != "" {
			return nil
		}
		names.Insert(ref.ObjectName())
	}
	return sets.List(names)
}

func (s *survey) getLocks(ctx context.Context, q cluster.Query, names []string) (err error) {
	keys := sets.New[snapshot.Key]()
	for _, name := range names {
		keys.Insert(snapshot.Key{Namespace: q.Namespace, Name: name})
	}
	for _, failure := range s.fetch(ctx, q, keys, fewObjects, s.add) {
		err = failure
	}
	s.record(q.Resource, q.Namespace, err)
	return err
}

func (s *survey) listLocks(ctx context.Context, q cluster.Query) error {
	switch names := s.lockNames(); {
	case len(names) == 1:
		q.Fields = fields.OneTermEqualSelector("metadata.name", names[0]).String()
	case q.Resource == snapshot.Leases && q.Namespace == "" && !s.q.Heartbeats:
		q.Fields = withoutNodeHeartbeats
	}
	// One namespace's Leases cost little to read consistently in the first place.
	q.Cached = q.Resource != snapshot.Leases || q.Namespace == ""
	listing, err := s.client.List(ctx, q, s.add)
	if err == nil {
		s.update(func() { s.versions[q] = listing.ResourceVersion })
	}
	s.recordList(q, err)
	return err
}

// completeLocks follows any reading of locks.
func (s *survey) completeLocks(ctx context.Context) {
	keys := sets.New(s.needData...)
	s.needData = nil
	// Never by list, however many: that would download every ConfigMap's data.
	each(keys.UnsortedList(), func(key snapshot.Key) {
		_, err := s.get(ctx, cluster.Query{Resource: snapshot.ConfigMaps}, key)
		s.miss(snapshot.ConfigMaps, key.Namespace, err)
	})
	s.readStamps(ctx)
	s.confirm(ctx, election.Judge(slices.Collect(maps.Values(s.snap.Locks)), election.Unchecked))
}

// confirm reads again, consistently, the locks of which the cache gave bad news.
// Those that cannot be read stay as they were, and so Unknown.
func (s *survey) confirm(ctx context.Context, elections []*election.Election) {
	doubtful := sets.New[snapshot.LockKey]()
	for _, e := range elections {
		for _, l := range e.Locks {
			if e.Unconfirmed != "" && l.Cached {
				doubtful.Insert(l.Key())
			}
		}
	}
	if len(doubtful) == 0 {
		return
	}
	fresh, failed := Reread(ctx, s.client, doubtful)
	s.update(func() {
		for key := range doubtful {
			if reading, exists := fresh[key]; exists {
				reading.Stamps = s.snap.Stamps
				s.snap.Locks[key] = reading
			} else if failed[key] == nil {
				delete(s.snap.Locks, key)
			}
		}
	})
}

// Reread reads locks consistently. An object that is in neither result is gone,
// or a lock no more.
func Reread(ctx context.Context, client *cluster.Client, keys sets.Set[snapshot.LockKey]) (fresh map[snapshot.LockKey]snapshot.Reading, failed map[snapshot.LockKey]error) {
	s := newSurvey(client, election.Question{})
	failed = map[snapshot.LockKey]error{}
	fail := func(kind lock.Kind, key snapshot.Key, err error) {
		if err != nil {
			s.update(func() { failed[snapshot.LockKey{Kind: kind, Key: key}] = err })
		}
	}
	each(snapshot.LockKinds(), func(kind lock.Kind) {
		ofKind := sets.New[snapshot.Key]()
		for key := range keys {
			if key.Kind == kind {
				ofKind.Insert(key.Key)
			}
		}
		// With an older etcd, a consistent list makes the server load every object
		// whole, and ConfigMaps are large.
		q, few := LockQuery(kind, ""), 500
		if kind == lock.Lease {
			if few = 100; !slices.Contains(namespacesOf(ofKind), corev1.NamespaceNodeLease) {
				q.Fields = withoutNodeHeartbeats
			}
		}
		for key, err := range s.fetch(ctx, q, ofKind, few, s.add) {
			fail(kind, key, err)
		}
	})
	each(slices.Clone(s.needData), func(key snapshot.Key) {
		_, err := s.get(ctx, cluster.Query{Resource: snapshot.ConfigMaps}, key)
		fail(lock.ConfigMap, key, err)
	})
	return s.snap.Locks, failed
}

// suggest looks beyond what was asked for names like the missing ones. It is a
// courtesy, and gives up quietly.
func (s *survey) suggest(ctx context.Context, missing []*election.NotFoundError) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	wide := newSurvey(s.client, election.Question{})
	each(snapshot.LockKinds(), func(kind lock.Kind) {
		if wide.listLocks(ctx, LockQuery(kind, "")) != nil && s.q.Namespace != "" {
			_ = wide.listLocks(ctx, LockQuery(kind, s.q.Namespace))
		}
	})
	for _, err := range missing {
		*err = *election.NotFound(wide.answer().All, err.Ref, err.Namespace)
	}
}
