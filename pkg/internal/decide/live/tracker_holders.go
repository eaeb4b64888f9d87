package live

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Nothing is written to a lock when its holder dies. A Tracker learns of that from the
// holder's pod, which it asks for when the lock never expires, or a renewal is late.

// tracedHolder is a holder as its pod showed it at a time.
type tracedHolder struct {
	election.Holder
	of lock.Lock
	at time.Time
}

// TiedToPods returns the readings whose state depends on their holders' pods.
func (t *Tracker) TiedToPods() []snapshot.Reading {
	var tied []snapshot.Reading
	for _, reading := range t.readings {
		if !reading.Locks[0].Expires() {
			tied = append(tied, reading)
		}
	}
	return tied
}

// Late returns at most limit locks whose renewal is late, and whose holders' pods are
// worth a look. The later a renewal is, the less often its lock is returned.
func (t *Tracker) Late(now time.Time, limit int) (late []*election.Lock) {
	for _, tracks := range t.tracks {
		for _, track := range tracks {
			l := track.current.Primary()
			age, period := now.Sub(l.Renewed), cmp.Or(track.period, l.Length()/5) // That is usual, until one is seen.
			if track.current.Leader() == nil || !l.Expires() || age <= min(period, l.RenewsWithin())+time.Second {
				continue
			}
			if h, traced := t.traced(l.Lock); !traced || h.Pod != nil && now.Sub(h.at) > max(age/5, time.Second) {
				late = append(late, l)
			}
		}
	}
	slices.SortFunc(late, func(a, b *election.Lock) int {
		return t.holders[holderKeyOf(a.Lock)].at.Compare(t.holders[holderKeyOf(b.Lock)].at)
	})
	return late[:min(len(late), limit)]
}

// Trace takes the holders of locks that are TiedToPods or Late.
func (t *Tracker) Trace(elections []*election.Election, now time.Time) []history.Change {
	names := sets.New[snapshot.Key]()
	for _, e := range elections {
		for _, l := range e.Locks {
			h := l.Who
			if known, traced := t.traced(l.Lock); traced && h.Match == election.NotChecked {
				h = known.Holder // A failed read changes nothing.
			}
			t.holders[holderKeyOf(l.Lock)] = tracedHolder{h, l.Lock, now}
			names.Insert(l.Key().Key)
		}
	}
	if !t.synced {
		return nil
	}
	return t.reviewAll(names, seen, now)
}

type holderKey struct {
	snapshot.LockKey
	role string
}

func holderKeyOf(l lock.Lock) holderKey { return holderKey{snapshot.LockKeyOf(l), l.Role} }

// traced returns what is known of the holder of l. A renewal outdates that.
func (t *Tracker) traced(l lock.Lock) (tracedHolder, bool) {
	h, known := t.holders[holderKeyOf(l)]
	return h, known && h.of.Holder == l.Holder && h.of.HolderUID == l.HolderUID && (!l.Expires() || h.of.RenewTime.Equal(l.RenewTime))
}

func (t *Tracker) resolve(l lock.Lock) election.Holder {
	if h, traced := t.traced(l); traced {
		return h.Holder
	}
	return election.Unchecked(l)
}
