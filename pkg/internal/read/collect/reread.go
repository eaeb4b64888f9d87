package collect

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// maxAge is how old a reading may be when an answer is given. An older one was held
// up by the server, and is read again.
const maxAge = 5 * time.Second

// confirmNew is confirm for locks whose holders have not been traced.
func (s *reader) confirmNew(ctx context.Context) {
	s.readManagedTime(ctx)
	s.confirm(ctx, election.Judge(s.snap.Readings(), election.Unchecked))
}

// confirm reads again, consistently, the locks that the cache shows as not held.
// Those that cannot be read stay as they were, and so Unknown.
func (s *reader) confirm(ctx context.Context, elections []*election.Election) {
	unconfirmed := sets.New[snapshot.LockKey]()
	for _, e := range elections {
		for _, l := range e.Locks {
			if e.Unconfirmed != "" && l.Cached {
				unconfirmed.Insert(l.Key())
			}
		}
	}
	s.replace(ctx, unconfirmed)
}

// rereadOld reads again the locks that are older than maxAge, whichever request
// took the time. If that is slow too, it marks them as late.
func (s *reader) rereadOld(ctx context.Context) {
	old, holders, now := sets.New[snapshot.LockKey](), sets.New[string](), s.client.Now()
	for _, e := range s.answer().Elections {
		for _, l := range e.Locks {
			if holders.Insert(l.Holder); now.Sub(l.Now) > maxAge {
				old.Insert(l.Key())
			}
		}
	}
	if len(old) == 0 {
		return
	}
	limited, cancel := context.WithTimeout(ctx, maxAge)
	defer cancel()
	for key := range s.replace(limited, old) {
		s.update(func() {
			reading := s.snap.Locks[key]
			reading.ReadWithin = s.client.Now().Sub(reading.At)
			s.snap.Locks[key] = reading
		})
	}
	if s.q.Depth >= election.DepthNames && len(s.known().held(func(l *election.Lock) bool { return !holders.Has(l.Holder) })) > 0 {
		s.traceHolders(ctx)
	}
}

// replace reads locks again, and keeps the old reading of those that fail.
func (s *reader) replace(ctx context.Context, keys sets.Set[snapshot.LockKey]) (failed map[snapshot.LockKey]error) {
	if len(keys) == 0 {
		return nil
	}
	fresh, failed := Reread(ctx, s.client, keys)
	s.update(func() {
		for key := range keys {
			if reading, exists := fresh[key]; exists {
				reading.ManagedTime = cmp.Or(reading.ManagedTime, s.snap.ManagedTime)
				s.snap.Locks[key] = reading
			} else if failed[key] == nil {
				delete(s.snap.Locks, key)
			}
		}
	})
	return failed
}

// Reread reads locks consistently. An object that is in neither result is gone,
// or a lock no more.
func Reread(ctx context.Context, client *cluster.Client, keys sets.Set[snapshot.LockKey]) (fresh map[snapshot.LockKey]snapshot.Reading, failed map[snapshot.LockKey]error) {
	s := newReader(client, election.Question{})
	s.read(ctx, mapped(keys.UnsortedList(), lockObject)...)
	s.readManagedTime(ctx)

	failed = map[snapshot.LockKey]error{}
	for key := range keys {
		err := s.outcome(lockObject(key).request)
		if err == nil && key.Kind == lock.ConfigMap {
			err = s.outcome(lockData(key.Key).request)
		}
		if err != nil {
			failed[key] = err
		}
	}
	return s.snap.Locks, failed
}

// readManagedTime asks for the API server's version if the age of a lock depends on
// it, which is rare from 1.25 on. If that fails, each lock is judged by what it
// shows itself, which may be Unknown.
func (s *reader) readManagedTime(ctx context.Context) {
	if s.snap.ManagedTime == snapshot.ManagedTimeUnknown && slices.ContainsFunc(s.snap.Readings(), snapshot.Reading.NeedsManagedTime) {
		version, _ := s.client.Version(ctx)
		s.update(func() { s.snap.SetManagedTime(snapshot.ManagedTimeOf(version)) })
	}
}
