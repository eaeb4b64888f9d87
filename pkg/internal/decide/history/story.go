package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// usualHandover is the longest time between two terms in which no third is expected.
	usualHandover = time.Minute
	// mostHolders bounds those that one change names.
	mostHolders = 10
)

// Rebuild returns the changes that a watch would have seen, as far as the stories
// show them, in order and with Stopped last. now is the time of the reading, or zero.
// Times are in whole seconds, as those of most sources are.
func Rebuild(stories []Story, now time.Time) (changes []Change) {
	for _, s := range stories {
		for _, t := range s.Terms {
			now = snapshot.Latest(now, t.Last)
		}
	}
	for _, s := range stories {
		n := narrator{Story: s, end: now}
		n.terms()
		n.vacancy()
		changes = append(changes, n.changes...)
	}
	if len(changes) == 0 {
		return nil
	}
	slices.SortStableFunc(changes, func(a, b Change) int { return a.Time.Compare(b.Time) })
	now = snapshot.Latest(now, changes[len(changes)-1].Time)
	return append(changes, Change{Time: now.UTC().Truncate(time.Second), Type: Stopped, Message: "the evidence ends here"})
}

// narrator turns the terms of one election into changes.
type narrator struct {
	Story
	// end is that of all evidence.
	end     time.Time
	changes []Change
	// leading has the terms that have begun and not ended, and former the last that has.
	leading []*Term
	former  *Term
}

// boundary is the first or the last moment of a term.
type boundary struct {
	at         time.Time
	term, next *Term
	first      bool
}

func (n *narrator) terms() {
	var boundaries []boundary
	for i, t := range n.Terms {
		last := boundary{at: t.Last, term: t}
		if i+1 < len(n.Terms) {
			if last.next = n.Terms[i+1]; !n.overlap(t, last.next) {
				last.at = snapshot.Earliest(last.at, last.next.First)
			}
		}
		first := t.First
		if !t.Began && t.Ended && (i == 0 || n.Terms[i-1].Last.Before(last.at.Add(-time.Second))) {
			first = snapshot.Earliest(first, last.at.Add(-time.Second)) // It led before it stopped.
		}
		boundaries = append(boundaries, boundary{at: first, term: t, next: last.next, first: true})
		if !n.lasts(t, last.next) {
			boundaries = append(boundaries, last)
		}
	}
	slices.SortStableFunc(boundaries, func(a, b boundary) int { return a.at.Compare(b.at) })
	for _, b := range boundaries {
		if b.first {
			n.begin(b)
		} else {
			n.stop(b)
		}
	}
}

// overlap reports whether two holders both claim to have led for longer than usual.
func (n *narrator) overlap(t, next *Term) bool {
	switch {
	case t.Current && next.Current:
		return true
	case t.mayShareHolder(next):
		return false
	}
	return snapshot.Earliest(t.Last, next.Last).Sub(next.First) > overlapAllowed(t.Lost)
}

// lasts reports whether a term goes on to the end of the evidence.
func (n *narrator) lasts(t, next *Term) bool {
	if t.Ended || next != nil && !n.overlap(t, next) {
		return false
	}
	if e := n.Election; t.Current && e.State != election.Unknown {
		return n.end.Sub(e.Primary().Now) <= usualHandover
	}
	return (t.Current || n.Election == nil) && (eventOnly(t) || n.end.Sub(t.Last) <= election.Truncation)
}

// eventOnly reports whether nothing but the Event of its election shows a term.
func eventOnly(t *Term) bool { return !t.Ended && !t.shownBy(FromLock) && !t.shownBy(FromLog) }

func (n *narrator) begin(b boundary) {
	t := b.term
	if n.leading = append(n.leading, t); len(n.leading) > 1 {
		n.disagree(b.at, t.beginSources)
		return
	}
	c := Change{Time: b.at, Type: Elected, State: election.Held, Sources: t.beginSources, Message: t.Holder.Name() + " leads"}
	c.To, c.ToPod = t.Holder.Identity, t.Holder.PodKey.Name
	c.Inferred = t.Inferred || eventOnly(t) || !t.Ended && b.next != nil && n.adjoin(t, b.next) && b.next.First.Sub(t.Last) > usualHandover
	if was := n.former; was != nil && t.Began && was.Ended && was.Last.Before(b.at) && n.adjoin(was, t) {
		gap := b.at.Truncate(time.Second).Sub(was.Last.Truncate(time.Second))
		c.LeaderlessSeconds = ptr.To(gap.Seconds())
		c.Message += " after no leader for about " + election.Span(gap)
	}
	switch c.Missed = !t.Began; {
	case t.Inferred:
		c.Message = t.Holder.Name() + " probably leads, going by the time of its exit"
	case c.Missed:
		c.Message += "; the time of its election is not known"
	case n.former != nil && !n.former.Ended:
		c.Message += "; when and why " + n.former.Holder.Name() + " stopped is not known"
	}
	n.add(c)
}

// adjoin reports whether no other term can be expected between two: the time is short,
// or this elector announces its terms and their Events are still there.
func (n *narrator) adjoin(t, next *Term) bool {
	short := usualHandover
	if n.Election != nil {
		short = max(short, 2*n.Election.Primary().Length())
	}
	return next.Began && (next.First.Sub(t.Last) <= short || t.shownBy(FromEvent) && next.shownBy(FromEvent) || eventOnly(t))
}

func (n *narrator) stop(b boundary) {
	t := b.term
	n.leading, n.former = slices.DeleteFunc(n.leading, func(other *Term) bool { return other == t }), t
	c := Change{Time: b.at, Type: Ended, State: election.Unknown, Sources: t.endSources, Cause: t.Cause, Message: t.Holder.Name() + " " + t.Outcome()}
	if !t.Ended {
		c.Type, c.Sources, c.Message = Unknown, t.beginSources, "this is the last sign that "+t.Holder.Name()+" leads"
	}
	switch late := t.Last.Sub(b.at); {
	case len(n.leading) > 1:
		n.disagree(b.at, c.Sources)
		return
	case len(n.leading) == 1:
		left := n.leading[0].Holder
		c.Type, c.State, c.To, c.ToPod = Resolved, election.Held, left.Identity, left.PodKey.Name
		c.Message += "; only " + left.Name() + " leads now"
	case !t.Ended && (b.next != nil && (late >= 0 && b.at.Equal(b.next.First) || n.adjoin(t, b.next)) || b.next == nil && n.explained(t)):
		return
	case t.Ended && late >= time.Second:
		c.Message += fmt.Sprintf("; by its own clock, that was %s after the next leader began", election.Span(late))
	case t.Ended && b.next != nil:
		c.Inferred = n.adjoin(t, b.next) && b.next.First.Truncate(time.Second).After(b.at)
	case t.Ended:
		c.Inferred = t.shownBy(FromLock) || n.explained(t)
	}
	n.add(c)
}

// explained reports whether the lock tells what came right after the last term.
func (n *narrator) explained(t *Term) bool {
	c, vacant := n.vacant()
	return vacant && (t.shownBy(FromLock) && n.Election.Primary().Holder == t.Holder.Identity || eventOnly(t) || c.Time.Sub(t.Last) <= usualHandover)
}

func (n *narrator) disagree(at time.Time, sources []Source) {
	c := Change{Time: at, Type: SplitBrain, State: election.SplitBrain, Sources: sources}
	a, b := n.leading[0], n.leading[1]
	c.Message = fmt.Sprintf("two leaders: the terms of %s and %s overlap", a.Holder.Name(), b.Holder.Name())
	if a.Current && b.Current && n.Election.State != election.SplitBrain {
		c.Type, c.State = Disputed, election.Disputed
		c.Message = fmt.Sprintf("%s and %s each hold a lock, but may not both be renewing", a.Holder.Name(), b.Holder.Name())
	}
	for _, t := range n.leading[:min(len(n.leading), mostHolders)] {
		c.Holders, c.HolderPods = append(c.Holders, t.Holder.Identity), append(c.HolderPods, t.Holder.PodKey.Name)
	}
	c.From, c.FromPod = a.Holder.Identity, a.Holder.PodKey.Name
	n.add(c)
}

// vacant returns the change that led to the lock's state, unless somebody holds it.
func (n *narrator) vacant() (c Change, found bool) {
	e := n.Election
	if e == nil {
		return c, false
	}
	l := e.Primary()
	c = Change{Time: cmp.Or(l.Renewed, l.Now), Type: ChangeType(e.State), State: e.State, Sources: []Source{FromLock}}
	switch {
	case e.State == election.Released:
		c.Message = "the lock was released"
	case e.State == election.Expired && !l.Renewed.IsZero():
		c.Time, c.LeaderlessSeconds, c.Message = l.Renewed.Add(l.Length()), ptr.To(l.Length().Seconds()), "the lock expired"
	case e.State == election.Yielding && lock.IsPlaceholder(l.Holder):
		c.Time, c.Message = cmp.Or(l.Acquired(), c.Time), "yield blocks the lock with a placeholder holder"
	case e.State == election.Stuck, e.State == election.Expired:
		c.Time, c.Missed, c.Message = l.Now, true, "the holder of the lock cannot work; since when is not known"
	default:
		return c, false
	}
	return c, !c.Time.IsZero()
}

// vacancy adds the state of a lock that nobody holds, unless a log shows a later term.
func (n *narrator) vacancy() {
	c, found := n.vacant()
	if !found || len(n.Terms) > 0 && n.Terms[len(n.Terms)-1].First.After(c.Time.Add(sameElection)) {
		return
	}
	if n.former != nil && n.former.Ended || c.LeaderlessSeconds != nil && n.former == nil {
		c.LeaderlessSeconds = nil
	}
	n.add(c)
}

func (n *narrator) add(c Change) {
	c.Election, c.Time = n.Key, c.Time.UTC().Truncate(time.Second)
	if len(n.changes) > 0 {
		c.Time = snapshot.Latest(c.Time, n.changes[len(n.changes)-1].Time)
	}
	if n.former != nil && c.From == "" {
		c.From, c.FromPod = n.former.Holder.Identity, n.former.Holder.PodKey.Name
	}
	n.changes = append(n.changes, c)
}
