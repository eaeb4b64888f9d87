package election

import (
	"cmp"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Truncation is the error allowed for when comparing times: the Date header,
// the server's stamps and some records all count whole seconds.
const Truncation = 2 * time.Second

// UsualTerm stands for a lease duration that is not known, or that a release has erased.
const UsualTerm = 15 * time.Second

// LockStatus is what one lock says by itself.
type LockStatus int

// The statuses, in the order in which they speak for an election.
const (
	LockLive    LockStatus = iota // somebody holds it
	LockUnknown                   // the record allows no verdict
	LockExpired
	LockReleased
)

// Source says how the time of the last renewal is known.
type Source string

// The sources, best first.
const (
	SourceObserved Source = "observed" // it was seen to happen
	SourceServer   Source = "server"   // the API server's stamp in managedFields
	SourceHolder   Source = "holder"   // the record, on the holder's clock
)

// Lock is a lock, judged.
type Lock struct {
	lock.Lock
	// Now is the moment of the verdict.
	Now time.Time
	// ReadWithin is how long after Now the lock may have been read.
	ReadWithin time.Duration
	Status     LockStatus
	// Renewed is the last renewal, to be compared with Now; zero if not known.
	Renewed time.Time
	Source  Source
	// Cached is set if the lock was read from a cache that may lag.
	Cached bool
	// Who is behind the record's Holder.
	Who Holder

	whyInexact snapshot.Inexact
}

func newLock(in lock.Lock, r snapshot.Reading) *Lock {
	l := &Lock{Lock: in, Now: r.At, ReadWithin: r.ReadWithin, Cached: r.Cached, Who: Unchecked(in), whyInexact: r.WhyInexact}
	switch renewed, byServer := r.LastRenewal(in); {
	case !r.Observed.IsZero():
		l.Renewed, l.Source = r.Observed, SourceObserved
	case byServer:
		l.Renewed, l.Source = renewed, SourceServer
	case !renewed.IsZero():
		l.Renewed, l.Source = renewed, SourceHolder
	}
	l.Status = l.status()
	return l
}

func (l *Lock) status() LockStatus {
	expired, known := l.ExpiredAt(l.Now)
	expiresSoon, _ := l.ExpiredAt(l.Now.Add(l.ReadWithin))
	switch {
	case l.Err != nil:
		return LockUnknown
	case l.Holder == "":
		return LockReleased
	case !l.Expires():
		return LockLive
	case !known || l.Now.IsZero():
		return LockUnknown
	case expired:
		return LockExpired
	case expiresSoon:
		return LockUnknown
	}
	return LockLive
}

// editedOrSlow reports whether the lock's last write was either an edit, or a
// renewal by a holder with a slow clock.
func (l *Lock) editedOrSlow() bool {
	return l.Status == LockUnknown && l.Err == nil && l.Renewed.IsZero() && !l.Zoneless && !l.RenewTime.IsZero() && l.Stamp.After(l.RenewTime)
}

// settleByHolder takes such a write for an edit if the holder has no running
// pod, and so cannot have renewed.
func (l *Lock) settleByHolder() {
	if h := l.Who; l.editedOrSlow() && (h.Match == Vanished || h.Match == Unresolved || h.Pod != nil && h.Pod.Finished()) {
		l.Renewed, l.Source = l.RenewTime, SourceHolder
		l.Status = l.status()
	}
}

// Key names the lock's object.
func (l *Lock) Key() snapshot.LockKey { return snapshot.LockKeyOf(l.Lock) }

// Length returns how long a term lasts: what the record says or, where its
// format never says, the product's default. It is zero if not known.
func (l *Lock) Length() time.Duration {
	if l.Duration != 0 {
		return l.Duration
	}
	return l.Product().DefaultDuration
}

// ExpiredAt is lock.Lock.Expired, with all that is known of the last renewal and the
// length of a term.
func (l *Lock) ExpiredAt(now time.Time) (expired, known bool) {
	term := l.Lock
	term.RenewTime, term.Duration, term.Stamp, term.Zoneless = l.Renewed, l.Length(), time.Time{}, false
	if l.Source == SourceObserved { // That time is not rounded.
		now = now.Add(Truncation)
	}
	return term.Expired(now)
}

// Age returns the time since the last renewal, and whether that is known. It is
// never negative.
func (l *Lock) Age() (time.Duration, bool) {
	if l.Renewed.IsZero() || l.Now.IsZero() || l.undated() {
		return 0, false
	}
	return max(l.Now.Sub(l.Renewed), 0), true
}

// OverdueAt reports whether a renewal is late at a time, if none has come since l was read. Until
// then its holder has not given up.
func (l *Lock) OverdueAt(t time.Time) bool { return t.Sub(l.Renewed) > l.Length()/3+time.Second }

// Remaining returns how long standbys still have to wait if no renewal comes.
func (l *Lock) Remaining() time.Duration {
	age, _ := l.Age()
	return max(l.Length()-age, 0)
}

// RenewsWithin returns the time within which a working holder renews. The record does
// not say, but most electors renew at least twice in a lease duration.
func (l *Lock) RenewsWithin() time.Duration {
	if early := l.Product().RenewsBeforeExpiry; early > 0 {
		return l.Length() - early
	}
	return l.Length() / 2
}

// Skew returns how far the holder's clock was ahead of the server's at the last
// renewal, and whether that can be told. For a zoneless record it includes the
// zone. Differences that truncation explains count as none.
func (l *Lock) Skew() (time.Duration, bool) {
	if l.RenewTime.IsZero() || l.Renewed.IsZero() || l.Source == SourceHolder && l.Renewed.Equal(l.RenewTime) {
		return 0, false
	}
	if skew := l.RenewTime.Sub(l.Renewed); skew.Abs() > Truncation {
		return skew, true
	}
	return 0, true
}

// Acquired returns when the holder took the lock, on the clock of Now; zero if
// that is not known.
func (l *Lock) Acquired() time.Time {
	skew, known := l.Skew()
	if l.AcquireTime.IsZero() || l.Zoneless && !known {
		return time.Time{}
	}
	return l.AcquireTime.Add(-skew)
}

// renewedSince reports whether the holder has renewed, not just taken, the lock
// after t. The margin covers a t that was truncated to the second.
func (l *Lock) renewedSince(t time.Time) bool {
	if !l.Expires() {
		return true
	}
	skew, _ := l.Skew()
	renewed := l.Renewed
	if !l.RenewTime.IsZero() {
		renewed = l.RenewTime.Add(-skew) // More precise than a stamp.
	}
	return !l.RenewTime.Equal(l.AcquireTime) && !renewed.Before(t.Add(time.Second))
}

// lastWritten is when the record last changed, as far as is known.
func (l *Lock) lastWritten() time.Time { return cmp.Or(l.Renewed, l.Acquired()) }
