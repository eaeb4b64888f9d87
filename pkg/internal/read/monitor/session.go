package monitor

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// tickEvery bounds how late an expiry is noticed.
	tickEvery = 100 * time.Millisecond
	// refreshAfter is how long to wait before listing again what failed to list.
	refreshAfter = 30 * time.Second
)

// session is one list, and the watches that follow it. If any part fails the
// whole is begun again, so that there is never a doubt about what is known.
//
// Its state belongs to the goroutine of Run. Others hand that one steps to take.
type session struct {
	*Monitor
	steps   chan func() error
	workers sync.WaitGroup

	// watched has the scopes that have a watch.
	watched snapshot.Evidence
	// unread has the objects whose change showed only in their data.
	unread    sets.Set[snapshot.LockKey]
	rereading bool
	// awaited has the objects that a read found changed, with the time by which
	// the watch has to have shown that too.
	awaited map[snapshot.LockKey]time.Time
	// traceAt is when next to look at the pods that locks are tied to.
	traceAt time.Time
}

func (m *Monitor) runSession(ctx context.Context) error {
	s := &session{Monitor: m, steps: make(chan func() error, 1024), unread: sets.New[snapshot.LockKey](), awaited: map[snapshot.LockKey]time.Time{}}
	defer s.workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	complete, err := s.begin(ctx)
	if err != nil {
		return err
	}
	var refresh <-chan time.Time
	if !complete {
		refresh = time.After(refreshAfter)
	}
	ticker := time.NewTicker(tickEvery)
	defer ticker.Stop()
	for err == nil {
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-refresh:
			err = errRefresh
		case step := <-s.steps:
			err = step()
		case <-ticker.C:
			err = s.tick(ctx)
		}
	}
	return err
}

// begin lists the locks, starts the watches, and reports how things stand. It
// says whether it could read all that the user may.
func (s *session) begin(ctx context.Context) (complete bool, err error) {
	readings := map[snapshot.LockKey]snapshot.Reading{}
	versions := map[cluster.Query]string{}
	var gaps []snapshot.Gap
	for _, q := range s.options.Questions {
		answer, listed, err := collect.LiveWithVersions(ctx, s.client, q)
		if err != nil {
			return false, err
		}
		maps.Copy(readings, answer.Snapshot.Locks)
		maps.Copy(versions, listed)
		gaps = append(gaps, answer.Snapshot.Gaps...)
	}
	complete = !slices.ContainsFunc(gaps, func(g snapshot.Gap) bool { return !strings.HasPrefix(g.Reason, "forbidden") })
	for q := range versions {
		s.watched.Cover(q.Resource, q.Namespace)
	}
	listed := s.watched.Clone()
	for _, gap := range gaps {
		listed.Miss(gap.Resource, gap.Namespace, gap.Reason)
	}

	refused, err := s.startWatches(ctx, versions)
	if err != nil {
		return false, err
	}
	gaps = append(gaps, refused...)
	s.tellGaps(gaps)
	tied := slices.DeleteFunc(slices.Collect(maps.Values(readings)), func(r snapshot.Reading) bool { return r.Locks[0].Expires() })
	for i := range tied {
		tied[i].Cached = false // Only their holders are wanted.
	}
	traced := collect.Trace(ctx, s.client, tied, election.DepthNames)
	s.traceAt = time.Now().Add(traceEvery)

	if err := s.regainSight(); err != nil {
		return false, fatalError{err}
	}
	err = s.apply(func(t *history.Tracker, now time.Time) []history.Change {
		s.seeing, s.gaps = true, gaps
		return append(t.Trace(traced, now), t.Sync(readings, func(key snapshot.LockKey) bool {
			return listed.Covers(snapshot.ResourceOf(key.Kind), key.Namespace)
		}, now)...)
	})
	if err == nil && !s.started && s.options.OnStart != nil {
		if err := s.options.OnStart(); err != nil {
			return false, fatalError{err}
		}
	}
	s.started = true
	return complete, err
}

// startWatches returns once each watch is open, or has been refused.
func (s *session) startWatches(ctx context.Context, versions map[cluster.Query]string) (refused []snapshot.Gap, err error) {
	type outcome struct {
		cluster.Query
		err error
	}
	outcomes := make(chan outcome, len(versions))
	for q, version := range versions {
		s.workers.Go(func() {
			watch, err := s.client.Watch(ctx, q, version)
			if outcomes <- (outcome{q, err}); err != nil {
				return
			}
			err = watch.Each(func(event cluster.Event) {
				s.do(ctx, func() error { return s.observe(lock.Kind(q.Resource.GroupVersionKind().Kind), event) })
			})
			s.do(ctx, func() error { return err })
		})
	}
	for range versions {
		o := <-outcomes
		if apierrors.IsForbidden(o.err) && o.Resource != snapshot.Leases {
			s.watched.Miss(o.Resource, o.Namespace, "watching is forbidden")
			delete(s.watched.Covered, snapshot.Scope{Resource: o.Resource, Namespace: o.Namespace})
		} else if err == nil {
			err = o.err
		}
	}
	return slices.Clone(s.watched.Gaps), err
}

// do hands a step to the goroutine of Run.
func (s *session) do(ctx context.Context, step func() error) {
	select {
	case s.steps <- step:
	case <-ctx.Done():
	}
}

func (s *session) observe(kind lock.Kind, event cluster.Event) error {
	key := snapshot.LockKey{Kind: kind, Key: snapshot.KeyOf(event.Object)}
	delete(s.awaited, key)
	var locks []lock.Lock
	if !event.Deleted {
		locks = lock.Decode(event.Object)
		if lock.NeedsData(event.Object) && (len(locks) == 0 || !locks[0].Expires()) {
			s.unread.Insert(key)
			return nil
		}
	}
	return s.apply(func(t *history.Tracker, now time.Time) []history.Change {
		return t.Observe(key, event.Object, locks, now)
	})
}

var errStalled = errors.New("the watch has fallen silent")

func (s *session) tick(ctx context.Context) error {
	if len(s.steps) > 0 {
		return nil // Judge nothing overdue while news is waiting.
	}
	for _, deadline := range s.awaited {
		if time.Now().After(deadline) {
			return errStalled
		}
	}
	s.rereadDue(ctx)
	s.traceIfDue(ctx)
	return s.apply((*history.Tracker).Tick)
}
