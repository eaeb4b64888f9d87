package collect

import (
	"context"
	"errors"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// LockQuery returns the query for locks of a kind. Leases are small; of other
// objects only the metadata is read, which is where their records are.
func LockQuery(kind lock.Kind, namespace string) cluster.Query {
	return cluster.Query{Resource: snapshot.ResourceOf(kind), Namespace: namespace, Brief: kind != lock.Lease}
}

func (s *reader) readLocksAndPods(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	pods := &podFilter{ready: make(chan struct{})}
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
			if s.q.Depth >= election.DepthNames && len(s.refused) == 0 {
				pods.fill(s.snap.Locks)
			}
		},
		func() {
			switch {
			case s.q.Depth < election.DepthNames:
			case s.q.Namespace != "":
				s.readPods(ctx, s.q.Namespace)
			case s.q.Depth < election.DepthDetails && !s.q.NamesWorkloads():
				together(func() { s.findHoldersAnywhere(ctx, pods) }, func() { s.listNodesEarly(ctx, pods) })
			case len(s.q.Refs) == 0 && !s.q.Heartbeats:
				together(func() { s.listUsefulPods(ctx, pods) }, func() { s.listNodesEarly(ctx, pods) })
			default:
				s.listPods(ctx, "")
			}
		},
	)
	if ctx.Err() == nil && len(s.refused) > 0 {
		s.retryByNamespace(ctx)
		s.completeLocks(ctx)
	}
	return context.Cause(ctx)
}

// readLocks fails if Leases cannot be read, because a list without them would
// mislead. If they are forbidden or not served, the other kinds are still read.
func (s *reader) readLocks(ctx context.Context, namespace string) error {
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
		case kind != lock.Lease || err == nil:
		case apierrors.IsForbidden(err), errors.Is(err, cluster.ErrNotServed):
			s.update(func() { s.leasesUnread = err })
		default:
			cancel(err)
		}
	})
	return context.Cause(ctx)
}

// lockNames returns the objects that the question names, if it names no others.
func (s *reader) lockNames() []string {
	names := sets.New[string]()
	for _, ref := range s.q.Refs {
		if ref.WorkloadKind != "" {
			return nil
		}
		names.Insert(ref.ObjectName())
	}
	return sets.List(names)
}

func (s *reader) getLocks(ctx context.Context, q cluster.Query, names []string) (err error) {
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

func (s *reader) listLocks(ctx context.Context, q cluster.Query) (err error) {
	if names := s.lockNames(); len(names) == 1 {
		q.Fields = fields.OneTermEqualSelector("metadata.name", names[0]).String()
	}
	// One namespace's Leases cost little to read consistently in the first place.
	q.Cached = q.Resource != snapshot.Leases || q.Namespace == ""
	var listing cluster.Listing
	watches := []cluster.Query{q}
	if q.Resource == snapshot.Leases && q.Namespace == "" && q.Fields == "" && !s.q.Heartbeats {
		listing, watches, err = s.listWithoutHeartbeats(ctx, q)
	} else {
		listing, err = s.client.List(ctx, q, s.add)
	}
	if err == nil {
		for _, watch := range watches {
			s.update(func() { s.versions[watch] = listing.ResourceVersion })
		}
	}
	s.recordList(q, err)
	return err
}

// completeLocks follows any reading of locks.
func (s *reader) completeLocks(ctx context.Context) {
	s.readData(ctx)
	s.readStamps(ctx)
	s.confirm(ctx, election.Judge(s.snap.Readings(), election.Unchecked))
}

// readData reads the ConfigMaps that keep their record in their data. It never
// lists them, because that would download the data of every ConfigMap.
func (s *reader) readData(ctx context.Context) (failed map[snapshot.Key]error) {
	keys := sets.New(s.needData...)
	s.needData, failed = nil, map[snapshot.Key]error{}
	each(keys.UnsortedList(), func(key snapshot.Key) {
		if _, err := s.get(ctx, cluster.Query{Resource: snapshot.ConfigMaps}, key); err != nil {
			s.miss(snapshot.ConfigMaps, key.Namespace, err)
			s.update(func() { failed[key] = err })
		}
	})
	return failed
}

// suggest looks beyond what was asked for names like the missing ones. It is
// optional, so it ignores errors.
func (s *reader) suggest(ctx context.Context, missing []*election.NotFoundError) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	wide := newReader(s.client, election.Question{})
	each(snapshot.LockKinds(), func(kind lock.Kind) {
		if wide.listLocks(ctx, LockQuery(kind, "")) != nil && s.q.Namespace != "" {
			_ = wide.listLocks(ctx, LockQuery(kind, s.q.Namespace))
		}
	})
	for _, err := range missing {
		*err = *election.NotFound(wide.answer().All, err.Ref, err.Namespace)
	}
}
