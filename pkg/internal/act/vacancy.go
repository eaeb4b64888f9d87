package act

import (
	"cmp"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// vacancy has the moments from which the time without a leader is measured.
type vacancy struct {
	// stopping is when the old leader was given a cause to stop its work.
	stopping time.Time
	cause    plan.Moment
	// exited is when its container did, on its node's clock; zero if not known.
	exited time.Time
	// taken is when a successor was first seen to have taken the lock.
	taken time.Time
}

// mayStop notes that the next write may stop the leader.
func (v *vacancy) mayStop(cause plan.Moment) { v.stopping, v.cause = time.Now(), cause }

// noteHolder notes the first sight of a holder that wrote the lock itself, and is new.
func (a *attempt) noteHolder() {
	holder := a.current.Holder
	named := holder == a.Target || a.Method == plan.Ask && !a.Fenced // Somebody else writes those.
	if holder == "" || lock.IsPlaceholder(holder) {
		a.taken = time.Time{}
	} else if a.taken.IsZero() && holder != a.Lock.Holder && !named {
		a.taken = time.Now()
	}
}

// measure returns the time without a leader, up to a successor that was confirmed then. A
// blocked leader works until it exits, but an evicted one may stop long before.
func (a *attempt) measure(confirmed time.Time) plan.Vacancy {
	from, since, until := a.stopping, a.cause, cmp.Or(a.taken, confirmed)
	if !a.exited.IsZero() && since != plan.SinceEviction {
		skew, _ := a.Lock.Skew()
		if exit := time.Now().Add(a.exited.Add(-skew).Sub(a.podStatus.now())); exit.After(from) && exit.Before(until) {
			from, since = exit, plan.SinceExit
		}
	}
	if from.IsZero() || !until.After(from) {
		return plan.Vacancy{}
	}
	return plan.Vacancy{AtMost: until.Sub(from), Since: since}
}
