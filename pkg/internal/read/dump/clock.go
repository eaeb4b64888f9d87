package dump

import (
	"cmp"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// A renewal is taken to be from a fast clock if it is more than farAhead past
	// all others, and the newest witnesses of those are within that of each other.
	// Locks that were abandoned at different times are no witnesses.
	farAhead  = 10 * time.Second
	witnesses = 3

	// sameSitting is the longest that dumps of one incident are taken to be apart.
	sameSitting = 10 * time.Minute
)

// renewal is the latest sign of life from the locks or the node of one name.
type renewal struct {
	of snapshot.Key
	at time.Time
	// stamped is set if the time is the API server's.
	stamped bool
}

// fileClock tells when a file was dumped, at the earliest.
type fileClock struct {
	// stated is the time of a saved snapshot.
	stated   time.Time
	renewals map[snapshot.Key]renewal
}

func renewalOf(l lock.Lock) renewal {
	r := renewal{of: snapshot.KeyOf(l.Object), at: l.Stamp, stamped: !l.Stamp.IsZero()}
	if !r.stamped && !l.Zoneless {
		r.at = l.RenewTime
	}
	return r
}

func (c *fileClock) addLock(l lock.Lock) { c.add(renewalOf(l)) }

func (c *fileClock) addNode(node *corev1.Node) {
	for _, condition := range node.Status.Conditions {
		c.add(renewal{of: snapshot.KeyOf(node), at: condition.LastHeartbeatTime.UTC()})
	}
}

func (c *fileClock) add(r renewal) {
	if c.renewals == nil {
		c.renewals = map[snapshot.Key]renewal{}
	}
	if r.at.After(c.renewals[r.of].at) {
		c.renewals[r.of] = r
	}
}

// newest returns the newest renewal to be trusted, and one that is left out for
// being far ahead. Either may be zero.
func (c *fileClock) newest() (trusted, ahead renewal) {
	all := slices.SortedFunc(maps.Values(c.renewals), func(a, b renewal) int { return b.at.Compare(a.at) })
	switch {
	case len(all) == 0:
		return trusted, ahead
	case len(all) > witnesses && !all[0].stamped && all[0].at.Sub(all[1].at) > farAhead && all[1].at.Sub(all[witnesses].at) <= farAhead:
		return all[1], all[0]
	}
	return all[0], ahead
}

// setTimes gives the snapshot and each of its locks a time to be judged at.
func (c *collector) setTimes() {
	times := map[*source]time.Time{}
	c.snap.Clock = snapshot.SnapshotClock
	for _, s := range c.sources {
		times[s] = s.clock.stated
		if trusted, ahead := s.clock.newest(); times[s].IsZero() && !trusted.at.IsZero() {
			times[s], c.snap.Clock = trusted.at, snapshot.RenewalClock
			if !ahead.at.IsZero() && c.in.At.IsZero() {
				c.conclude("%s: %s was renewed %s after all others, so its clock is taken to be fast; if the others have stopped instead, give --at %s",
					s.name, ahead.of.Name, ahead.at.Sub(trusted.at).Round(time.Second), ahead.at.Format(time.RFC3339))
			}
		}
		c.snap.Now = later(c.snap.Now, times[s])
	}
	if c.snap.Now.IsZero() {
		c.snap.Clock = snapshot.RenewalClock
	}
	if !c.in.At.IsZero() {
		c.setGivenTime()
		return
	}

	timeOf := func(key snapshot.LockKey) time.Time {
		return cmp.Or(c.origins[key].at, times[c.origins[key].source], c.snap.Now)
	}
	var alone []snapshot.LockKey
	for key, reading := range c.snap.Locks {
		own := timeOf(key)
		reading.At = own
		// A leftover of a migration may be the newest thing in the file of its
		// kind. Judged by itself, it would dispute the lock that replaced it.
		for _, kind := range snapshot.LockKinds() {
			other := snapshot.LockKey{Kind: kind, Key: key.Key}
			if _, found := c.snap.Locks[other]; found && timeOf(other).Sub(own) > sameSitting {
				reading.At = later(reading.At, timeOf(other))
			}
		}
		c.snap.Locks[key] = reading

		clock, l := &c.origins[key].source.clock, reading.Locks[0]
		if clock.stated.IsZero() && len(clock.renewals) == 1 && reading.At.Equal(renewalOf(l).at) && !reading.At.IsZero() &&
			l.Holder != "" && l.Format != lock.FormatHeartbeat {
			alone = append(alone, key)
		}
	}
	if len(alone) > 0 {
		c.conclude("an expiry would not show for %s: no other renewal in the same file tells the time; give --at", nameLocks(alone))
	}
}

func (c *collector) setGivenTime() {
	if early := c.snap.Now.Sub(c.in.At); early > farAhead {
		c.conclude("--at is before the files' own time, %s; they do not show who led earlier", c.snap.Now.Format(time.RFC3339))
	}
	c.snap.Now, c.snap.Clock = c.in.At, snapshot.GivenClock
	for key, reading := range c.snap.Locks {
		reading.At = c.in.At
		c.snap.Locks[key] = reading
	}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}
