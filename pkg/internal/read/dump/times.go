package dump

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// A dump takes time, and seldom says when each part was read. So each lock is
// judged at the earliest time that the files prove, and has expired only if it had
// by then. It is held only if an independent renewal shows that it was not read much
// later. Nothing is estimated. docs/files.md has the rules.

const (
	// unbounded is later than any term ends.
	unbounded = 100 * 365 * day
	// quorum is how many holders it takes to outweigh the clock of one.
	quorum = 3
)

// setTimes gives the snapshot and each of its locks a time to be judged at.
func (c *collector) setTimes() {
	c.snap.SetManagedTime(cmp.Or(c.snap.ManagedTime, inferManagedTime(c.snap)))
	c.snap.Clock = snapshot.RenewalClock
	if !c.snap.Now.IsZero() && !c.snap.Unlabelled {
		c.snap.Clock = snapshot.SnapshotClock
	}

	renewals, others := c.writes()
	inCompany := accompanied(renewals)
	compareClocks(renewals, others, inCompany)
	for _, b := range c.batches {
		b.doubtLoneClock(inCompany)
	}
	c.dateBatches(renewals)
	confirmed := c.confirmedRenewals(renewals)
	for key, reading := range c.snap.Locks {
		c.snap.Locks[key] = c.dated(key, reading, confirmed, inCompany)
	}

	if c.in.At.IsZero() {
		return
	}
	if c.snap.Now.Sub(c.in.At) > together && len(renewals) > 0 {
		c.conclude("--at is before the files' own time, %s; they do not show who led earlier", c.snap.Now.Format(time.RFC3339))
	}
	c.snap.Now, c.snap.Clock = c.in.At, snapshot.GivenClock
}

// writes returns all renewals, by the API server's clock if it shows them, and the
// newest other write of each batch.
func (c *collector) writes() (renewals, others []*write) {
	for _, b := range c.batches {
		renewals, others = slices.AppendSeq(renewals, maps.Values(b.renewals)), append(others, &b.other)
	}
	for _, w := range renewals {
		if c.snap.ManagedTime == snapshot.ManagedTimeMoves && !w.stamp.IsZero() {
			w.at, w.byServer = w.stamp, true
		}
	}
	return renewals, others
}

// doubtLoneClock handles a holder that alone is ahead of several that agree. Either
// its clock is fast or they all stopped at once, so its time proves nothing.
func (b *batch) doubtLoneClock(inCompany map[*write]bool) {
	renewals := slices.SortedFunc(maps.Values(b.renewals), func(x, y *write) int { return y.proves.Compare(x.proves) })
	first := slices.IndexFunc(renewals, func(w *write) bool { return w.writer != renewals[0].writer })
	if first < 0 || renewals[0].byServer || inCompany[renewals[0]] {
		return
	}
	theirs, agreeing := renewals[first].proves, sets.New[string]()
	for _, w := range renewals[first:] {
		if w.writer != "" && theirs.Sub(w.proves) <= together {
			agreeing.Insert(w.writer)
		}
	}
	if lead := renewals[0].proves.Sub(theirs); len(agreeing) < quorum || lead <= together || lead > day {
		return
	}
	b.disputed = true
	for _, w := range renewals[:first] {
		w.proves = theirs
	}
}

// dateBatches gives each batch the newest time in it or earlier in its file. A list
// that states its version was also read after every renewal up to that.
func (c *collector) dateBatches(renewals []*write) {
	versioned := slices.DeleteFunc(slices.SortedFunc(slices.Values(renewals), byVersion), func(w *write) bool { return w.version == 0 })
	reached := map[*source]time.Time{}
	for _, b := range c.batches {
		if b.readAfter.IsZero() { // A saved snapshot has stated it.
			b.readAfter = snapshot.Latest(reached[b.source], b.other.proves)
			for _, w := range b.renewals {
				b.readAfter = snapshot.Latest(b.readAfter, w.proves)
			}
			if i, _ := slices.BinarySearchFunc(versioned, &write{version: b.version + 1}, byVersion); i > 0 {
				b.readAfter = snapshot.Latest(b.readAfter, versioned[i-1].proves)
			}
		}
		b.readAfter = snapshot.Latest(b.readAfter, c.startOf(b.source.name))
		reached[b.source] = b.readAfter
		c.snap.Now = snapshot.Latest(c.snap.Now, b.readAfter)
	}
}

// startOf returns when the bundle with a file was begun, or zero. An archive in a bundle
// may be older than it.
func (c *collector) startOf(name string) (start time.Time) {
	for dir := filepath.Dir(name); dir != name; name, dir = dir, filepath.Dir(dir) {
		for _, stated := range c.stated[dir] {
			start = snapshot.Earliest(cmp.Or(start, stated), stated)
		}
		if len(c.stated) == 0 || layout.Of(filepath.ToSlash(dir)).Content == layout.Archive {
			break
		}
	}
	return start
}

// readAfter returns a time before which the renewal w cannot have been read.
func (c *collector) readAfter(w *write) time.Time {
	if c.snap.Now.Sub(w.at) > day {
		return c.snap.Now
	}
	return snapshot.Latest(w.at, w.batch.readAfter)
}

// confirmedRenewals returns those that are close to an independent one, or to a time
// that a bundle states. One that had run out when it was read confirms nothing.
func (c *collector) confirmedRenewals(renewals []*write) map[*write]bool {
	var fresh []*write
	for _, times := range c.stated {
		for _, stated := range times {
			fresh = append(fresh, &write{at: stated, writer: "the collector"})
		}
	}
	for _, w := range renewals {
		if !w.batch.disputed && c.readAfter(w).Sub(w.at) <= w.term {
			fresh = append(fresh, w)
		}
	}
	return accompanied(fresh)
}

// dated returns a reading with what is known of its time.
func (c *collector) dated(key snapshot.LockKey, reading snapshot.Reading, confirmed, inCompany map[*write]bool) snapshot.Reading {
	w := c.renewals[key]
	switch {
	case !c.in.At.IsZero():
		reading.At, reading.ReadWithin = c.in.At, 0
	case !reading.At.IsZero(): // A saved snapshot has stated it.
		return reading
	case w == nil:
		reading.At = c.snap.Now
	default:
		reading.At = c.readAfter(w)
		if !confirmed[w] || c.overtaken(key, w) {
			reading.ReadWithin, reading.WhyInexact = unbounded, snapshot.Undated
		}
	}
	// Several that were written later than they say share a slow clock.
	if w != nil && inCompany[w] && !w.byServer && reading.At.Sub(w.at) > w.term && reading.At.Sub(w.follows).Abs() <= w.term {
		reading.At, reading.ReadWithin, reading.WhyInexact = w.at, unbounded, snapshot.WrittenLater
	}
	return reading
}

// overtaken reports whether another lock of the same election was renewed after the
// term of w. The two were then not read together, and do not dispute each other.
func (c *collector) overtaken(key snapshot.LockKey, w *write) bool {
	for _, key.Kind = range snapshot.LockKinds() {
		if other := c.renewals[key]; other != nil && other.proves.Sub(w.at) > w.term {
			return true
		}
	}
	return false
}
