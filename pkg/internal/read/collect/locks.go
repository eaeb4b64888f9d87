package collect

import (
	"context"
	"errors"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// lockList needs the locks of a kind. Leases are small; of other objects only the metadata
// is read, which is where their records are.
func lockList(kind lock.Kind, namespace string) need {
	n := list(snapshot.ResourceOf(kind), namespace)
	// One namespace's Leases cost little to read consistently in the first place.
	n.Brief, n.Cached = kind != lock.Lease, kind != lock.Lease || namespace == ""
	return n
}

func lockObject(key snapshot.LockKey) need {
	n := object(snapshot.ResourceOf(key.Kind), key.Key).consistent()
	n.Brief = key.Kind != lock.Lease
	return n
}

func lockData(key snapshot.Key) need { return object(snapshot.ConfigMaps, key).consistent() }

// otherLocks needs the locks of these namespaces, which the question did not name.
func otherLocks(namespaces ...string) (needs []need) {
	for _, namespace := range namespaces {
		for _, kind := range snapshot.LockKinds() {
			needs = append(needs, lockList(kind, namespace).ifPossible())
		}
	}
	return needs
}

// lockNames returns the objects that q names, if it names no others.
func lockNames(q election.Question) []string {
	if q.NamesWorkloads() {
		return nil
	}
	return sets.List(sets.New(mapped(q.Refs, election.Ref.ObjectName)...))
}

// askedLocks needs the locks of a kind that q is about, in one namespace or in all.
func askedLocks(q election.Question, kind lock.Kind, namespace string) (needs []need) {
	all, names := lockList(kind, namespace), lockNames(q)
	switch {
	case q.Namespace != "" && q.Depth > election.DepthLocks: // At DepthLocks a watch may follow, and that needs a list.
		for _, name := range names {
			needs = append(needs, lockObject(snapshot.LockKey{Kind: kind, Key: snapshot.Key{Namespace: namespace, Name: name}}))
		}
	case len(names) == 1:
		needs = append(needs, all.where("metadata.name", names[0]))
	}
	if len(needs) == 0 {
		return []need{all}
	}
	for i := range needs {
		needs[i].shows, needs[i].extent = all.shows, snapshot.Named
	}
	return needs
}

// readLocksAndPods fails if Leases cannot be read, because a list without them would
// mislead. If they are forbidden or not served, it returns that as leasesUnread, and reads
// the other kinds.
func (s *reader) readLocksAndPods(ctx context.Context) (leasesUnread, err error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	locksRead := sync.OnceFunc(func() {
		each(snapshot.LockKinds(), func(kind lock.Kind) {
			needs := askedLocks(s.q, kind, s.q.Namespace)
			s.read(ctx, needs...)
			for _, n := range needs {
				switch err := s.outcome(n.request); {
				case kind != lock.Lease || err == nil:
				case apierrors.IsForbidden(err), errors.Is(err, cluster.ErrNotServed):
					leasesUnread = err
				default:
					fail(err)
				}
			}
		})
		s.confirmNew(ctx)
	})
	together(locksRead, func() { s.readFirstPods(ctx, locksRead) })
	if ctx.Err() == nil && s.q.Namespace == "" && s.retryByNamespace(ctx) {
		leasesUnread = nil
	}
	return leasesUnread, context.Cause(ctx)
}

// suggest looks beyond what was asked for names like the missing ones. It is
// optional, so it ignores errors.
func (s *reader) suggest(ctx context.Context, missing []*election.NotFoundError) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	wide := newReader(s.client, election.Question{})
	wide.read(ctx, otherLocks("")...)
	wide.read(ctx, otherLocks(s.q.Namespace)...)
	for _, err := range missing {
		*err = *election.NotFound(wide.answer().All, err.Ref, err.Namespace)
	}
}
