package protocol

import (
	"fmt"
	"time"
)

// Timings are an election's durations. See elect.Options.
type Timings struct {
	LeaseDuration, RenewDeadline, RetryPeriod, DrainTimeout time.Duration
	// HandoverTimeout, unless zero, replaces DrainTimeout in a handover.
	HandoverTimeout time.Duration
}

// maxLeaseDuration keeps sums of durations far from overflow.
const maxLeaseDuration = 24 * time.Hour

// Validate rejects timings under which terms could overlap or not be kept. The
// error begins with the name of the field at fault.
func (t Timings) Validate() error {
	switch {
	case t.LeaseDuration < 2*time.Second || t.LeaseDuration > maxLeaseDuration || t.LeaseDuration%time.Second != 0:
		return fmt.Errorf("LeaseDuration is %s: it must be whole seconds, from 2s to %s", t.LeaseDuration, maxLeaseDuration)
	case t.RenewDeadline <= 0 || t.RenewDeadline >= t.safeDuration():
		return fmt.Errorf("RenewDeadline is %s: it must be above 0 and below %s, when a standby may take a lease of %s",
			t.RenewDeadline, t.safeDuration(), t.LeaseDuration)
	case t.RetryPeriod < time.Millisecond || t.RetryPeriod > t.RenewDeadline/2:
		return fmt.Errorf("RetryPeriod is %s: it must be from 1ms to half of RenewDeadline (%s), so that a failed renewal can be retried",
			t.RetryPeriod, t.RenewDeadline)
	case t.DrainTimeout <= 0:
		return fmt.Errorf("DrainTimeout is %s: it must be above 0", t.DrainTimeout)
	case t.HandoverTimeout < 0:
		return fmt.Errorf("HandoverTimeout is %s: it must be above 0", t.HandoverTimeout)
	}
	return nil
}

// safeDuration is how long after the start of a round nobody can take the lock.
// client-go's standbys, and all readers of an annotation, miss a renewal in the
// same second as the one before. A twentieth is for clocks' different rates.
func (t Timings) safeDuration() time.Duration {
	return (t.LeaseDuration - time.Second) / 20 * 19
}

// RequestTimeout leaves a leader the time to try again after a stalled request.
// After a slow request, the next may take up to twice as long.
func (t Timings) RequestTimeout() time.Duration {
	return (t.RenewDeadline - t.RetryPeriod) / 2
}

// longestPlausibleLease is the longest duration that a standby takes for another
// elector's without having seen a renewal. OpenShift's is 137s, or 270s on one node.
func (t Timings) longestPlausibleLease() time.Duration {
	return max(4*t.LeaseDuration, 5*time.Minute)
}

// probeDelay is how long a watching standby accepts silence before it reads the
// lock, when the record is free after wait. A renewal is overdue by then, and
// there is still time to replace a dead connection.
func (t Timings) probeDelay(wait time.Duration) time.Duration {
	return min(max(wait/3, 2*t.RetryPeriod), wait/3*2, t.LeaseDuration)
}

// headStart lets every other standby try first. One that polls needs one sleep
// to see a record and one to find it expired.
func (t Timings) headStart() time.Duration {
	return 2 * t.slowestPoll()
}

// slowestPoll is the longest that a client-go standby sleeps.
func (t Timings) slowestPoll() time.Duration {
	return t.RetryPeriod / 5 * 11
}

// foreignTerm is how long a client-go leader may work after a renewal, with a second
// for the answer to reach it. It sleeps, then tries to renew for RenewDeadline, and
// with ReleaseOnCancel tries as long again to release before it stops its work.
//
// Its timings are not known. They are taken to be this replica's, or longer in
// proportion if its lease duration is.
func (t Timings) foreignTerm(leaseDuration time.Duration) time.Duration {
	scale := max(1, float64(min(leaseDuration, maxLeaseDuration))/float64(t.LeaseDuration))
	return time.Duration(scale*float64(t.RetryPeriod+2*t.RenewDeadline)) + time.Second
}

// reservation is how long a passed lock is kept for the successor. It can be
// short, since the successor does not work before it has renewed.
func (t Timings) reservation() time.Duration {
	return min(t.LeaseDuration, max(2*time.Second, t.slowestPoll()))
}
