package history

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// renewDeadline is how long a leader works on without a renewal, and retryPeriod is more
// than the time between two renewals. Locks state neither; these are the usual shares.
func renewDeadline(lease time.Duration) time.Duration { return lease * 2 / 3 }
func retryPeriod(lease time.Duration) time.Duration   { return lease / 3 }

// limit cuts from each term what later terms, or a lock that nobody renewed, put in doubt.
func (fs facts) limit(terms []*Term) {
	silences := fs.silences()
	for i, t := range terms {
		// lastRenewal is the latest time at which t can have renewed; zero if nothing tells.
		lastRenewal := firstAfter(silences, t.First)
		if t.lapsed && !t.written.IsZero() {
			lastRenewal = t.written
		}
		later := terms[i+1 : min(i+1+lookBack, len(terms))]
		if n := slices.IndexFunc(later, func(next *Term) bool { return !next.Inferred && (next.Began || next.First.Sub(t.Last) > -slack) }); n >= 0 {
			next := later[n]
			// Unless t released the lock, its successor has waited for a whole lease duration.
			failed := t.End != nil && !t.End.Released && (t.End.Lost || t.End.exitLost || t.End.Exit != nil && t.End.Exit.Code != 0)
			if waited := next.First.Add(-fs.lease); failed && fs.oneLock && next.Began && next.rivals(t.actor) {
				lastRenewal = snapshot.Earliest(cmp.Or(lastRenewal, waited), waited)
			}
			t.makeWayFor(next)
		}
		if !lastRenewal.IsZero() && !t.Current && (!t.unlocked || t.lapsed || fs.waitsOutDeletion) && !t.rival {
			fs.allowForPause(t, snapshot.Latest(lastRenewal, t.written, t.First))
		}
		if t.End != nil && t.pause.from.IsZero() {
			fs.allowForPauseInLog(t)
		}
	}
}

// allowForPauseInLog is allowForPause where only the log of t shows one: it says so, or it has
// the loss more than a term after the first failure.
func (fs facts) allowForPauseInLog(t *Term) {
	end, ran := t.End, snapshot.Latest(t.written, t.First, t.End.failing)
	noticedLate := end.Lost && !end.failing.IsZero() && fs.lease > 0 && end.At.Sub(ran) > fs.lease+time.Second
	if noticedLate || end.Cause == electorlog.Paused {
		t.pause.from, t.pause.to = ran, end.At
	}
}

// silences returns the times from which nobody took or renewed the lock, in order.
func (fs facts) silences() (times []time.Time) {
	var lastSign time.Time
	for _, f := range fs.list {
		if f.kind == led {
			lastSign = snapshot.Latest(lastSign, f.to)
		}
	}
	for _, f := range fs.list {
		// A lock that was held when it was read says nothing of renewals after that.
		outdated := f.source == FromLock && f.why == Unknown && lastSign.Sub(f.to) > slack
		if f.kind == quiet && !outdated {
			times = append(times, f.from)
		}
	}
	slices.SortFunc(times, time.Time.Compare)
	return times
}

func firstAfter(times []time.Time, t time.Time) time.Time {
	if i := sort.Search(len(times), func(i int) bool { return times[i].After(t) }); i < len(times) {
		return times[i]
	}
	return time.Time{}
}

// makeWayFor ends t where the next term begins, unless both are proven to have led.
func (t *Term) makeWayFor(next *Term) {
	const gracePeriod = 30 * time.Second
	lost := t.End != nil && t.End.Lost
	// A leader does not log that it releases its lock, and goes on logging as it shuts down.
	allowed := ClockError + gracePeriod
	switch {
	case t.rival && next.rival:
		return
	case t.unlocked, t.written.Sub(next.First) > slack:
		allowed = slack
	case lost:
		allowed = ClockError
	case t.exited() && !slices.Contains(t.Sources, FromLog):
		allowed = shutdownTime + slack // That a container ran does not show that it led.
	}
	if overlap := t.Last.Sub(next.First); overlap > 0 && (overlap <= allowed || next.Began && next.is(t.actor)) {
		t.Last = next.First
	}
	if !t.over.IsZero() && !t.unlocked && !t.rival && (!lost || t.over.Sub(next.First) < time.Second) {
		t.bound(snapshot.Latest(t.Last, next.First))
	}
}

// allowForPause takes out of t the time long after its last renewal, when its process was
// probably paused. It has run again since the first failure that it logged, if the loss came
// soon after that.
func (fs facts) allowForPause(t *Term, lastRenewal time.Time) {
	longest := fs.lease + time.Second
	if t.unlocked { // Its successor has waited for just a lease duration, and not until a next try.
		longest = fs.lease
	}
	switch lost := t.End != nil && t.End.Lost; {
	case lost && fs.lease > 0 && snapshot.Latest(t.Last, t.End.At).Sub(lastRenewal) > longest:
		t.pause.from, t.pause.to = lastRenewal, t.End.At
		if t.End.At.Sub(t.End.failing) <= fs.lease {
			t.pause.to = snapshot.Latest(lastRenewal, t.End.failing)
		}
		if t.End.Cause == electorlog.ClientThrottled { // It woke up with no time left for a request.
			t.End.Cause = ""
		}
		t.End.Evidence = append(slices.Clip(t.End.Evidence), fmt.Sprintf("it noticed the loss %s or more after its last renewal, so it may have been paused", election.Span(t.End.At.Sub(lastRenewal))))
	case !lost && t.Last.Sub(lastRenewal) > retryPeriod(fs.lease) && (fs.lease > 0 || t.End == nil):
		t.bound(t.Last)
		t.Last = lastRenewal
	}
}

// uncounted compares the terms with the transitions that the lock has counted since it was
// made. If complete is not zero, no term is missing since then. missing is the number of
// transitions that no term accounts for, if they fall between the known terms.
func (fs facts) uncounted(terms []*Term) (complete time.Time, missing int) {
	i := slices.IndexFunc(fs.list, func(f fact) bool { return f.kind == counted })
	if i < 0 {
		return time.Time{}, 0
	}
	counter, least, most := fs.list[i], 0, 0
	var former *Term
	fromStart := false
	for _, t := range terms {
		if t.Inferred || counter.from.Sub(t.First) > slack || t.First.After(counter.to) {
			continue
		}
		switch {
		case former == nil && t.First.Sub(counter.from) <= ClockError:
			fromStart = true
		case former == nil && t.Began, former != nil && t.differs(former.actor):
			least++
			most++
		case former != nil:
			most++
		}
		former = t
	}
	switch {
	case least == counter.count:
		return counter.from, 0
	case fromStart:
		return time.Time{}, max(counter.count-most, 0)
	}
	return time.Time{}, 0
}

// vacancies returns the times after the end of a term in which nobody can have taken the
// lock unseen: the lock's count is complete, or the time is too short for a term.
func (s *Story) vacancies(silences []time.Time) (proven []fact) {
	for i, t := range s.Terms {
		// Whoever made a deleted lock anew led from then on, known or not.
		if t.End == nil || t.Inferred || t.over.IsZero() || t.rival || t.unlocked {
			continue
		}
		// The lock of a leader that was killed keeps others out until it expires, but not a
		// process with the same identity.
		free, sameAgain := t.over, !t.unique() && i+1 < len(s.Terms) && s.Terms[i+1].is(t.actor)
		if exit := t.End.Exit; s.facts.oneLock && !sameAgain && exit != nil && !t.End.Lost && t.Last.Equal(t.over) && (t.End.Cause != "" || exit.Code == statusKilled) {
			free = free.Add(renewDeadline(s.facts.lease))
		}
		until, next := snapshot.Latest(free, t.blocked), firstAfter(silences, t.over)
		short, counted := s.facts.lease, !s.complete.IsZero() && t.over.After(s.complete)
		if n := slices.IndexFunc(s.Terms[i+1:], func(t *Term) bool { return !t.Inferred }); n >= 0 && (next.IsZero() || !s.Terms[i+1+n].First.After(next)) {
			successor := s.Terms[i+1+n]
			if next = (time.Time{}); successor.Began {
				next = successor.First
			}
			// The lock does not count an earlier term of the same identity.
			counted = counted && (successor.unique() || !successor.identified || slices.Contains(successor.Sources, FromLock) || slices.Contains(successor.Sources, FromRecording))
			if slices.Contains(t.Sources, FromEvent) && slices.Contains(successor.Sources, FromEvent) && free.Equal(t.over) {
				short += renewDeadline(s.facts.lease) // These electors announce their terms.
			}
		}
		if !next.IsZero() && (counted || s.Missing == 0 && next.Sub(free) < short) {
			until = snapshot.Latest(next, t.blocked)
		}
		proven = append(proven, fact{kind: quiet, from: t.over, to: until, why: BetweenTerms})
	}
	return proven
}
