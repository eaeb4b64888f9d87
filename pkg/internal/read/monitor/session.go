package monitor

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// tickEvery bounds how late an expiry is noticed.
	tickEvery = 100 * time.Millisecond
	// refreshAfter is how long to wait before listing again what failed to list,
	// or is not watched.
	refreshAfter = 30 * time.Second
)

// session is one list, and the watches that follow it. If any part fails the
// whole is begun again, so that it is always clear what is known.
//
// Its state belongs to the goroutine of Run. Others hand that one steps to take.
type session struct {
	*Monitor
	steps   chan func() error
	workers sync.WaitGroup

	// synced is set once the list has been taken in.
	synced bool
	// waiting has the changes that have not been reported yet.
	waiting   []history.Change
	lookingUp bool
	// watched has the scopes that have a watch.
	watched snapshot.Evidence
	// unread has the objects whose change showed only in their data.
	unread    sets.Set[snapshot.LockKey]
	rereading bool
	// awaited has the objects that a read found changed, with the time by which
	// the watch has to have shown that too.
	awaited map[snapshot.LockKey]time.Time
	// traceTiedAt is when next to look at the pods that locks are tied to, and
	// traceLateAt at those of holders that are late.
	traceTiedAt, traceLateAt time.Time
}

func (m *Monitor) runSession(ctx context.Context) error {
	s := &session{Monitor: m, steps: make(chan func() error, 1024), unread: sets.New[snapshot.LockKey](), awaited: map[snapshot.LockKey]time.Time{}}
	defer s.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	s.askAbout(nil)
	err := s.advance(true)
	s.workers.Go(func() { s.begin(ctx) })
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for err == nil {
		step := func() error { return s.tick(ctx) }
		select {
		case <-ctx.Done():
			step = ctx.Err
		case step = <-s.steps:
		case <-ticker.C:
		}
		if err = s.advance(false); err == nil {
			err = step()
		}
		// When the session ends, what it saw is reported without waiting for pods.
		err = cmp.Or(s.report(ctx, err != nil), err)
	}
	return err
}

// listing is the start of a session.
type listing struct {
	readings map[snapshot.LockKey]snapshot.Reading
	// watches has one for each list that was read; nil if watching is forbidden.
	watches map[cluster.Query]*cluster.Watch
	// listed has the scopes that were read, and those that failed.
	listed snapshot.Evidence
	// traced has the holders of the locks without expiry.
	traced []*election.Election
}

// begin lists the locks and opens the watches, and hands Run the result.
func (s *session) begin(ctx context.Context) {
	list, err := s.list(ctx)
	s.do(ctx, func() error {
		if err != nil {
			return err
		}
		s.sync(ctx, list)
		return s.advance(true) // With many elections, that took a while.
	})
}

func (s *session) list(ctx context.Context) (*listing, error) {
	list := &listing{readings: map[snapshot.LockKey]snapshot.Reading{}, watches: map[cluster.Query]*cluster.Watch{}}
	watchFrom := map[cluster.Query]string{}
	for _, q := range s.options.Questions {
		answer, versions, err := collect.LiveWithVersions(ctx, s.client, q)
		if err != nil {
			return nil, err
		}
		maps.Copy(list.readings, answer.Snapshot.Locks)
		maps.Copy(watchFrom, versions)
		for _, gap := range answer.Snapshot.Gaps {
			list.listed.Miss(gap.Resource, gap.Namespace, gap.Reason)
		}
	}
	for q := range watchFrom {
		list.listed.Cover(q.Resource, q.Namespace)
	}
	tied := slices.DeleteFunc(slices.Collect(maps.Values(list.readings)), func(r snapshot.Reading) bool { return r.Locks[0].Expires() })
	for i := range tied {
		tied[i].Cached = false // Only their holders are wanted.
	}
	list.traced = collect.Trace(ctx, s.client, tied, election.DepthNames).Elections
	// The cache cannot prove a lock stuck. If this read fails, the tracker asks again.
	stuck := sets.New[snapshot.LockKey]()
	for _, e := range list.traced {
		if e.Troubled() {
			stuck.Insert(e.Primary().Key())
		}
	}
	fresh, _ := collect.Reread(ctx, s.client, stuck)
	maps.Copy(list.readings, fresh)
	return list, s.openWatches(ctx, list, watchFrom)
}

// openWatches goes without the forbidden watches of other kinds than Leases.
func (s *session) openWatches(ctx context.Context, list *listing, versions map[cluster.Query]string) error {
	var (
		mu    sync.Mutex
		group errgroup.Group
	)
	for q, version := range versions {
		group.Go(func() error {
			watch, err := s.client.Watch(ctx, q, version)
			if apierrors.IsForbidden(err) && q.Resource != snapshot.Leases {
				watch, err = nil, nil
			}
			mu.Lock()
			defer mu.Unlock()
			list.watches[q] = watch
			return err
		})
	}
	return group.Wait()
}

// sync reports how things stand, and follows the watches from there.
func (s *session) sync(ctx context.Context, list *listing) {
	for q, watch := range list.watches {
		if watch == nil {
			s.watched.Miss(q.Resource, q.Namespace, snapshot.Because("watching is forbidden"))
			continue
		}
		s.watched.Cover(q.Resource, q.Namespace)
		s.workers.Go(func() {
			err := watch.Each(func(event cluster.Event) {
				s.do(ctx, func() error { s.observe(q.Resource.LockKind(), event); return nil })
			})
			s.do(ctx, func() error { return err })
		})
		if q.Fields == collect.WithoutNodeLeases {
			s.workers.Go(func() { s.pollNodeLeases(ctx, list) })
		}
	}
	if slices.ContainsFunc(list.listed.Gaps, func(g snapshot.Gap) bool { return !g.Forbidden() }) {
		s.workers.Go(func() {
			if cluster.Sleep(ctx, refreshAfter) == nil {
				s.do(ctx, func() error { return errRefresh })
			}
		})
	}

	gaps := slices.Concat(list.listed.Gaps, s.watched.Gaps)
	s.synced, s.traceTiedAt = true, time.Now().Add(traceEvery)
	s.apply(func(t *live.Tracker, now time.Time) (changes []history.Change) {
		if !s.lostSince.IsZero() {
			changes = append(changes, t.Notice(history.Sighted, now, "following again after "+election.FineSpan(now.Sub(s.lostSince))+"; the next lines show what changed in that time"))
		}
		s.connected, s.gaps, s.lostSince = true, gaps, time.Time{}
		return slices.Concat(changes, t.Trace(list.traced, now), t.Sync(list.readings, func(key snapshot.LockKey) bool {
			return list.listed.Covers(snapshot.ResourceOf(key.Kind), key.Namespace)
		}, now))
	})
	s.waiting = append(s.waiting, s.newGaps(gaps)...)
}

// pollNodeLeases ends the session when kube-node-lease has an election that is not
// watched.
func (s *session) pollNodeLeases(ctx context.Context, list *listing) {
	isNew := func(key snapshot.Key) bool {
		_, known := list.readings[snapshot.LockKey{Kind: lock.Lease, Key: key}]
		return !known
	}
	for cluster.Sleep(ctx, refreshAfter) == nil {
		// After a failure the next round tries again. The watches show a lost connection.
		if others, _, _ := collect.OtherNodeLeases(ctx, s.client); slices.ContainsFunc(others.UnsortedList(), isNew) {
			s.do(ctx, func() error { return errRefresh })
		}
	}
}

// apply changes the tracker, and queues the changes that come of it.
func (s *session) apply(change func(t *live.Tracker, now time.Time) []history.Change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiting = append(s.waiting, change(s.tracker, s.now)...)
}

// do hands a step to the goroutine of Run.
func (s *session) do(ctx context.Context, step func() error) {
	select {
	case s.steps <- step:
	case <-ctx.Done():
	}
}

func (s *session) observe(kind lock.Kind, event cluster.Event) {
	key := snapshot.LockKey{Kind: kind, Key: snapshot.KeyOf(event.Object)}
	delete(s.awaited, key)
	var locks []lock.Lock
	if !event.Deleted {
		locks = lock.Decode(event.Object)
		if lock.NeedsData(event.Object) && (len(locks) == 0 || !locks[0].Expires()) {
			s.unread.Insert(key)
			return
		}
	}
	s.apply(func(t *live.Tracker, now time.Time) []history.Change {
		return t.Observe(key, event.Object, locks, now)
	})
}

var errStalled = errors.New("the watch no longer delivers changes")

func (s *session) tick(ctx context.Context) error {
	if !s.synced || len(s.steps) > 0 {
		return nil // A renewal may be among the waiting steps.
	}
	for _, deadline := range s.awaited {
		if time.Now().After(deadline) {
			return errStalled
		}
	}
	s.rereadDue(ctx)
	s.traceIfDue(ctx)
	s.apply((*live.Tracker).Tick)
	return nil
}
