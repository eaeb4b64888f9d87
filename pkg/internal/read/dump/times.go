package dump

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// A dump takes time, so each batch is judged at a time of its own. Its newest
// renewal is the earliest that this can be. The other batches say whether it can
// be much later, and the lock is then Unknown, or must be, and it is Expired.
// docs/files.md has the rules in a table.

const (
	// together is how close two renewals must be to confirm each other's time.
	together = 15 * time.Second
	// oneCommand is the longest that one kubectl command is taken to run.
	oneCommand = 10 * time.Minute
	// longestPause is the longest that the collecting of one dump is taken to pause.
	longestPause = 6 * time.Hour
	// unbounded is later than any term ends.
	unbounded = 100 * 365 * 24 * time.Hour
)

// setTimes gives the snapshot and each of its locks a time to be judged at.
func (c *collector) setTimes() {
	c.snap.SetStamps(cmp.Or(c.snap.Stamps, inferStamps(c.snap)))
	renewals := c.correctClocks()
	alone := !confirm(renewals)
	c.dateBatches(renewals)
	c.followFileOrder()

	c.snap.Clock = snapshot.RenewalClock
	if !c.snap.Now.IsZero() && !c.snap.Unlabelled {
		c.snap.Clock = snapshot.SnapshotClock
	}
	alone = alone && c.snap.Now.IsZero()
	for _, b := range c.batches {
		c.snap.Now = snapshot.Latest(c.snap.Now, b.at)
	}
	span := c.compareBatches()

	for key, reading := range c.snap.Locks {
		c.snap.Locks[key] = c.dated(key, reading, alone)
	}
	switch early := c.snap.Now.Sub(c.in.At); {
	case c.in.At.IsZero() && span > oneCommand:
		c.conclude("the files seem to have been collected over %s, so a leader that stopped in that time may show as Held; if they were all dumped at the same time, give that time with --at", span.Round(time.Minute))
	case c.in.At.IsZero():
	case early > minSkew && len(renewals) > 0:
		c.conclude("--at is before the files' own time, %s; they do not show who led earlier", c.snap.Now.Format(time.RFC3339))
		fallthrough
	default:
		c.snap.Now, c.snap.Clock = c.in.At, snapshot.GivenClock
	}
}

// correctClocks returns all renewals, oldest first, by the API server's clock as
// far as the files show it.
func (c *collector) correctClocks() (renewals []*write) {
	var all []*write
	for _, b := range c.batches {
		own := slices.Collect(maps.Values(b.renewals))
		for _, w := range own {
			if c.snap.Stamps == snapshot.StampsMove && !w.stamp.IsZero() {
				w.at, w.byServer = w.stamp, true
			}
		}
		renewals = append(renewals, own...)
		if !b.stated {
			all = append(append(all, own...), &b.other)
			findSkew(own, true)
		}
	}
	findSkew(all, false)

	var fastest *write
	for _, w := range renewals {
		if w.at = w.at.Add(-w.skew); w.skew > minSkew && (fastest == nil || w.skew > fastest.skew) {
			fastest = w
		}
	}
	if fastest != nil && c.in.At.IsZero() {
		c.conclude("%s has a renew time %s after most others, so its clock is taken to be fast; if the others have stopped instead, give --at %s",
			fastest.key, fastest.skew.Round(time.Second), fastest.at.Add(fastest.skew).Format(time.RFC3339))
	}
	slices.SortFunc(renewals, func(a, b *write) int { return a.at.Compare(b.at) })
	return renewals
}

// confirm marks the renewals that have another's close by, and reports whether
// there are others at all. The halves of a multilock count as one.
func confirm(renewals []*write) (several bool) {
	start := 0 // of the run of one writer before i
	for i := 1; i < len(renewals); i++ {
		a, b := renewals[i-1], renewals[i]
		near := b.at.Sub(a.at) <= together
		if a.key == b.key && a.holder == b.holder {
			b.confirmed = near && a.confirmed
			continue
		}
		for _, w := range renewals[start:i] {
			w.confirmed = w.confirmed || b.at.Sub(w.at) <= together
		}
		several, start, b.confirmed = true, i, near
	}
	return several
}

// dateBatches gives each batch the newest time in it or, if its list states a
// version, of any renewal up to that.
func (c *collector) dateBatches(renewals []*write) {
	versioned := slices.DeleteFunc(slices.Clone(renewals), func(w *write) bool { return w.version == 0 })
	slices.SortFunc(versioned, func(a, b *write) int { return cmp.Compare(a.version, b.version) })
	for _, b := range c.batches {
		if b.stated {
			continue
		}
		if b.other.skew == 0 {
			b.at = b.other.at
		}
		if w := b.newest(); w != nil {
			b.at = snapshot.Latest(b.at, w.at)
		}
		if i, _ := slices.BinarySearchFunc(versioned, b.version+1, func(w *write, v int64) int { return cmp.Compare(w.version, v) }); i > 0 {
			b.at = snapshot.Latest(b.at, versioned[i-1].at)
		}
	}
}

// newest returns the newest renewal, or nil.
func (b *batch) newest() (newest *write) {
	for _, w := range b.renewals {
		if newest == nil || w.at.After(newest.at) {
			newest = w
		}
	}
	return newest
}

func (b *batch) confirmed() bool { return len(b.renewals) > 0 && b.newest().confirmed }

// followFileOrder uses that a file is written from top to bottom, and a List by
// one command. Renewals that confirm each other leave the order in doubt.
func (c *collector) followFileOrder() {
	type list struct {
		*source
		n int
	}
	ends, reached := map[list]time.Time{}, map[*source]time.Time{}
	for _, b := range c.batches {
		ends[list{b.source, b.list}] = snapshot.Latest(ends[list{b.source, b.list}], b.at)
	}
	for _, b := range c.batches {
		end, before := ends[list{b.source, b.list}], reached[b.source]
		switch {
		case b.stated:
		case end.Sub(b.at) > oneCommand && (b.list > 0 || !b.confirmed()):
			b.at = snapshot.Latest(end, before)
		case b.confirmed() && before.Sub(b.at) <= longestPause:
			b.late = max(before.Sub(b.at), 0)
		default:
			b.at = snapshot.Latest(b.at, before)
		}
		reached[b.source] = snapshot.Latest(before, b.at)
	}
}

// compareBatches goes back from the newest batch, and decides of each whether it
// was read earlier or its locks had stopped. It returns how long the dump took.
func (c *collector) compareBatches() (span time.Duration) {
	batches := slices.DeleteFunc(slices.Clone(c.batches), func(b *batch) bool { return len(b.renewals) == 0 })
	slices.SortStableFunc(batches, func(a, b *batch) int { return b.at.Compare(a.at) })
	pace, paced := paceOf(batches)
	start := c.snap.Now
	for _, b := range batches {
		gap := start.Sub(b.at)
		plausible := gap <= oneCommand || !paced && gap <= longestPause
		switch {
		case b.stated:
			continue
		case paced && gap <= 3*pace, plausible && b.confirmed():
			span = c.snap.Now.Sub(b.at)
		case plausible, b.confirmed() && gap <= longestPause:
			b.late = max(b.late, gap)
		default:
			b.at = start
		}
		start = b.at
	}
	return span
}

// paceOf returns the usual time from one namespace to the next, if there are
// enough of them to tell. The batches are newest first.
func paceOf(batches []*batch) (pace time.Duration, known bool) {
	var gaps []time.Duration
	for i := 1; i < len(batches); i++ {
		a, b := batches[i-1], batches[i]
		if gap := a.at.Sub(b.at); gap <= longestPause && a.newest().key.Namespace != b.newest().key.Namespace {
			gaps = append(gaps, gap)
		}
	}
	if len(gaps) < 2 {
		return 0, false
	}
	slices.Sort(gaps)
	return gaps[(len(gaps)-1)/2], true
}

// dated returns a reading with the time of its batch, or of --at.
func (c *collector) dated(key snapshot.LockKey, reading snapshot.Reading, alone bool) snapshot.Reading {
	from := c.origins[key]
	if w := from.renewal; w != nil {
		reading.Skew = w.skew
	}
	switch {
	case !c.in.At.IsZero():
		reading.At, reading.Late = c.in.At, 0
		return reading
	case !from.at.IsZero():
		reading.At = from.at
		return reading
	}
	reading.At = cmp.Or(from.batch.at, c.snap.Now)
	if from.renewal == nil {
		return reading
	}
	reading.Late, reading.Doubt = from.batch.late, snapshot.SlowDump
	// A leftover of a migration may be the newest object of its kind. Judged by
	// itself, it would dispute the lock that replaced it.
	for _, kind := range snapshot.LockKinds() {
		if other := c.origins[snapshot.LockKey{Kind: kind, Key: key.Key}].batch; other != nil && other.at.Sub(reading.At) > oneCommand {
			reading.At, reading.Late = other.at, 0
		}
	}
	switch w := from.renewal; {
	case alone:
		reading.Late, reading.Doubt = unbounded, snapshot.AloneInFiles
	case w.writtenLater:
		reading.At, reading.Late, reading.Doubt = w.at, reading.At.Sub(w.at), snapshot.WrittenLater
	}
	return reading
}
