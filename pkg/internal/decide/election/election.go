// Package election turns a snapshot into elections: which locks belong
// together, what state they are in, and which pods hold them. It does no
// I/O and reads no clock.
package election

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Election is the locks of one namespace and name: usually one, and two for a
// multilock or a split brain.
type Election struct {
	snapshot.Key
	State State
	// Locks has the lock that says most about State first.
	Locks []*Lock
	// Unconfirmed is the state that a cached reading suggests but cannot prove.
	// If it is set, State is Unknown.
	Unconfirmed State
	// Notes are sentences on what State alone does not tell.
	Notes []string
}

// String returns NAMESPACE/NAME, or NAME if only a log tells of e, and names no namespace.
func (e *Election) String() string { return strings.TrimPrefix(e.Key.String(), "/") }

// Primary returns the lock that says most about the state.
func (e *Election) Primary() *Lock { return e.Locks[0] }

// Leader returns the one holder that leads, or nil. All commands ask this.
func (e *Election) Leader() *Holder {
	if !e.HasHolder() || e.Primary().Who.Ended() {
		return nil
	}
	return &e.Primary().Who
}

// HasHolder reports whether the locks give the election to one holder, that of Primary.
func (e *Election) HasHolder() bool { return e.State == Held || e.Blocked() != nil }

// HolderEnded reports whether they give it to a process that has ended.
func (e *Election) HolderEnded() bool { return e.HasHolder() && e.Primary().Who.Ended() }

// Troubled reports whether e is an election that does not simply have one leader.
func (e *Election) Troubled() bool { return e.State != Held && e.State != Heartbeat }

// LockOf returns the election's lock of a kind, or nil.
func (e *Election) LockOf(kind lock.Kind) *Lock {
	for _, l := range e.Locks {
		if l.Kind == kind {
			return l
		}
	}
	return nil
}

// Live returns the locks that somebody holds now.
func (e *Election) Live() []*Lock {
	return filter(e.Locks, func(l *Lock) bool { return l.Status == LockLive })
}

// Judge returns the elections and heartbeats of some readings, by namespace and name,
// with their holders traced by resolve.
func Judge(readings []snapshot.Reading, resolve func(lock.Lock) Holder) []*Election {
	elections := group(readings)
	for _, e := range elections {
		for _, l := range e.Locks {
			if l.Format != lock.FormatHeartbeat {
				l.Who = resolve(l.Lock)
			}
		}
		e.decide()
	}
	return elections
}

func group(readings []snapshot.Reading) []*Election {
	type groupKey struct {
		snapshot.Key
		heartbeat bool // It may share its name with an election, but is no part of it.
	}
	byKey := make(map[groupKey]*Election, len(readings))
	elections := make([]*Election, 0, len(readings))
	for _, r := range readings {
		for _, l := range r.Locks {
			key := groupKey{KeyOf(l), l.Format == lock.FormatHeartbeat}
			e := byKey[key]
			if e == nil {
				e = &Election{Key: key.Key}
				byKey[key], elections = e, append(elections, e)
			}
			e.Locks = append(e.Locks, newLock(l, r))
		}
	}
	slices.SortFunc(elections, func(a, b *Election) int {
		return cmp.Or(CompareKeys(a.Key, b.Key), cmp.Compare(a.Primary().Format, b.Primary().Format))
	})
	return elections
}

// KeyOf returns the key of the election that l belongs to.
func KeyOf(l lock.Lock) snapshot.Key {
	return snapshot.Key{Namespace: l.Object.GetNamespace(), Name: l.Name()}
}

// CompareKeys orders by namespace, then name.
func CompareKeys(a, b snapshot.Key) int {
	return cmp.Or(strings.Compare(a.Namespace, b.Namespace), strings.Compare(a.Name, b.Name))
}
