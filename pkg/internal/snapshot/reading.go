package snapshot

import (
	"strings"
	"time"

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
	// Late is how much later than At the verdict may be taken to be about: the time
	// that a slow answer took, or that a dump leaves open. A lock that would expire
	// within it is neither held nor expired.
	Late time.Duration
	// Observed is when the last renewal was seen to happen, on the clock of At;
	// zero if none was.
	Observed time.Time
	// Cached is set if the reading may lag, and so cannot prove a lock vacant.
	Cached bool
}
