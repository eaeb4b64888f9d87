package monitor

import (
	"context"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/live"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	// rereadTimeout is how long the state of an overdue lock may stay unknown
	// before the monitor reports Blind.
	rereadTimeout = 5 * time.Second
	// watchLag is how far a watch may be behind a read and still count as working.
	watchLag = 2 * time.Second
	// traceEvery is how often the pods behind locks without expiry are read.
	traceEvery = 10 * time.Second
	// mostLate is how many holders are looked for in a second because their renewals are
	// late. If more are, the trouble is the API server's, which needs no more load.
	mostLate = 16
)

// rereadDue reads the locks whose terms have run out as far as the watch shows.
// A broken watch looks just like a holder that has stopped, so only this read
// may expire a lock.
func (s *session) rereadDue(ctx context.Context) {
	if s.rereading {
		return
	}
	asOf := s.now
	keys := s.tracker.Due(asOf).Union(s.unread)
	if len(keys) == 0 {
		return
	}
	asked := map[snapshot.LockKey]string{}
	for key := range keys {
		asked[key] = s.tracker.Version(key)
	}
	announced := s.unread.Clone()
	s.unread.Clear()
	s.rereading = true

	s.workers.Go(func() {
		limited, cancel := context.WithTimeout(ctx, rereadTimeout)
		defer cancel()
		fresh, failed := collect.Reread(limited, s.client, keys)
		s.do(ctx, func() error {
			s.rereading = false
			for _, err := range failed {
				return err
			}
			for key, version := range asked {
				if s.tracker.Version(key) != version {
					continue // The watch was quicker.
				}
				reading := fresh[key]
				reading.At = asOf
				s.apply(func(t *live.Tracker, now time.Time) []history.Change { return t.Reread(key, reading, now) })
				if s.tracker.Version(key) != version && !announced.Has(key) && s.watched.Covers(snapshot.ResourceOf(key.Kind), key.Namespace) {
					s.awaited[key] = time.Now().Add(watchLag)
				}
			}
			return nil
		})
	})
}

// traceIfDue looks at the holders that may have died, since that writes nothing to a
// lock: those of locks without expiry, and those that are late with a renewal.
func (s *session) traceIfDue(ctx context.Context) {
	now := time.Now()
	if now.After(s.traceTiedAt) {
		s.traceTiedAt = now.Add(traceEvery)
		s.trace(ctx, s.tracker.TiedToPods(), election.DepthNames, s.takeHolders)
	}
	if len(s.late) > 0 || now.Before(s.traceLateAt) {
		return
	}
	late := s.tracker.Late(s.now, mostLate)
	s.traceLateAt = now.Add(max(time.Second/4, time.Second*time.Duration(len(late))/mostLate))
	s.askAbout(late)
	s.trace(ctx, collect.ReadingsOf(late), election.DepthNames, func(traced []*election.Election) {
		s.askAbout(nil)
		s.takeHolders(traced)
	})
}

func (m *Monitor) askAbout(late []*election.Lock) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.late, m.askedAt = late, time.Now()
}

func (s *session) takeHolders(traced []*election.Election) {
	s.apply(func(t *live.Tracker, now time.Time) []history.Change { return t.Trace(traced, now) })
}

// trace looks for the holders in the background. take is a later step.
func (s *session) trace(ctx context.Context, readings []snapshot.Reading, depth election.Depth, take func([]*election.Election)) {
	if len(readings) == 0 {
		return
	}
	s.workers.Go(func() {
		limited, cancel := context.WithTimeout(ctx, traceEvery)
		defer cancel()
		traced := collect.Trace(limited, s.client, readings, depth).Elections
		s.do(ctx, func() error { take(traced); return nil })
	})
}
