package act

import (
	"context"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// simElector follows the rules of client-go's elector, with seeded jitter.
type simElector struct {
	lab.Timings
	identity string
	server   *simServer
	link     link
	// ownDuration makes it ignore the record's, as before v0.27.
	ownDuration bool
	// skew is added to the times that it writes.
	skew  time.Duration
	terms *lab.Terms

	// loggedOutAt, if set, returns when its token stops working; zero for never.
	loggedOutAt func() time.Time

	observed   lock.Record
	observedAt time.Time
}

func (e *simElector) run(ctx context.Context) {
	for !e.try() {
		if cluster.Sleep(ctx, e.RetryPeriod+time.Duration(1.2*e.link.random.Float64()*float64(e.RetryPeriod))) != nil {
			return
		}
	}
	defer e.terms.Begin(e.identity, e.identity)() // And then the process exits.
	for ctx.Err() == nil && e.renew() {
		_ = cluster.Sleep(ctx, e.RetryPeriod)
	}
}

// renew tries at once, and then every period until the deadline.
func (e *simElector) renew() bool {
	deadline := time.Now().Add(e.RenewDeadline)
	for next := time.Now(); next.Add(5 * e.link.delay).Before(deadline); next = next.Add(e.RetryPeriod) {
		if time.Sleep(time.Until(next)); e.try() {
			return true
		}
	}
	time.Sleep(time.Until(deadline))
	return false
}

func (e *simElector) try() bool {
	now := time.Now()
	if e.loggedOutAt != nil && !e.loggedOutAt().IsZero() && now.After(e.loggedOutAt()) {
		return false
	}
	e.link.travel()
	current := e.server.get()
	e.link.travel()

	seen := current.Record // Changes are noticed by whole seconds.
	seen.AcquireTime, seen.RenewTime = seen.AcquireTime.Truncate(time.Second), seen.RenewTime.Truncate(time.Second)
	if seen != e.observed {
		e.observed, e.observedAt = seen, time.Now()
	}
	duration := seen.Duration
	if e.ownDuration {
		duration = e.LeaseDuration
	}
	if seen.Holder != e.identity && seen.Holder != "" && e.observedAt.Add(duration).After(now) {
		return false
	}

	to := current.Record
	if to.Holder != e.identity {
		to.AcquireTime = now.Add(e.skew)
		to.Transitions++
	}
	to.Holder, to.Duration, to.RenewTime = e.identity, e.LeaseDuration, now.Add(e.skew)
	e.link.travel()
	_, err := e.server.swap(current, must(current.Rewrite(to)))
	e.link.travel()
	return err == nil
}
