package act

import "time"

// renewals estimates a leader's retry period, which is not stored, from its renewals.
//
// The two ways of being wrong differ. A write that comes too late meets a renewal
// and fails, which is harmless. One that comes too early leaves the leader working
// longer than was computed. So writes are aimed by the shortest interval seen, and
// the fence is sized by the longest.
type renewals struct {
	// renewed is the last renew time, on the holder's clock, and seen is when that
	// was learnt, on ours; zero if it was there from the start.
	renewed, seen time.Time

	intervals               int
	shortest, longest, last time.Duration
	// known is set once one of the intervals is sure to have been a whole period.
	known bool
	// bound is what no interval can have exceeded. It is above longest only for
	// records that count whole seconds.
	bound time.Duration
}

// observe takes a renew time that differs from the last, and was learnt at now.
func (p *renewals) observe(renewed, now time.Time) {
	// The holder's own times are free of the watch's delays, where they are precise.
	interval := renewed.Sub(p.renewed)
	p.bound = max(p.bound, interval)
	if renewed.Nanosecond() == 0 || p.renewed.Nanosecond() == 0 {
		p.bound, interval = max(p.bound, interval+time.Second), 0
	}
	if !p.seen.IsZero() {
		p.bound = max(p.bound, now.Sub(p.seen))
		if interval <= 0 {
			interval = now.Sub(p.seen)
		}
	}
	if interval > 0 && (p.shortest == 0 || interval < p.shortest) {
		p.shortest = interval
	}
	p.longest = max(p.longest, interval)
	p.intervals++
	// An elector renews at once after it has acquired the lock, so one interval is not
	// enough. Nor are two if the second is much shorter: a leader that restarts under the
	// same identity renews early, and then at once again.
	p.known, p.last = p.known || p.intervals >= 2 && interval >= p.last/2, interval
	p.renewed, p.seen = renewed, now
}

// due returns the earliest time at which the next renewal is expected.
func (p *renewals) due() time.Time { return p.seen.Add(p.shortest) }

// longestPeriod is the most that client-go allows for a term: the deadline is
// shorter than the term, and more than 1.2 periods.
func longestPeriod(term time.Duration) time.Duration { return term * 5 / 6 }

// period returns the most that can pass between a renewal and the next attempt,
// and the most that was seen to.
func (p *renewals) period(term time.Duration) (atMost, likely time.Duration) {
	limit := longestPeriod(term)
	if !p.known {
		return limit, limit
	}
	if p.shortest > limit { // It is not client-go.
		limit = term
	}
	return min(p.bound, limit), min(p.longest, limit)
}
