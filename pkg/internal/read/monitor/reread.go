package monitor

import (
	"context"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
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
				s.apply(func(t *history.Tracker, now time.Time) []history.Change { return t.Reread(key, reading, now) })
				if s.tracker.Version(key) != version && !announced.Has(key) && s.watched.Covers(snapshot.ResourceOf(key.Kind), key.Namespace) {
					s.awaited[key] = time.Now().Add(watchLag)
				}
			}
			return nil
		})
	})
}

// traceIfDue looks at the holders of locks without expiry. When such a holder
// dies, nothing is written to its lock.
func (s *session) traceIfDue(ctx context.Context) {
	if time.Now().Before(s.traceAt) {
		return
	}
	s.traceAt = time.Now().Add(traceEvery)
	if tied := s.tracker.TiedToPods(); len(tied) > 0 {
		s.workers.Go(func() {
			limited, cancel := context.WithTimeout(ctx, traceEvery)
			defer cancel()
			traced := collect.Trace(limited, s.client, tied, election.DepthNames).Elections
			s.do(ctx, func() error {
				s.apply(func(t *history.Tracker, now time.Time) []history.Change { return t.Trace(traced, now) })
				return nil
			})
		})
	}
}
