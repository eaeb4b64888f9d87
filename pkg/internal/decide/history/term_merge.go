package history

import (
	"cmp"
	"slices"
	"sort"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const (
	// sameElection is how far apart a lock, an Event and a log may date one election:
	// the first is written before the request, and the others after it.
	sameElection = 5 * time.Second
	// lookBack bounds the search for the term that a statement is about.
	lookBack = 50
)

// termList joins statements about the same term. It is ordered by First.
type termList []*Term

// upTo returns the last terms that had begun by a time, oldest first.
func (l termList) upTo(at time.Time) termList {
	n := l.countUpTo(at)
	return l[max(0, n-lookBack):n]
}

func (l termList) countUpTo(at time.Time) int {
	return sort.Search(len(l), func(i int) bool { return l[i].First.After(at) })
}

func (l *termList) insert(t *Term) { *l = slices.Insert(*l, l.countUpTo(t.First), t) }

// begunWith returns the term whose election is the one that t tells of, or nil.
func (l termList) begunWith(t *Term, at time.Time) (nearest *Term) {
	for _, known := range l.upTo(at.Add(sameElection)) {
		apart := known.First.Sub(at).Abs()
		// One log has each election once. A multilock has two Events for each.
		repeated := apart > 0 && known.shownBy(FromLog) && t.shownBy(FromLog)
		if apart <= sameElection && !repeated && known.mayShareHolder(t) && (nearest == nil || apart < nearest.First.Sub(at).Abs()) {
			nearest = known
		}
	}
	return nearest
}

func (l *termList) addBeginnings(terms []*Term) {
	// The Events come first, so that a log finds the nearest of them all.
	slices.SortStableFunc(terms, func(a, b *Term) int { return cmp.Or(cmp.Compare(b.naming, a.naming), a.First.Compare(b.First)) })
	for _, t := range terms {
		known := l.begunWith(t, t.First)
		if known == nil {
			l.insert(t)
			continue
		}
		if t.shownBy(FromLog) {
			known.Last = snapshot.Latest(known.Last, t.Last)
		}
		known.beginSources = withSources(known.beginSources, t.beginSources...)
	}
}

// addLock adds the term of a lock's holder. A process that restarts with the same
// identity, and takes the lock again, leaves the acquire time as it was. So the
// renewals belong to the last of the holder's terms since then.
func (l *termList) addLock(held *election.Lock) {
	if held.Holder == "" || lock.IsPlaceholder(held.Holder) {
		return
	}
	t := &Term{Holder: held.Who, naming: byIdentity, First: held.Acquired(), Last: held.Renewed, beginSources: []Source{FromLock}}
	if !held.Expires() && held.Status == election.LockLive && held.Who.Condition == election.Healthy {
		t.Last = held.Now
	}
	t.Began, t.First = !t.First.IsZero(), cmp.Or(t.First, t.Last, held.Now)
	if t.Last = snapshot.Latest(t.First, t.Last); t.First.IsZero() {
		return
	}
	var same []*Term
	if t.Began {
		// Events and logs are dated by the holder's clock, as the record is.
		known := cmp.Or(l.begunWith(t, held.AcquireTime), l.begunWith(t, t.First))
		if known != nil {
			*l = slices.DeleteFunc(*l, func(other *Term) bool { return other == known })
			t.beginSources, t.Last = withSources(known.beginSources, FromLock), snapshot.Latest(t.Last, known.Last)
		}
		l.insert(t)
	}
	for _, known := range l.upTo(t.Last.Add(election.Truncation)) {
		if known.naming != byLog && known.mayShareHolder(t) && (!t.Began || !known.First.Before(t.First)) {
			same = append(same, known)
		}
	}
	if len(same) == 0 {
		if !t.Began {
			l.insert(t)
		}
		same = []*Term{t}
	}
	last := same[len(same)-1]
	last.takeHolder(t)
	last.Last, last.beginSources = snapshot.Latest(last.Last, t.Last), withSources(last.beginSources, FromLock)
	last.Current = last.Current || held.Status == election.LockLive || held.Status == election.LockUnknown
	if last != t {
		t.Last, t.beginSources = t.First, slices.DeleteFunc(t.beginSources, func(s Source) bool { return s == FromLock && len(t.beginSources) > 1 })
	}
}

// addEnds adds first what was seen, so that what is inferred can be checked against it.
func (l *termList) addEnds(ends []ending) {
	slices.SortStableFunc(ends, func(a, b ending) int { return a.Last.Compare(b.Last) })
	for _, end := range ends {
		if !end.Inferred && !l.attach(end) {
			l.insert(end.Term)
		}
	}
	var guesses []*Term
	for _, end := range ends {
		if end.Inferred && !l.attach(end) && end.led && !l.contradicts(end.Term) {
			guesses = append(guesses, end.Term)
		}
	}
	// Of replicas that ended together, any may have been the leader.
	for i, t := range guesses {
		if (i == 0 || t.Last.Sub(guesses[i-1].Last) > shutdownTime) && (i == len(guesses)-1 || guesses[i+1].Last.Sub(t.Last) > shutdownTime) {
			l.insert(t)
		}
	}
}

// attach gives an end to the term that it belongs to, and reports whether there is one.
func (l *termList) attach(end ending) bool {
	t := l.endedBy(end)
	if t == nil {
		return false
	}
	if t.shownBy(FromLock) && t.Last.Sub(end.Last) > election.Truncation {
		// The lock was renewed afterwards: the yield failed, or the holder took it again.
		if end.Yielded && end.Exit == nil && !end.Lost || !end.led {
			return true
		}
		again := *t
		again.First, again.Began, again.beginSources = snapshot.Earliest(restartAfter(t.Holder.Pod, end.Last), t.Last), false, []Source{FromLock}
		l.insert(&again)
	}
	t.takeEnd(end.Term)
	return true
}

// restartAfter returns the first start of one of a pod's containers after a time, or
// else that time.
func restartAfter(pod *snapshot.Pod, at time.Time) time.Time {
	var starts []time.Time
	if pod != nil {
		for _, status := range pod.Statuses {
			if status.Started.After(at) {
				starts = append(starts, status.Started)
			}
		}
	}
	if len(starts) == 0 {
		return at
	}
	return slices.MinFunc(starts, time.Time.Compare)
}

// endedBy returns the term that an end belongs to, or nil.
func (l termList) endedBy(end ending) *Term {
	if end.Began {
		if t := l.begunWith(end.Term, end.First); t != nil {
			return t
		}
	}
	// Events and statuses have whole seconds.
	for _, t := range slices.Backward(l.upTo(end.Last.Truncate(time.Second).Add(time.Second - 1))) {
		switch since := end.Last.Sub(t.Last); {
		case end.naming == byLog && end.Last.Sub(t.First) < shutdownTime && t.shownBy(FromLock) && since < -election.Truncation:
			// It is the successor, whom the old leader noticed late.
		case !t.mayShareHolder(end.Term):
			if end.Last.Sub(t.First) > shutdownTime && t.Began {
				return nil // Another has led since, so this is the end of a later term.
			}
		case end.Exit != nil && t.Last.Before(end.Exit.Started.Add(-election.Truncation)), end.Began && end.First.After(t.Last):
			return nil // That term was of an earlier process.
		case end.Exit != nil && t.Began && !t.First.Before(end.Exit.Finished) && t.First.After(end.Exit.Started.Add(election.Truncation)):
			// That term is of the next process.
		case t.Ended && (since > shutdownTime || t.Lost && end.Lost && since > election.Truncation || !end.led && since > sameElection):
			return nil
		default:
			return t
		}
	}
	return nil
}

// contradicts reports whether another is known to have led when guess ended.
func (l termList) contradicts(guess *Term) bool {
	for _, t := range slices.Backward(l.upTo(guess.Last.Add(-election.Truncation))) {
		return guess.Last.Sub(t.Last) <= shutdownTime || !t.Ended && t.shownBy(FromEvent)
	}
	return false
}

// settled puts the terms in the order in which they were served. A leader may notice
// its loss only after its successor has begun, so an end alone does not give the order.
func (l termList) settled() []*Term {
	for i := 1; i < len(l); i++ {
		before, t := l[i-1], l[i]
		within := t.Last.Before(before.Last) && before.Began
		late := !t.Began && t.Ended && (within || before.Began && !before.Ended && t.Last.Sub(before.First) <= sameElection)
		// Nobody else leads while a lock is renewed, so the clock of that Event is wrong.
		misdated := within && before.shownBy(FromLock) && !t.shownBy(FromLock) && !t.shownBy(FromLog)
		if late && t.Last.Sub(before.First) <= shutdownTime || misdated {
			t.First, l[i-1], l[i] = before.First, t, before
		}
	}
	return l
}
