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
	// ReadWithin is how long after At the locks may have been read. A lock that would
	// expire in that time is neither held nor expired.
	ReadWithin time.Duration
	WhyInexact Inexact
	// ManagedTime is that of the Evidence.
	ManagedTime ManagedTime
	// Observed is when the last renewal was seen to happen, on the clock of At;
	// zero if none was.
	Observed time.Time
	// Cached is set if the reading may lag, and so cannot prove a lock vacant.
	Cached bool
}

// Inexact says why the time of a Reading is not known exactly.
type Inexact int

// The reasons.
const (
	SlowAnswer   Inexact = iota // the API server took long to answer
	Undated                     // the files do not show when it was read
	WrittenLater                // its resourceVersion is newer than its renew time
	FromTable                   // the files have only a row of kubectl get
)

// ManagedTime says whether the API server moves the time in managedFields when a lock
// is renewed.
type ManagedTime string

// The values. Snapshot files store them.
const (
	ManagedTimeUnknown ManagedTime = ""
	ManagedTimeMoves   ManagedTime = "move"
	ManagedTimeStays   ManagedTime = "stay"
)

// ManagedTimeOf returns what an API server of a version, such as v1.24.3, does.
func ManagedTimeOf(serverVersion string) ManagedTime {
	switch v, err := version.ParseGeneric(serverVersion); {
	case err != nil || v.Major() == 0:
		return ManagedTimeUnknown
	case v.AtLeast(version.MajorMinor(1, 25)):
		return ManagedTimeMoves
	}
	return ManagedTimeStays
}

// SetManagedTime records what the API server does, for all locks.
func (s *Snapshot) SetManagedTime(managed ManagedTime) {
	s.ManagedTime = managed
	for key, reading := range s.Locks {
		reading.ManagedTime = managed
		s.Locks[key] = reading
	}
}

// NeedsManagedTime reports whether the last renewal depends on ManagedTime: the record's
// time is after the server's, or cannot be compared with it.
func (r Reading) NeedsManagedTime() bool {
	l := r.Locks[0]
	return !l.Stamp.IsZero() && (l.Zoneless || l.RenewTime.Sub(l.Stamp) > 2*time.Second)
}

// LastRenewal is that of lock.Lock, with what else is known of the reading.
func (r Reading) LastRenewal(l lock.Lock) (at time.Time, byServer bool) {
	switch {
	case !r.NeedsManagedTime():
	case r.ManagedTime == ManagedTimeMoves:
		return l.Stamp, true
	case r.ManagedTime == ManagedTimeStays:
		l.Stamp = time.Time{}
	}
	return l.LastRenewal(r.At)
}

// Readings returns those of all locks, in no order.
func (s *Snapshot) Readings() []Reading {
	return slices.AppendSeq(make([]Reading, 0, len(s.Locks)), maps.Values(s.Locks))
}
