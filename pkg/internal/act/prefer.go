package act

import (
	"context"
	"errors"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// preference returns the record that asks a coordinated leader to step down. Any
// name does that, and none chooses the successor; a standby's is used, for those
// who read the Lease.
func (a *attempt) preference() lock.Record {
	r := a.current.Record
	r.PreferredHolder = lock.NewPlaceholder(a.Lock.Holder)
	if len(a.Standbys) > 0 && a.Standbys[0].Identity != "" {
		r.PreferredHolder = a.Standbys[0].Identity
	}
	return r
}

func (a *attempt) runPrefer(ctx context.Context) (successor string, err error) {
	a.mayStop(plan.SinceRequest)
	backoff := cluster.Backoff{Max: time.Second / 2}
	for tries := 1; ; tries++ {
		if err := a.checkLeader(); err != nil {
			return "", err
		}
		if a.current.PreferredHolder != "" {
			if !a.wrote() {
				return "", errors.New("somebody else asked the leader to step down first")
			}
			break
		}
		if err := a.rewrite(ctx, a.store.replace, a.preference()); err == nil {
			break
		} else if permanent(err) && a.checkLeader() == nil || tries == maxTries {
			return "", a.writeFailure(err)
		}
		_ = backoff.Wait(ctx) // The next write reports the end of ctx.
	}
	if a.NoWait {
		return "", nil
	}
	// The API server looks at an election every five seconds, and gives its
	// candidates five more to answer.
	const round = 10 * time.Second
	a.report(a.Lock.Length()+round/2, "Asked %s to step down; the API server chooses a successor when its lease has expired", a.Leader().Name())
	asked := time.Now()
	successor, err = a.awaitSuccessor(ctx, asked.Add(a.successorTimeout(round/2)), func() (bool, error) { return a.stillAsked(), nil })
	if err != nil && (!election.HasRandomPart(a.Lock.Lock) || time.Since(asked) > a.Lock.Length()+2*round) {
		a.withdrawPreference(ctx)
	}
	return successor, err
}

func (a *attempt) stillAsked() bool {
	return a.sameObject() && a.current.Holder == a.Lock.Holder && a.current.PreferredHolder != ""
}

// withdrawPreference lets the old leader go on, in case the API server has picked it
// again. It is tried also after an interrupt.
func (a *attempt) withdrawPreference(ctx context.Context) {
	ctx, cancel := finishing(ctx)
	defer cancel()
	for tries := 0; tries < swapTries && a.stillAsked(); tries++ {
		r := a.current.Record
		r.PreferredHolder = ""
		if a.rewrite(ctx, a.store.replace, r) == nil {
			a.notes = append(a.notes, "spec.preferredHolder was removed again, so that "+a.Leader().Name()+" can keep leading if no other leader is chosen")
		}
	}
}
