package act

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

var errNoSuccessor = errors.New("no successor")

// awaitSuccessor returns the first holder that is seen to renew the lock itself.
// Being named in it proves nothing: somebody else may have written that. check is
// asked of each observation whether it still shows the old term.
func (a *attempt) awaitSuccessor(ctx context.Context, deadline time.Time, check func() (old bool, err error)) (string, error) {
	var named lock.Record
	for lastLook := false; ; {
		old, err := check()
		switch now := a.current.Record; {
		case err != nil:
			return "", err
		case old || now.Holder == "":
			named = lock.Record{}
		case !a.current.Expires(), now.Holder == named.Holder && !now.RenewTime.Equal(named.RenewTime):
			return now.Holder, nil
		case now.Holder != named.Holder:
			named = now
			a.report(0, "%s has the lock; waiting for it to renew", a.NameOf(now.Holder))
		}
		if lastLook {
			return "", errNoSuccessor
		}
		if lastLook, err = a.await(ctx, deadline); err != nil {
			return "", err
		} else if lastLook {
			limited, cancel := context.WithTimeout(ctx, 2*time.Second)
			_ = a.refresh(limited) // In case the watch has missed it.
			cancel()
		}
	}
}

// idle returns the standbys that did not try: all if nobody took the lock, and otherwise
// those for which it was kept in vain.
func (a *attempt) idle(successor election.Holder, err error) []string {
	switch {
	case errors.Is(err, errNoSuccessor) && a.taken.IsZero() && a.leftFree():
		return a.StandbyNames()
	case successor.Identity == "" || a.IsTarget(successor):
		return nil
	}
	return slices.DeleteFunc(a.StandbyNames(), func(name string) bool { return !slices.Contains(a.Chosen(), name) })
}

// leftFree reports whether any standby could have taken the lock as it was last seen.
func (a *attempt) leftFree() bool {
	return a.current.Holder == "" || a.current.Expires() && time.Since(a.currentAt) > a.current.Duration
}

// awaitOther waits for any holder but the one in the plan.
func (a *attempt) awaitOther(ctx context.Context) (string, error) {
	if a.NoWait {
		return "", nil
	}
	return a.awaitSuccessor(ctx, time.Now().Add(a.successorTimeout(a.Lock.Length()/3)), func() (bool, error) {
		return a.current.Holder == a.Lock.Holder && a.current.HolderUID == a.Lock.HolderUID || lock.IsPlaceholder(a.current.Holder), nil
	})
}
