package live

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// disputeGrace is how long locks may disagree before that is reported. A
// multilock's halves do for a moment at every handover.
const disputeGrace = time.Second

// arrival says how a reading came about.
type arrival int

const (
	initial arrival = iota
	seen            // as it happened
	missed          // between Blind and Sighted
)

// track is the history of one election, as far as it is needed to tell the next
// change.
type track struct {
	// current is the latest verdict, and reported the last that was passed on.
	current, reported *election.Election
	disputedSince     time.Time

	// leader is the last identity that led, and lastLed its last sign of life.
	leader  string
	lastLed time.Time
	// released is set if that sign was a release, which ends a term for certain.
	released bool

	// period is the shorter of the last two times between renewals, as one may have had a pause
	// in it. lastPeriod is the later.
	period, lastPeriod time.Duration
	count              history.Counter
	// deletedAt is set while the election has no lock.
	deletedAt time.Time
}

func (t *track) hasUnreported() bool { return t.current != t.reported }

func (t *track) noteRenewal(l *election.Lock) {
	if t.current == nil {
		return
	}
	was := t.current.Primary()
	if gap := l.RenewTime.Sub(was.RenewTime); was.Holder == l.Holder && gap > 0 && !was.RenewTime.Equal(was.AcquireTime) {
		t.period, t.lastPeriod = min(gap, t.lastPeriod), gap
	}
}

func (t *track) advance(e *election.Election, how arrival, renewals bool, now time.Time) []history.Change {
	t.noteRenewal(e.Primary())
	t.current = e
	if e.State != election.Disputed {
		t.disputedSince = time.Time{}
	} else if t.disputedSince.IsZero() {
		t.disputedSince = now
	}
	was := t.reported
	if how == seen && was != nil && !disagrees(was) && e.State == election.Disputed && now.Sub(t.disputedSince) < disputeGrace {
		return nil
	}
	if e.Leader() == nil && (how != seen || was == nil) {
		t.noteLeader(e)
	}
	switch {
	case e.State != election.Released, was != nil && was.State == election.Released:
	case how != seen || was == nil:
		t.lastLed, t.released = e.Primary().Renewed, true
	case was.Leader() != nil && !was.Primary().OverdueAt(now): // A leader may give up long before it can release.
		t.lastLed, t.released = now, true
	}

	var changes []history.Change
	for _, kind := range changeTypes(was, e, how, renewals) {
		changes = append(changes, t.change(kind, how, now))
	}
	t.reported = e
	t.noteLeader(e)
	return changes
}

// noteLeader takes the latest sign of a leader from e.
func (t *track) noteLeader(e *election.Election) {
	for _, l := range slices.Backward(e.Locks) {
		if l.Holder == "" || lock.IsPlaceholder(l.Holder) || e.Stale(l) {
			continue
		}
		if !l.Expires() {
			t.leader, t.lastLed, t.released = l.Holder, time.Time{}, false
		} else if !l.Renewed.Before(t.lastLed) || l == e.Primary() && l.Status == election.LockLive {
			t.leader, t.lastLed, t.released = l.Holder, l.Renewed, false
		}
	}
}

func changeTypes(was, is *election.Election, how arrival, renewals bool) []history.ChangeType {
	own := history.ChangeType(is.State)
	if is.HolderEnded() {
		own = history.Ended
	} else if is.State == election.Held || was != nil && was.Blocked() != nil && is.Blocked() != nil {
		own = history.Elected
	}
	switch {
	case how == initial:
		return []history.ChangeType{history.Observed}
	case was == nil:
		return []history.ChangeType{own}
	case disagrees(was) && !disagrees(is):
		if is.State == election.Held && slices.Contains(holders(was), is.Primary().Holder) {
			return []history.ChangeType{history.Resolved}
		}
		return []history.ChangeType{history.Resolved, own}
	case was.Blocked() != nil && is.State == election.Held && was.HolderEnded() == is.HolderEnded() && slices.Equal(holders(was), holders(is)):
		return []history.ChangeType{history.Resolved}
	case was.State != is.State, was.HolderEnded() != is.HolderEnded(), !slices.Equal(holders(was), holders(is)), retaken(was, is):
		return []history.ChangeType{own}
	case renewals && is.Primary().Status == election.LockLive && slices.ContainsFunc(is.Live(), func(l *election.Lock) bool {
		old := was.LockOf(l.Kind)
		return old != nil && !old.RenewTime.Equal(l.RenewTime) && (l == is.Primary() || l.Holder != is.Primary().Holder)
	}):
		return []history.ChangeType{history.Renewed}
	}
	return nil
}

// retaken reports whether the same identity has begun another term.
func retaken(was, is *election.Election) bool {
	old, now := was.Primary(), is.Primary()
	return is.State == election.Held && old.Kind == now.Kind && (old.Transitions != now.Transitions || old.HolderUID != now.HolderUID)
}

func disagrees(e *election.Election) bool {
	return e.State == election.SplitBrain || e.State == election.Disputed
}

// holders returns the distinct identities that the state is about.
func holders(e *election.Election) []string {
	identities := []string{e.Primary().Holder}
	if disagrees(e) {
		for _, l := range e.Live() {
			if !slices.Contains(identities, l.Holder) {
				identities = append(identities, l.Holder)
			}
		}
	}
	return identities
}

func (t *track) change(kind history.ChangeType, how arrival, now time.Time) history.Change {
	e := t.current
	c := history.Change{Election: e.Key, Time: now, Type: kind, State: e.State, Missed: how == missed, After: e, Exact: t.released}
	if leader := e.Leader(); leader != nil {
		c.To = leader.Identity
		if e.Primary().Expires() && kind != history.Renewed {
			c.LeaseSeconds = e.Primary().Length().Seconds()
		}
	}
	if e.HolderEnded() {
		c.Condition, c.LastRenewal = e.Primary().Who.Condition, e.Primary().Renewed.UTC()
	}
	if kind == history.Resolved && disagrees(t.reported) {
		for _, l := range t.reported.Live() {
			if l.Holder != c.To {
				c.LastRenewal = l.Renewed.UTC()
			}
		}
	}
	if kind != history.Renewed && (kind != history.Resolved || t.leader != c.To) {
		c.From = t.leader
	}
	if disagrees(e) {
		c.Holders = holders(e)
	}
	vacant := e.State == election.Expired || e.State == election.Released
	if elected := kind == history.Elected && how == seen; (elected || vacant) && !t.lastLed.IsZero() {
		c.LeaderlessSeconds = history.Seconds(max(now.Sub(t.lastLed), 0))
	} else if c.To == "" && !disagrees(e) {
		c.LastRenewal = cmp.Or(c.LastRenewal, t.overdueRenewal(now))
	}
	t.count.Add(c)
	return WithPods(c, nil)
}

// overdueRenewal returns the last renewal of the leader that was last reported, if the next is
// overdue: it may have given up since, unseen. Otherwise the result is zero.
func (t *track) overdueRenewal(now time.Time) time.Time {
	if was := t.reported; was != nil && was.Leader() != nil && was.Primary().Expires() && was.Primary().OverdueAt(now) {
		return was.Primary().Renewed.UTC()
	}
	return time.Time{}
}

func (t *track) deleted(how arrival, now time.Time) history.Change {
	c := history.Change{Election: t.current.Key, Time: now, Type: history.Deleted, From: t.leader, Missed: how == missed, After: t.current}
	c.LastRenewal = t.overdueRenewal(now)
	t.count.Add(c)
	t.reported, t.deletedAt = nil, now
	return WithPods(c, nil)
}
