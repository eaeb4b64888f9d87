package collect

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// LiveOrStall is Live, except that it does not wait for a stall of the API server to end.
// The answer then has the stall, and no elections.
func LiveOrStall(ctx context.Context, client *cluster.Client, q election.Question) (*election.Answer, error) {
	answer, err := newReader(client, q).readUnlessStalled(ctx, func(time.Duration) bool { return true })
	var stalled *cluster.StallError
	if !errors.As(err, &stalled) {
		return answer, err
	}
	snap := snapshot.New()
	snap.Now, snap.Clock, snap.Live, snap.Stall = client.Now(), client.Clock(), true, &stalled.Stall
	snap.Miss(snapshot.Leases, q.Namespace, snapshot.Because("no answer"))
	answer = election.Ask(snap, q)
	answer.Missing = nil // That is not known.
	return answer, nil
}

// readUnlessStalled ends the whole reading once a stall is too long, since each further
// request would wait as well. A stall that passes is noted in the snapshot.
func (s *reader) readUnlessStalled(ctx context.Context, tooLong func(time.Duration) bool) (*election.Answer, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	var seen atomic.Pointer[snapshot.Stall]
	answer, err := s.readAll(cluster.OnStall(ctx, func(stalled *cluster.StallError) {
		seen.Store(&stalled.Stall)
		if tooLong(time.Duration(stalled.Seconds) * time.Second) {
			stop(stalled)
		}
	}))
	s.snap.Stall = seen.Load()
	return answer, err
}

// pastStallLimit is never true with --request-timeout, which replaces the limit.
func (s *reader) pastStallLimit(stall time.Duration) bool {
	return stall >= cluster.StallLimit && s.client.Timeout() == 0
}
