package collect

import (
	"context"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Around returns the answer about locks that a watch has seen, with their holders
// traced to the depth.
func Around(ctx context.Context, client *cluster.Client, locks []*election.Lock, depth election.Depth) *election.Answer {
	s := newReader(client, election.Question{Depth: depth, Heartbeats: true})
	for _, l := range locks {
		reading := s.snap.Locks[l.Key()]
		reading.Locks, reading.At = append(reading.Locks, l.Lock), l.Now
		if l.Source == election.SourceObserved {
			reading.Observed = l.Renewed
		}
		s.snap.Locks[l.Key()] = reading
	}
	s.readStamps(ctx)
	if len(locks) > fewHolders {
		q := cluster.Query{Resource: snapshot.Pods, Cached: true}
		if namespaces := namespacesOf(hostKeys(locks)); len(namespaces) == 1 {
			q.Namespace = namespaces[0]
		}
		s.listPods(ctx, q)
	}
	s.traceHolders(ctx)
	s.snap.Now, s.snap.Clock, s.snap.Live = client.Now(), client.Clock(), true
	return s.answer()
}

// Trace returns the elections of these readings, with their holders traced.
func Trace(ctx context.Context, client *cluster.Client, readings []snapshot.Reading, depth election.Depth) []*election.Election {
	s := readerOf(client, readings, depth)
	if len(readings) > fewHolders && depth == election.DepthNames {
		pods := &podFilter{ready: make(chan struct{})}
		pods.fill(s.snap.Locks)
		close(pods.ready)
		s.listSomePods(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true, Brief: true}, pods.wants)
	}
	s.traceHolders(ctx)
	return s.answer().Elections
}

// TraceByName is Trace for holders that are named after a pod in the namespace of
// their lock. It takes one request for each.
func TraceByName(ctx context.Context, client *cluster.Client, readings []snapshot.Reading) []*election.Election {
	s := readerOf(client, readings, election.DepthNames)
	s.findByName(ctx)
	return s.answer().Elections
}

func readerOf(client *cluster.Client, readings []snapshot.Reading, depth election.Depth) *reader {
	s := newReader(client, election.Question{Depth: depth, Heartbeats: true})
	for _, reading := range readings {
		s.snap.Locks[snapshot.LockKeyOf(reading.Locks[0])] = reading
	}
	return s
}
