package act

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (a *attempt) request() lock.HandoverRequest {
	// Standbys that may only poll need a few of their periods to answer.
	r := lock.HandoverRequest{To: strings.TrimPrefix(a.To, "pod/"), Patience: min(max(a.Lock.Length()/3, time.Second), lock.MaxPatience)}
	for _, standby := range a.Standbys {
		if a.PassesOver(standby) {
			r.Exclude = append(r.Exclude, standby.PodKey.Name)
		}
	}
	return r
}

func (a *attempt) writeRequest(ctx context.Context) (id string, err error) {
	after, id, err := a.current.RequestHandover(a.request())
	if err != nil {
		return id, err
	}
	return id, a.write(ctx, a.store.replace, after)
}

// ask puts a request in the lock, and returns its ID.
func (a *attempt) ask(ctx context.Context) (id string, err error) {
	var ids []string // A write whose answer was lost may land late.
	for tries := 1; ; tries++ {
		if err := a.checkLeader(); err != nil {
			return "", err
		}
		id, err = a.writeRequest(ctx)
		ids = append(ids, id)
		if h, found := a.current.Handover(); found && slices.Contains(ids, h.ID) {
			a.landed = true
			return h.ID, nil
		}
		if errors.Is(err, lock.ErrNotOffered) || errors.Is(err, lock.ErrHandoverUnderWay) {
			return "", err
		} else if err == nil || permanent(err) || tries == maxTries {
			return "", a.writeFailure(errors.Join(errors.New("the request did not arrive"), err))
		}
	}
}

func (a *attempt) runAsk(ctx context.Context) (successor string, err error) {
	a.mayStop(plan.SinceRequest)
	id, err := a.ask(ctx)
	if err != nil {
		return "", err
	}
	a.report(0, "Asked %s to hand over", a.Leader().Name())

	for deadline := time.Now().Add(a.successorTimeout(a.request().Patience)); ; {
		switch h := a.current.HandoverByID(id); {
		case h.State == lock.HandoverCompleted:
			return h.Successor, nil
		case h.State == lock.HandoverExpired:
			return "", a.undisturbed("no standby answered")
		case h.State == lock.HandoverDeclined && strings.Contains(h.Reason, "already stepping down"):
			// A fence would only cut its draining short, and keep it from releasing.
			a.notes = append(a.notes, "the leader was already stepping down")
			return a.awaitOther(ctx)
		case h.State == lock.HandoverDeclined:
			return "", a.undisturbed("the leader declined: " + h.Reason)
		case h.State == lock.HandoverWithdrawn:
			return "", a.undisturbed("somebody withdrew the request")
		case !h.State.Open():
			a.notes = append(a.notes, "the leader lost the lock before it could hand over")
			return a.awaitOther(ctx)
		case a.NoWait && (h.State == lock.HandoverAccepted || h.State == lock.HandoverPassed):
			return "", nil
		}
		if timedOut, err := a.await(ctx, deadline); err != nil {
			return "", a.withdraw(ctx, id, "interrupted", err)
		} else if timedOut {
			return "", a.withdraw(ctx, id, "the leader did not act on the request in time", errNoSuccessor)
		}
	}
}

// withdraw takes the request back, also after an interrupt. If it is too late for
// that, it returns otherwise.
func (a *attempt) withdraw(ctx context.Context, id, why string, otherwise error) error {
	ctx, cancel := finishing(ctx)
	defer cancel()
	for range swapTries {
		if after, err := a.current.WithdrawHandover(id); err == nil && a.write(ctx, a.store.replace, after) == nil {
			return a.undisturbed(why)
		}
	}
	return otherwise
}

// undisturbed reports a request that had no effect: the leader never stopped.
func (a *attempt) undisturbed(why string) error {
	a.landed, a.unansweredAt = false, ""
	return wrongLeaderError{fmt.Errorf("%s, and %s still leads", why, a.Leader().Name())}
}

// askOrFence falls back on the fence if that is allowed, and possible.
func (a *attempt) askOrFence(ctx context.Context, roundTrip time.Duration) (successor string, err error) {
	successor, err = a.runAsk(ctx)
	switch {
	case !errors.As(err, &wrongLeaderError{}), ctx.Err() != nil, a.To != "":
		return successor, err
	case !a.Force:
		return "", wrongLeaderError{fmt.Errorf("%w; standbys that do not use pkg/elect cannot answer, and --force blocks the lock instead", err)}
	}
	a.report(0, "No handover (%v); blocking the lock instead", err)
	return a.runFence(ctx, roundTrip)
}
