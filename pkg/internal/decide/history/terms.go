package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

const (
	// slack is how far two times of one thing may differ: most sources count whole seconds.
	slack = election.Truncation
	// ClockError is how far the clocks of two nodes may differ.
	ClockError = 5 * time.Second
	// shutdownTime is how long a container may take to end, after a loss or a failed
	// probe. The default grace period is 30 s.
	shutdownTime = 2 * time.Minute
	// lookBack bounds the search for the term that a fact is about.
	lookBack = 50
)

// terms turns facts into terms, oldest first. It goes through the facts in order of time,
// and takes a process to lead from one sign of that to the next, unless a fact between
// the two says otherwise.
func (fs facts) terms() []*Term {
	s := sweep{lease: cmp.Or(fs.lease, election.UsualTerm), opened: map[*fact]*Term{}}
	for _, step := range s.steps(fs.list) {
		step.apply(step.fact)
	}
	s.infer()
	slices.SortStableFunc(s.terms, olderFirst)
	fs.limit(s.terms)
	return s.terms
}

// olderFirst orders terms by their first signs. Times in whole seconds may be equal: a term whose
// election is not known then began before the other.
func olderFirst(a, b *Term) int {
	switch order := a.First.Compare(b.First); {
	case order != 0, a.Began == b.Began:
		return order
	case a.Began:
		return 1
	}
	return -1
}

type sweep struct {
	lease time.Duration
	terms []*Term
	// opened has the term in which each fact of the kind led began.
	opened map[*fact]*Term
	// exits has those that ended no known term, and containers those that have started so far.
	exits, containers []*fact
	// recreated is the last deletion that was over a lease duration ago.
	recreated time.Time
}

type step struct {
	at    time.Time
	fact  *fact
	apply func(*fact)
}

// steps takes what ends a term a little late, so that the signs of that term come first.
func (s *sweep) steps(list []fact) (steps []step) {
	for i := range list {
		switch f := &list[i]; f.kind {
		case led:
			steps = append(steps, step{f.from, f, s.open}, step{f.to, f, s.close})
		case ran:
			steps = append(steps, step{f.from.Add(-time.Nanosecond), f, s.start})
			if f.end != nil {
				steps = append(steps, step{f.to.Add(slack), f, s.exit})
			}
		case killed:
			steps = append(steps, step{f.to.Add(slack), f, s.exit})
		case asked:
			steps = append(steps, step{s.endOfYield(f), f, s.yield})
		case blocked:
			steps = append(steps, step{f.over.Add(2 * slack), f, s.block})
		case deleted:
			steps = append(steps, step{f.from.Add(s.lease + slack), f, s.unlock})
		default:
		}
	}
	slices.SortStableFunc(steps, func(a, b step) int { return a.at.Compare(b.at) })
	return steps
}

func (s *sweep) recent() []*Term { return s.terms[max(0, len(s.terms)-lookBack):] }

// latest returns the last of the terms so far that fits, or nil.
func (s *sweep) latest(fits func(*Term) bool) *Term { return lastOf(s.recent(), fits) }

// succeeded reports whether another took the lock after the last sign of t, and before a time.
func (s *sweep) succeeded(t *Term, before time.Time) bool { return s.takenFrom(t, t.Last, before) }

// takenFrom reports whether a process other than that of t took the lock between two times.
func (s *sweep) takenFrom(t *Term, after, before time.Time) bool {
	return s.latest(func(next *Term) bool {
		return next.First.After(after) && next.First.Before(before) && next.differs(t.actor)
	}) != nil
}

func (s *sweep) begin(who actor, at time.Time, source Source) *Term {
	t := &Term{actor: who, First: at, Last: at, datedBy: source, Sources: []Source{source}}
	s.terms = append(s.terms, t)
	return t
}

// open finds the term in which f begins, or begins one.
func (s *sweep) open(f *fact) {
	t := s.continued(f)
	if f.elected {
		t = cmp.Or(s.electedWith(f), s.keptThrough(f))
	}
	if t == nil {
		t = s.begin(f.who, f.from, f.source)
	} else if f.elected && t.lapsed && t.End == nil && f.from.After(t.written) { // It has made its lock anew.
		t.over, t.lapsed, t.written = time.Time{}, false, f.from
	}
	if f.dates(t) {
		t.Last = snapshot.Latest(t.Last, f.from)
		t.First, t.Began, t.datedBy = f.from, true, f.source
	}
	t.join(f.who)
	t.Sources, t.spanned, s.opened[f] = withSources(t.Sources, f.source), snapshot.Latest(t.spanned, f.to), t
}

// dates reports whether f has the best time of the election of t so far. That is the last one, as a lock
// can name a holder before that knows. But once the holder has said that it leads, a later time in
// the lock is that of a lock that it made anew.
func (f *fact) dates(t *Term) bool {
	later := f.from.Sub(t.First)
	madeAnew := t.Began && later > time.Second && slices.ContainsFunc(t.Sources, Source.isHoldersWord) && !f.source.isHoldersWord()
	return f.elected && t.End == nil && later <= ClockError && !madeAnew
}

// electedWith returns the term whose election is the one that f tells of. So a log that
// takes the lock at its acquire time shows who the holder is.
func (s *sweep) electedWith(f *fact) *Term {
	const copied = 100 * time.Millisecond // Two copies of a log may have the kubelet's times, and the program's.
	near := func(t *Term) bool {
		return f.from.Sub(t.First) <= ClockError && (t.over.IsZero() && t.End == nil || f.from.Sub(t.First) < time.Second && f.source != t.datedBy)
	}
	return cmp.Or(
		s.latest(func(t *Term) bool { return near(t) && t.is(f.who) && !s.succeeded(t, f.from) }),
		s.latest(func(t *Term) bool {
			return near(t) && t.Began && (!t.differs(f.who) && !t.is(f.who) || !t.identified && !t.placed && f.from.Sub(t.First) < copied)
		}),
	)
}

// keptThrough returns the term of a leader whose log shows that it went on leading when
// it made its deleted lock anew.
func (s *sweep) keptThrough(f *fact) *Term {
	if f.source.isHoldersWord() {
		return nil
	}
	return s.latest(func(t *Term) bool {
		return t.is(f.who) && t.End == nil && t.spanned.Sub(f.from) > slack && slices.Contains(t.Sources, FromLog)
	})
}

// continued returns the term that a sign of leading belongs to.
func (s *sweep) continued(f *fact) *Term {
	t := s.latest(func(t *Term) bool { return t.is(f.who) })
	switch {
	case t == nil:
		return nil
	case t.End != nil && f.end != nil && (!t.End.Lost || !f.end.Lost) && f.to.Sub(t.End.At) <= s.lease:
		// Two sources tell of one end.
	case t.exited() && t.unique():
	case t.End != nil && f.source == FromEvent && !f.elected && f.end == nil && f.from.Sub(t.End.At) <= s.lease:
		// A yield names the holder, and a lock outlives its holder.
	case f.end != nil && t.End == nil && f.source != FromRecording && f.to.Sub(t.over).Abs() <= shutdownTime && t.lapsed:
		// It noticed late that it had lost.
	case t.End != nil && f.from.Sub(t.End.At) > slack, !t.over.IsZero() && f.from.After(t.over):
		return nil
	case !t.spanned.Before(f.from):
	case f.source == FromRecording && t.seenBy == FromRecording && f.from.After(t.Last) && len(t.Sources) == 1:
		return nil // The watch did not see the time between.
	case f.end != nil && s.succeeded(t, f.from.Add(-shutdownTime)), f.end == nil && !t.rival && s.succeeded(t, f.from.Add(-slack)):
		return nil
	case f.from.Sub(t.Last) > s.lease && (!t.unique() || !f.who.identified) && !s.ranThrough(t, f.from):
		return nil // It may be another process in the same pod.
	}
	return t
}

// precedes reports whether t is surely a term of an earlier run of a container. The runtime can date
// a start a little late.
func (t *Term) precedes(run *fact) bool { return t.is(run.who) && run.from.Sub(t.First) > slack }

// mayRunIn reports whether t may be a term of a container's run. A run that began after every sign
// of t may as well be the next one, even if that is not sure.
func (t *Term) mayRunIn(run *fact) bool {
	return t.is(run.who) && !t.precedes(run) && !run.from.After(snapshot.Latest(t.Last, t.spanned))
}

// ranThrough reports whether the container of t ran without a restart from its start to a time.
func (s *sweep) ranThrough(t *Term, at time.Time) bool {
	return slices.ContainsFunc(s.containers, func(run *fact) bool {
		return t.mayRunIn(run) && (run.end == nil || at.Sub(run.to) <= slack)
	})
}

// exitedBy reports whether the container of t had ended by a time: its exit shows that, or a later start.
func (s *sweep) exitedBy(t *Term, at time.Time) bool {
	return t.exited() || slices.ContainsFunc(s.containers, func(run *fact) bool {
		if t.precedes(run) {
			return !run.from.After(at)
		}
		return run.end != nil && t.mayRunIn(run) && t.First.Before(run.to) && !run.to.After(at)
	})
}

// close applies the end of f: to the term in which it began or, if the same identity has
// taken the lock again since, to that one.
func (s *sweep) close(f *fact) {
	t := s.opened[f]
	if f.source == FromLock || f.source == FromRecording {
		t = cmp.Or(s.latest(func(later *Term) bool { return later.is(f.who) && !later.First.Before(t.First) }), t)
	}
	stopped := t.End != nil && f.to.Sub(t.End.At) > slack || !t.lapsed && !t.over.IsZero() && f.to.Sub(t.over) > slack
	// Once the container has started again, a renewal under a reused identity may be the new run's.
	if restarted := t.End == nil && !t.lapsed && !t.over.IsZero(); restarted && f.renewed && !t.unique() {
		stopped = !f.to.Before(t.over)
	}
	gone := t.unique() && s.exitedBy(t, f.to) // A request may be stored after its sender has exited.
	if stopped && f.renewed && !gone {
		// The identity took the lock again. Its acquire time does not tell when, as that stays the same.
		t, stopped = s.begin(t.actor, f.to, f.source), false
	}
	t.join(f.who)
	t.Sources, t.rival = withSources(t.Sources, f.source), t.rival || f.rival
	if t.End == nil && (!stopped || f.end != nil) && !f.to.Before(t.Last) {
		t.Last, t.seenBy = f.to, f.source
	}
	if f.renewed && !f.to.Before(t.written) {
		if t.lapsed && f.to.Sub(t.written) > slack {
			t.over, t.lapsed = time.Time{}, false
		}
		t.written = f.to
	}
	if !f.over.IsZero() && t.End == nil {
		t.lapsed = true
		t.bound(f.over)
	}
	t.Current = t.End == nil && (t.Current || f.current)
	if f.end != nil {
		s.finish(t, *f.end)
	}
}

// bound notes that t had stopped by a time.
func (t *Term) bound(over time.Time) {
	if t.over.IsZero() || over.Before(t.over) {
		t.over = over
	}
}

// finish adds what one source knows of the end of t. The elector's own word has the best
// time and cause.
func (s *sweep) finish(t *Term, more End) {
	if more.Cause == electorlog.LockDeleted && more.At.Sub(s.recreated) > s.lease && more.At.Sub(s.recreated) <= shutdownTime {
		more.Cause = "" // It had made the lock anew, and renewed that.
	}
	end := more
	if known := t.End; known != nil {
		earlier := !known.Lost && !more.Lost && !known.Yielded && more.At.After(known.At)
		if earlier || known.Lost && (!more.Lost || known.Cause != "" && more.Cause == "") {
			end = *known
		} else {
			more = *known
		}
		end.Lost, end.Released, end.Yielded = end.Lost || more.Lost, end.Released || more.Released, end.Yielded || more.Yielded
		end.Exit, end.exitLost, end.Container = cmp.Or(end.Exit, more.Exit), end.exitLost || more.exitLost, cmp.Or(end.Container, more.Container)
		end.Sources, end.failing = withSources(end.Sources, more.Sources...), cmp.Or(end.failing, more.failing)
		end.lastLine, end.Freed = cmp.Or(end.lastLine, more.lastLine), end.Freed || more.Freed
		for _, line := range more.Evidence {
			if !slices.Contains(end.Evidence, line) && (!more.Lost || more.Exit != nil) {
				end.Evidence = append(slices.Clip(end.Evidence), line)
			}
		}
		panicsToStop := more.Cause == electorlog.Crash && end.Lost
		if end.Cause == "" && !panicsToStop || more.Cause == electorlog.Paused {
			end.Cause = more.Cause
		}
	}
	end.Yielded = end.Yielded && end.Cause != electorlog.Paused // No yield stops a paused leader.
	if end.Yielded {
		end.Cause = ""
	}
	t.End, t.Current = &end, false
	t.Last, t.over = snapshot.Latest(t.First, end.At), snapshot.Latest(end.At, end.lastLine)
}

// start ends the terms of a container's earlier runs.
func (s *sweep) start(f *fact) {
	s.containers = append(s.containers, f)
	for _, t := range s.recent() {
		if t.precedes(f) && t.End == nil && !t.rival {
			t.bound(f.from)
		}
	}
}

// exit ends the term that a container was serving.
func (s *sweep) exit(f *fact) {
	t := s.latest(func(t *Term) bool {
		return t.mayRunIn(f) && (t.First.Before(f.to) || !t.Began && t.First.Sub(f.to) <= slack)
	})
	switch {
	case t == nil:
		s.exits = append(s.exits, f)
	case t.End != nil && (f.to.Sub(t.End.At) > shutdownTime || !t.End.Lost && f.to.Sub(t.End.At) > s.lease):
		// It was a standby by then.
	case t.End == nil && (s.succeeded(t, f.to.Add(-shutdownTime)) || t.lapsed && f.to.Sub(t.over) > shutdownTime):
	default:
		last, end := t.Last, *f.end
		if end.Cause == electorlog.Crash && t.End == nil && t.lapsed && !t.written.IsZero() && f.to.Sub(t.written) > s.lease/2 {
			end.Cause = "" // It had stopped renewing, and may have been a standby by then.
		}
		t.join(f.who)
		s.finish(t, end)
		if f.end.ExitedAsLoser() && !t.End.Lost {
			// It has probably lost the lock, and nothing says when.
			t.Last = snapshot.Earliest(t.Last, snapshot.Latest(last, f.to.Add(-s.lease)))
		}
	}
}

// endOfYield returns the latest time at which a leader can stop because of a yield.
func (s *sweep) endOfYield(f *fact) time.Time {
	if f.sure {
		return f.to.Add(slack)
	}
	return f.to.Add(s.lease + slack)
}

// yield marks the one term that a yield was about.
func (s *sweep) yield(f *fact) {
	t := s.latest(func(t *Term) bool { return t.is(f.who) && (!t.Began || t.First.Before(f.from.Add(slack))) })
	switch {
	case t == nil:
	case t.End != nil && t.End.timedOut() && f.source == FromEvent:
		// An Event says when the yield began. If the server did not answer, it was written later.
	case t.End != nil && f.from.Sub(t.End.At) <= slack:
		t.yielded(f)
	case t.End == nil && f.sure:
		t.End, t.Current = &End{At: f.from, Yielded: true, assumed: true, Sources: []Source{f.source}}, false
		t.Last = snapshot.Latest(t.First, f.from)
		t.bound(f.to)
	}
}

// block marks the term that a placeholder ended. A yield writes that twice, a second apart, and
// a hold goes on writing it. So an earlier end is its doing only if the elector found its lock taken.
func (s *sweep) block(f *fact) {
	t := s.latest(func(t *Term) bool { return !t.Current })
	if t == nil || t.End == nil || f.from.Sub(t.End.At) > slack {
		return
	}
	if f.to.Sub(t.End.At) <= slack || t.End.Lost && !t.End.failedBefore() {
		t.yielded(f)
	}
}

// yielded puts the end of t down to a yield, unless it has a cause that no yield gives.
func (t *Term) yielded(f *fact) {
	if end := t.End; end.looksDisplaced() || end.Cause == electorlog.Crash { // Some programs panic to stop.
		end.Yielded, end.Cause, end.Sources = true, "", withSources(end.Sources, f.source)
		t.blocked = snapshot.Latest(t.blocked, f.over)
	}
}

// unlock marks the terms whose lock was deleted under them. From client-go 0.36 on, their
// logs show only that they could not renew it.
func (s *sweep) unlock(f *fact) {
	s.recreated = f.from
	taken := s.latest(func(t *Term) bool { return t.Began && t.First.Sub(f.from).Abs() <= slack }) != nil
	for _, t := range s.recent() {
		before := f.from.Sub(t.First) > slack || !t.Began && taken
		if f.source == FromRecording { // A watch sees the order.
			before = t.First.Before(f.from) || !t.Began
		}
		wroteNewLock := t.written.Sub(f.from) > slack || f.source == FromLock && slices.Contains(t.Sources, FromLock)
		if !before || t.End == nil && !t.lapsed || t.over.Before(f.from) || wroteNewLock {
			continue
		}
		if !t.rival && s.takenFrom(t, snapshot.Latest(t.First, t.written), f.from.Add(-slack)) {
			continue // The deleted lock was another's, although t had not noticed yet.
		}
		t.unlocked = true
		if t.End != nil {
			t.End.noteDeletion(f)
		}
	}
}

// infer adds a term for each exit that was probably a leader's, unless another is known
// to have led just then. Of replicas that ended together, any may have been the leader.
func (s *sweep) infer() {
	exits := slices.DeleteFunc(s.exits, func(f *fact) bool {
		return !f.sure || slices.ContainsFunc(s.terms, func(t *Term) bool {
			return f.to.Sub(t.First) > slack && !t.is(f.who) && f.to.Sub(t.Last) <= 2*s.lease
		})
	})
	for i, f := range exits {
		if (i == 0 || f.to.Sub(exits[i-1].to) > 2*s.lease) && (i == len(exits)-1 || exits[i+1].to.Sub(f.to) > 2*s.lease) {
			t := s.begin(f.who, f.to, FromStatus)
			t.Inferred = true
			s.finish(t, *f.end)
		}
	}
}
