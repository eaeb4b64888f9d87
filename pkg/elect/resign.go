package elect

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Resign hands the leadership to a standby, as "kubectl leader yield" does. It is for
// a leader that finds its zone or a dependency impaired. The pods named in exclude
// will not succeed it; if an open request admits one, the error wraps
// [lock.ErrHandoverUnderWay].
//
// It returns nil once a standby has answered and the work has been told to stop, with
// [ErrYielded]. It does not wait for the work, so the work may call it. If no standby
// answers within two retry periods and a second, the error wraps [ErrNoSuccessor], and
// this replica has not stopped leading. On a standby it wraps [ErrNotLeader].
//
// If ctx ends first, the request stays open for the rest of that time. Nothing keeps
// this replica from leading again later, so limit how often all replicas resign.
func (e *Elector) Resign(ctx context.Context, exclude ...string) error {
	t, _ := e.current()
	var err error
	switch {
	case t == nil:
		err = ErrNotLeader
	case e.client == nil:
		err = fmt.Errorf("%w: the election is disabled", ErrNoSuccessor)
	default:
		// A standby that may not watch needs a retry period to see the request.
		patience := min(2*e.options.timings().RetryPeriod+time.Second, lock.MaxPatience)
		err = e.resign(ctx, t, lock.HandoverRequest{Exclude: exclude, Patience: patience})
	}
	if err != nil {
		return fmt.Errorf("elect: resign from %s: %w", e.options.Name, err)
	}
	return nil
}

func (e *Elector) resign(ctx context.Context, t *term, request lock.HandoverRequest) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()

	err := e.requestAndFollow(ctx, t, request)
	switch cause := context.Cause(t.ctx); {
	case errors.Is(cause, ErrYielded):
		return nil
	case cause != nil:
		return fmt.Errorf("%w: the term has ended: %w", ErrNotLeader, cause)
	}
	return err
}

// requestAndFollow does what any requester does, and leaves the rest to the protocol. It
// returns when ctx ends, or the request has failed.
func (e *Elector) requestAndFollow(ctx context.Context, t *term, request lock.HandoverRequest) error {
	for id := ""; ctx.Err() == nil; {
		obj, err := t.handovers.get(ctx)
		if err != nil {
			return err
		}
		current := protocol.Classify(obj)
		latest, _ := current.Handover()
		switch {
		case current.Holder != e.identity || t.stopping():
			// The term is about to end.
		case latest.State.Open() && slices.ContainsFunc(request.Exclude, latest.Admits):
			return fmt.Errorf("%w, and may go to an excluded pod", lock.ErrHandoverUnderWay)
		case latest.State.Open():
			id = latest.ID // It may be somebody else's, which serves as well.
		case id != "":
			return fmt.Errorf("%w: the request is %s", ErrNoSuccessor, current.HandoverByID(id).State)
		default:
			if obj, id, err = current.RequestHandover(request); err == nil {
				_, err = t.handovers.put(ctx, obj)
			}
			if apierrors.IsConflict(err) {
				id = ""
				continue
			}
			if err != nil {
				return err
			}
		}
		sleep(ctx, min(e.options.timings().RetryPeriod/4, time.Second))
	}
	return context.Cause(ctx)
}
