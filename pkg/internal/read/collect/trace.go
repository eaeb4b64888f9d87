package collect

import (
	"context"
	"maps"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// ReadingsOf returns the readings in which a watch has seen these locks.
func ReadingsOf(locks []*election.Lock) []snapshot.Reading {
	readings := map[snapshot.LockKey]snapshot.Reading{}
	for _, l := range locks {
		// One object may hold several elections, but only one holder of each.
		r := readings[l.Key()]
		if slices.ContainsFunc(r.Locks, func(other lock.Lock) bool { return other.Role == l.Role }) {
			continue
		}
		if r.Locks, r.At = append(r.Locks, l.Lock), l.Now; l.Source == election.SourceObserved {
			r.Observed = l.Renewed
		}
		readings[l.Key()] = r
	}
	return slices.Collect(maps.Values(readings))
}

// Trace returns the answer about these readings, with their holders traced to the depth.
func Trace(ctx context.Context, client *cluster.Client, readings []snapshot.Reading, depth election.Depth) *election.Answer {
	s := newReader(client, election.Question{Depth: depth, Heartbeats: true})
	for _, reading := range readings {
		s.snap.Locks[snapshot.LockKeyOf(reading.Locks[0])] = reading
	}
	s.readManagedTime(ctx)
	s.traceHolders(ctx)
	return s.finish()
}

// TraceChanges is Trace for the elections that exist after some changes.
func TraceChanges(ctx context.Context, client *cluster.Client, changes []history.Change, depth election.Depth) *election.Answer {
	var locks []*election.Lock
	for _, c := range changes {
		if c.Type != history.Deleted {
			locks = append(locks, c.Locks()...)
		}
	}
	return Trace(ctx, client, ReadingsOf(locks), depth)
}
