package monitor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
)

// find reads the elections. It tries again while the server is down and, for a
// leader, while a lock does not exist: which lock a workload will make is not known,
// so it cannot be watched.
func (w *Waiter) find(ctx context.Context) (*election.Answer, error) {
	q := w.Question
	q.Depth = election.DepthNames
	var (
		backoff cluster.Backoff
		// last is why the last attempt failed.
		last              error
		warned, wasAbsent bool
	)
	for ctx.Err() == nil {
		began := time.Now()
		answer, err := collect.Live(ctx, w.Client, q)
		if err == nil && !warned {
			w.OnAnswer(answer)
		}
		switch {
		case err == nil && (len(answer.Missing) == 0 || w.Timeout == 0 || w.For == ForChange && readFailure(answer) == nil):
			return answer, cmp.Or(answer.MissingErr(), answer.RefuseHeartbeats())
		case ctx.Err() != nil:
			// The timeout also cuts a normal read short, which says nothing of the server.
			if last == nil || wasAbsent && time.Since(began) > 2*time.Second {
				last = errors.New("the API server did not answer in that time")
			}
			continue
		case err != nil && (w.Timeout == 0 || last == nil && cluster.NeedsUser(err)):
			return nil, err // Later these errors may pass: a server that is starting gives them too.
		case err != nil:
			if last == nil || wasAbsent {
				w.Warn("will keep trying: %v", err)
			}
			last, wasAbsent = err, false
		default:
			if !warned {
				w.Warn("waiting for it to appear: %v", answer.Missing[0])
			}
			last, warned, wasAbsent = cmp.Or(readFailure(answer), error(answer.Missing[0])), true, true
		}
		_ = w.Client.WaitToReconnect(ctx, &backoff) // The loop checks the timeout.
	}
	return nil, fmt.Errorf("timed out after %s waiting for a %s: %w", w.Timeout, w.For, cmp.Or(last, ctx.Err()))
}

// readFailure returns the failed read that may hide a missing lock, or nil.
func readFailure(answer *election.Answer) error {
	for _, gap := range answer.Gaps {
		if gap.Resource.HoldsLocks() && !gap.Forbidden() {
			return fmt.Errorf("cannot read %s (%s), so it is not known whether %s exists", gap.Resource, gap.Reason, answer.Missing[0].Ref)
		}
	}
	return nil
}
