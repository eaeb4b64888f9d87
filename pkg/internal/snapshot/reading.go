package snapshot

import (
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/version"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// LockKey names an object that holds locks.
type LockKey struct {
	Kind lock.Kind
	Key
}

// LockKeyOf returns the key of the object that holds l.
func LockKeyOf(l lock.Lock) LockKey {
	return LockKey{Kind: l.Kind, Key: KeyOf(l.Object)}
}

// String returns the key as kubectl takes it, without the namespace: lease/NAME.
func (k LockKey) String() string {
	return strings.ToLower(string(k.Kind)) + "/" + k.Name
}

// Reading is one look at an object that holds locks.
type Reading struct {
	// Locks is never empty.
	Locks []lock.Lock
	// At is the moment at which the locks are judged: they are known to have been
	// as they are then, or later. It is zero if no such moment is known.
	At time.Time
	// Late is how much later than At the verdict may be taken to be about, for the
	// reason in Doubt. A lock that would expire within it is neither held nor expired.
	Late  time.Duration
	Doubt Doubt
	// Stamps is that of the Evidence.
	Stamps Stamps
	// Observed is when the last renewal was seen to happen, on the clock of At;
	// zero if none was.
	Observed time.Time
	// Cached is set if the reading may lag, and so cannot prove a lock vacant.
	Cached bool
}

// Doubt says why the time of a Reading is not known exactly.
type Doubt int

// The doubts.
const (
	SlowAnswer   Doubt = iota // the API server took long to answer
	Undated                   // the files do not show when it was read
	WrittenLater              // its resourceVersion is newer than its renew time
	FromTable                 // the files have only a row of kubectl get
)

// Stamps says whether the API server moves the time in managedFields when a lock
// is renewed.
type Stamps string

// The values. Snapshot files store them.
const (
	StampsUnknown Stamps = ""
	StampsMove    Stamps = "move"
	StampsStay    Stamps = "stay"
)

// StampsOf returns what an API server of a version, such as v1.24.3, does.
func StampsOf(serverVersion string) Stamps {
	switch v, err := version.ParseGeneric(serverVersion); {
	case err != nil || v.Major() == 0:
		return StampsUnknown
	case v.AtLeast(version.MajorMinor(1, 25)):
		return StampsMove
	}
	return StampsStay
}

// SetStamps records what the API server does, for all locks.
func (s *Snapshot) SetStamps(stamps Stamps) {
	s.Stamps = stamps
	for key, reading := range s.Locks {
		reading.Stamps = stamps
		s.Locks[key] = reading
	}
}

// NeedsStamps reports whether the last renewal depends on Stamps: the record's
// time is after the server's, or cannot be compared with it.
func (r Reading) NeedsStamps() bool {
	l := r.Locks[0]
	return !l.Stamp.IsZero() && (l.Zoneless || l.RenewTime.Sub(l.Stamp) > 2*time.Second)
}

// LastRenewal is that of lock.Lock, with what else is known of the reading.
func (r Reading) LastRenewal(l lock.Lock) (at time.Time, byServer bool) {
	switch {
	case !r.NeedsStamps():
	case r.Stamps == StampsMove:
		return l.Stamp, true
	case r.Stamps == StampsStay:
		l.Stamp = time.Time{}
	}
	return l.LastRenewal(r.At)
}

// Readings returns those of all locks, in no order.
func (s *Snapshot) Readings() []Reading {
	return slices.AppendSeq(make([]Reading, 0, len(s.Locks)), maps.Values(s.Locks))
}
