package election

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// State is the verdict on an election.
type State string

// The states. Their names are part of the JSON output.
const (
	Held       State = "Held"       // one holder, whose term has not run out
	Released   State = "Released"   // given up, and not taken
	Expired    State = "Expired"    // no longer renewed, and not taken
	Yielding   State = "Yielding"   // fenced, or asked to step down
	SplitBrain State = "SplitBrain" // two locks, renewed by different holders
	Disputed   State = "Disputed"   // two holders, not both known to be renewing
	Stuck      State = "Stuck"      // never expires, and its holder cannot work
	Unknown    State = "Unknown"    // the record allows no verdict
	Heartbeat  State = "Heartbeat"  // not an election
)

// States lists every State.
func States() []State {
	return []State{Held, Released, Expired, Yielding, SplitBrain, Disputed, Stuck, Unknown, Heartbeat}
}

// Vacant reports whether no holder that can lead renews the lock in this state.
func (s State) Vacant() bool { return s == Released || s == Expired || s == Yielding || s == Stuck }

// ParseState ignores case.
func ParseState(text string) (State, error) {
	var names []string
	for _, s := range States() {
		if strings.EqualFold(text, string(s)) {
			return s, nil
		}
		names = append(names, string(s))
	}
	return "", fmt.Errorf("unknown state %q: use one of %s", text, strings.Join(names, ", "))
}

// abandonedAfter is how long a record that allows no verdict must have gone
// unwritten before it no longer casts doubt on a live lock beside it.
const abandonedAfter = 10 * time.Minute

func (e *Election) decide() {
	for _, l := range e.Locks {
		l.settleByHolder()
		l.checkProcess()
	}
	e.endOutlivedTerms()
	slices.SortFunc(e.Locks, compareLocks)
	e.putOtherSideFirst()
	e.State = e.state()
	if l := e.Primary(); e.isLookAlike() {
		e.State, l.Purpose = Heartbeat, "an empty ConfigMap of pod "+l.Holder+", with no sign that it is a lock"
	}
	if e.Troubled() && slices.ContainsFunc(e.Locks, func(l *Lock) bool { return l.Cached }) {
		e.State, e.Unconfirmed = Unknown, e.State
	}
	e.Notes = e.notes()
}

// endOutlivedTerms ends a term that only the allowance for truncation keeps alive,
// if another holder took its own lock a whole term after the last renewal. That
// is an ordinary takeover from a multilock leader, not a dispute.
func (e *Election) endOutlivedTerms() {
	for _, l := range e.Locks {
		for _, other := range e.Live() {
			if l.Status == LockLive && l.Expires() && l.Remaining() == 0 && !SameHolder(l, other) && other.Acquired().Sub(l.Renewed) >= l.Length() {
				l.Status = LockExpired
			}
		}
	}
}

// compareLocks puts live locks first, and among them a fence. Of vacant locks,
// the one written last tells how the election ended.
func compareLocks(a, b *Lock) int {
	if order := cmp.Compare(min(a.Status, LockExpired), min(b.Status, LockExpired)); order != 0 {
		return order
	}
	if a.Status == LockLive && a.yielding() != b.yielding() {
		if a.yielding() {
			return -1
		}
		return 1
	}
	if apart := b.lastWritten().Sub(a.lastWritten()); a.Status >= LockExpired && apart.Abs() > Truncation {
		return cmp.Compare(apart, 0)
	}
	kinds := snapshot.LockKinds()
	return cmp.Compare(slices.Index(kinds, a.Kind), slices.Index(kinds, b.Kind))
}

// SideSuffix ends a placeholder that blocks one side of a split brain.
const SideSuffix = "-side"

// putOtherSideFirst lets a lock speak for the election if yield blocks only the other
// side of a split brain. The unblocked half of a multilock is no such lock: it has the
// acquire time that the placeholder kept, and is not renewed any more.
func (e *Election) putOtherSideFirst() {
	blocked := e.Primary()
	if blocked.Status != LockLive || !lock.IsPlaceholder(blocked.Holder) {
		return
	}
	i := slices.IndexFunc(e.Locks, func(l *Lock) bool {
		separate := strings.HasSuffix(blocked.Holder, SideSuffix) || l.Acquired().Sub(blocked.Acquired()).Abs() > Truncation || l.Renewed.Sub(blocked.Renewed) >= time.Second
		return l.Status == LockLive && l.mayLead() && separate && l.renewedSince(blocked.Acquired())
	})
	if i > 0 {
		e.Locks[0], e.Locks[i] = e.Locks[i], e.Locks[0]
	}
}

// Blocked returns the lock that yield blocks while another side leads, or nil. The
// Primary lock is then that other side's.
func (e *Election) Blocked() *Lock {
	if e.State != Yielding || e.Primary().yielding() {
		return nil
	}
	return e.Locks[slices.IndexFunc(e.Locks, (*Lock).yielding)]
}

func (e *Election) state() State {
	first := e.Primary()
	switch {
	case first.Format == lock.FormatHeartbeat:
		return Heartbeat
	case first.Status == LockReleased:
		return Released
	case first.Status == LockExpired:
		return Expired
	case first.Status == LockUnknown:
		return Unknown
	}
	live := e.Live()
	if state, _, _ := disagreement(live); state != "" {
		return state
	}
	switch {
	case slices.ContainsFunc(live, (*Lock).yielding):
		return Yielding
	case slices.ContainsFunc(live, (*Lock).stuck):
		return Stuck
	case slices.ContainsFunc(e.Locks, func(l *Lock) bool { return l.mayHideLeader(first.Now) && !SameHolder(l, first) }):
		return Unknown
	}
	return Held
}

// Sides returns the two locks that make the state SplitBrain or Disputed.
func (e *Election) Sides() (first, second *Lock) {
	_, first, second = disagreement(e.Live())
	return first, second
}

// disagreement compares the live locks that have a working holder. It returns the two
// that disagree most, or nothing.
func disagreement(live []*Lock) (state State, first, second *Lock) {
	for i, a := range live {
		for _, b := range live[i+1:] {
			switch {
			case SameHolder(a, b) || !a.mayLead() || !b.mayLead():
			case a.renewedSince(b.Acquired()) && b.renewedSince(a.Acquired()):
				return SplitBrain, a, b
			case state == "":
				state, first, second = Disputed, a, b
			}
		}
	}
	return state, first, second
}

func (l *Lock) yielding() bool {
	return lock.IsPlaceholder(l.Holder) || l.Format == lock.FormatCoordinated && l.PreferredHolder != ""
}

func (l *Lock) mayLead() bool { return !lock.IsPlaceholder(l.Holder) && !l.stuck() }

// stuck is false for a container that has exited: the kubelet starts it again.
func (l *Lock) stuck() bool {
	return !l.Expires() && slices.Contains([]Condition{Gone, Finished, Evicted, Unreachable, Unready}, l.Who.Condition)
}

// mayHideLeader reports whether somebody may be leading through a lock that allows no
// verdict.
func (l *Lock) mayHideLeader(now time.Time) bool {
	return l.Status == LockUnknown && (l.Renewed.IsZero() || now.Sub(l.Renewed) < abandonedAfter)
}
