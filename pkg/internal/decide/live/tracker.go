// Package live turns successive readings of locks into the changes of a watch, and decides
// when a wait is over. It does no I/O and reads no clock.
//
// A lock is judged as of its last reading, never later. So the mere passing of
// time expires nothing: it only makes a lock Due to be read again.
package live

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Tracker is not safe for concurrent use.
type Tracker struct {
	options  Options
	readings map[snapshot.LockKey]snapshot.Reading
	// tracks has the elections by the name of their objects; several if those hold
	// roles.
	tracks map[snapshot.Key][]*track
	// deleted has the elections that lost their lock within keepDeleted.
	deleted map[snapshot.Key]*track
	holders map[holderKey]tracedHolder
	synced  bool
}

// keepDeleted is how long an election is remembered without a lock. A leader for
// life hands over by a deletion and a new lock.
const keepDeleted = time.Hour

// Options say what a Tracker reports.
type Options struct {
	// Keep, if set, selects elections.
	Keep func(*election.Election) bool
	// Renewals asks for a change for every renewal.
	Renewals bool
}

// NewTracker returns a Tracker whose first Sync reports the state of things.
func NewTracker(options Options) *Tracker {
	return &Tracker{
		options: options, readings: map[snapshot.LockKey]snapshot.Reading{}, holders: map[holderKey]tracedHolder{},
		tracks: map[snapshot.Key][]*track{}, deleted: map[snapshot.Key]*track{},
	}
}

// Sync replaces the readings in the scopes that were listed.
func (t *Tracker) Sync(readings map[snapshot.LockKey]snapshot.Reading, listed func(snapshot.LockKey) bool, now time.Time) []history.Change {
	names := sets.KeySet(t.tracks)
	maps.DeleteFunc(t.readings, func(key snapshot.LockKey, _ snapshot.Reading) bool {
		_, present := readings[key]
		return !present && listed(key)
	})
	for key, reading := range readings {
		if !reading.Cached || !t.outdated(key, reading.Locks[0].Object) {
			t.store(key, reading, false)
		}
		names.Insert(key.Key)
	}
	how := missed
	if !t.synced {
		how, t.synced = initial, true
	}
	return t.reviewAll(names, how, now)
}

// Observe takes an object as a watch delivered it at now. Without locks, it is
// a lock no more, or was deleted.
func (t *Tracker) Observe(key snapshot.LockKey, obj lock.Object, locks []lock.Lock, now time.Time) []history.Change {
	if _, known := t.readings[key]; t.outdated(key, obj) || !known && len(locks) == 0 {
		return nil
	}
	t.store(key, snapshot.Reading{Locks: locks, At: now}, true)
	return t.review(key.Key, seen, now)
}

// Reread takes the result of a consistent read. A reading without locks says
// that the object is gone.
func (t *Tracker) Reread(key snapshot.LockKey, reading snapshot.Reading, now time.Time) []history.Change {
	t.store(key, reading, false)
	return t.review(key.Key, seen, now)
}

// Version returns the resourceVersion of the last reading of an object, or "".
func (t *Tracker) Version(key snapshot.LockKey) string {
	if reading, known := t.readings[key]; known {
		return reading.Locks[0].Object.GetResourceVersion()
	}
	return ""
}

// outdated reports whether a read has overtaken obj.
func (t *Tracker) outdated(key snapshot.LockKey, obj lock.Object) bool {
	order, err := resourceversion.CompareResourceVersion(obj.GetResourceVersion(), t.Version(key))
	return err == nil && order < 0
}

// store notes a renewal as observed only if a watch showed the record change in time: a
// new label is no renewal, and a list cannot tell when one happened.
func (t *Tracker) store(key snapshot.LockKey, reading snapshot.Reading, watched bool) {
	if len(reading.Locks) == 0 || reading.Locks[0].Format == lock.FormatHeartbeat {
		delete(t.readings, key)
		return
	}
	old, known := t.readings[key]
	reading.ManagedTime = cmp.Or(reading.ManagedTime, old.ManagedTime)
	switch now := reading.Locks[0]; {
	case known && old.Locks[0].Holder == now.Holder && old.Locks[0].RenewTime.Equal(now.RenewTime):
		reading.Observed = old.Observed
		if reading.At.Before(old.At) { // A Date header is truncated, and must not revive a lock.
			reading.At = old.At
		}
	case !watched || now.RenewTime.IsZero():
	case !known || !arrivedLate(old, reading):
		reading.Observed = reading.At
	case !old.At.After(old.Observed): // No read since has shown that the watch is not behind.
		reading.At = old.At
	}
	t.readings[key] = reading
}

// arrivedLate reports whether a renewal came long after it was sent, as when etcd stalls. Its holder
// may have given up since, so it is dated as a list would date it. Only the times since the renewal
// before it are compared, as the clocks need not agree.
func arrivedLate(old, renewal snapshot.Reading) bool {
	was, is := old.Locks[0], renewal.Locks[0]
	if old.Observed.IsZero() || was.Holder != is.Holder || !is.Stamp.After(was.Stamp) {
		return false
	}
	sent := old.Observed.Add(max(is.Stamp.Sub(was.Stamp), is.RenewTime.Sub(was.RenewTime)))
	return renewal.At.Sub(sent) > election.Truncation
}

// Due returns the objects that have to be read again to know their state at now.
func (t *Tracker) Due(now time.Time) sets.Set[snapshot.LockKey] {
	due := sets.New[snapshot.LockKey]()
	for _, tracks := range t.tracks {
		for _, track := range tracks {
			for _, l := range track.current.Locks {
				expired, _ := l.ExpiredAt(now)
				if l.Cached || expired && (l.Status == election.LockLive || l.Status == election.LockUnknown && l.ReadWithin > 0) {
					due.Insert(l.Key())
				}
			}
		}
	}
	return due
}

// Tick reports the disputes that have by now lasted long enough to be real.
func (t *Tracker) Tick(now time.Time) []history.Change {
	maps.DeleteFunc(t.deleted, func(_ snapshot.Key, old *track) bool { return now.Sub(old.deletedAt) > keepDeleted })
	maps.DeleteFunc(t.holders, func(key holderKey, _ tracedHolder) bool { return t.tracks[key.Key] == nil })
	names := sets.New[snapshot.Key]()
	for name, tracks := range t.tracks {
		if slices.ContainsFunc(tracks, (*track).hasUnreported) {
			names.Insert(name)
		}
	}
	return t.reviewAll(names, seen, now)
}

// Notice returns a change to the watch itself, and applies it to every election.
func (t *Tracker) Notice(kind history.ChangeType, now time.Time, message string) history.Change {
	c := history.Change{Time: now, Type: kind, Message: message}
	if kind == history.Blind {
		c.LastRenewal = t.oldestRenewal(now)
	}
	for _, tracks := range t.tracks {
		for _, track := range tracks {
			track.count.Add(c)
		}
	}
	for _, track := range t.deleted {
		track.count.Add(c)
	}
	return c
}

// oldestRenewal returns the time until which each leader is known to have led; zero without leaders.
func (t *Tracker) oldestRenewal(now time.Time) (oldest time.Time) {
	for _, tracks := range t.tracks {
		for _, track := range tracks {
			if track.current.Leader() != nil && !track.lastLed.IsZero() {
				oldest = snapshot.Earliest(cmp.Or(oldest, now), track.lastLed).UTC()
			}
		}
	}
	return oldest
}

func (t *Tracker) reviewAll(names sets.Set[snapshot.Key], how arrival, now time.Time) []history.Change {
	var changes []history.Change
	for _, name := range slices.SortedFunc(maps.Keys(names), election.CompareKeys) {
		changes = append(changes, t.review(name, how, now)...)
	}
	return changes
}

// review judges the objects of one name anew.
func (t *Tracker) review(name snapshot.Key, how arrival, now time.Time) []history.Change {
	var readings []snapshot.Reading
	for _, kind := range snapshot.LockKinds() {
		if reading, known := t.readings[snapshot.LockKey{Kind: kind, Key: name}]; known {
			readings = append(readings, reading)
		}
	}
	var changes []history.Change
	var tracks []*track
	for _, e := range election.Judge(readings, t.resolve) {
		if e.State == election.Heartbeat || t.options.Keep != nil && !t.options.Keep(e) {
			continue
		}
		next := &track{}
		if i := slices.IndexFunc(t.tracks[name], func(old *track) bool { return old.current.Key == e.Key }); i >= 0 {
			next = t.tracks[name][i]
		} else if old := t.deleted[e.Key]; old != nil {
			next = old
			delete(t.deleted, e.Key)
		}
		if e.Unconfirmed == "" {
			t.clearCached(e)
		}
		changes = append(changes, next.advance(e, how, t.options.Renewals, now)...)
		tracks = append(tracks, next)
	}
	for _, old := range t.tracks[name] {
		if !slices.Contains(tracks, old) {
			changes = append(changes, old.deleted(how, now))
			t.deleted[old.current.Key] = old
		}
	}
	if t.tracks[name] = tracks; len(tracks) == 0 {
		delete(t.tracks, name)
	}
	return changes
}

// clearCached stops treating an election's readings as cached, once they have given a
// verdict that needs no confirming: the watch keeps them up to date from there.
func (t *Tracker) clearCached(e *election.Election) {
	for _, l := range e.Locks {
		if l.Cached {
			reading := t.readings[l.Key()]
			l.Cached, reading.Cached = false, false
			t.readings[l.Key()] = reading
		}
	}
}

// Status is an election as it stands.
type Status struct {
	*election.Election
	// LastLed is the last sign of a leader; zero if there has been none.
	LastLed time.Time
	history.Counts
}

// Statuses returns the elections in no order. They are never changed afterwards.
func (t *Tracker) Statuses(now time.Time) []Status {
	statuses := make([]Status, 0, len(t.tracks))
	for _, tracks := range t.tracks {
		for _, track := range tracks {
			statuses = append(statuses, Status{track.current, track.lastLed, track.count.At(now)})
		}
	}
	return statuses
}

// Vacant reports whether the election is known to have no leader.
func (s Status) Vacant() bool {
	return s.State.Vacant() && s.Leader() == nil || s.HolderEnded() && !s.Primary().Who.MayRunOn()
}
