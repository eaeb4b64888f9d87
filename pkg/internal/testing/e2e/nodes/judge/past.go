package judge

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// slack is how far off a time in the past may be. Kubernetes keeps most in whole
// seconds, and the plugin knows the server's clock to the second.
const slack = 2 * time.Second

// renewDeadline is that of the scenes. A leader that is killed later had lost its lock already.
const renewDeadline = 5 * time.Second

// Beside the plugin's causes, the judge knows these ways for a term to end.
const (
	yielded  = "yield"
	lost     = "lost"
	released = "released"
)

// causesOf returns all that helped to end the term. Of two faults close together,
// either may be named.
func (f facts) causesOf(term truth.Term) []string {
	if !term.Stopped && !f.endedBy(term.Run, truth.Forever()) {
		return nil
	}
	run, whole := term.Run, term.Widen(0, truth.Tick)
	told := run.Logged(truth.Sigterm, term.Span)
	crashed := run.Logged(truth.Crash, whole)
	killed := !term.Stopped && slices.ContainsFunc(f.Faults, func(fault truth.Fault) bool {
		return fault.Name == truth.Sigkill && fault.Pod == run.Pod && fault.Overlaps(truth.Span{From: term.From, To: f.nextStart(run)})
	})

	// Requests count from the last renewal on.
	failing := truth.Span{From: f.lastRenewal(term), To: whole.To}
	if told {
		failing.To = run.First(truth.Sigterm) // A request that is cancelled then has not failed.
	}
	// A leader that is past its renew deadline has lost, whatever else befalls it then. One that
	// is killed while it stands still never gets to that.
	pastDeadline := failing.To.Sub(failing.From) >= renewDeadline && (crashed || told && !killed || killed && !f.pausedIn(run, failing))
	causes := f.causesOfFailures(run, failing)
	for cause, applies := range map[string]bool{
		"crash":        crashed,
		"killed":       killed,
		"probe-failed": run.Logged(truth.Sick, whole) && (told || !term.Stopped),
		"timeout":      f.pausedIn(run, failing), // Its deadline passed while it stood still.
		"paused":       f.pausedIn(run, failing),
		"lock-deleted": f.lockWas(failing, func(l truth.Lock) bool { return l.Missing && l.Seen.After(term.From) }),
		"conflict":     f.lockWas(failing, func(l truth.Lock) bool { return l.Holder != "" && l.Pod != run.Pod && l.Seen.After(failing.From) }),
		yielded:        f.metAYield(term),
		released:       f.releasedAfter(term),
		lost:           !told && (term.Stopped || !crashed && !killed) || pastDeadline,
	} {
		if applies {
			causes = append(causes, cause)
		}
	}
	slices.Sort(causes)
	return slices.Compact(causes)
}

// metAYield reports whether a yield had written the Lease between the term's last renewal and its end.
func (f facts) metAYield(term truth.Term) bool {
	span := truth.Span{From: f.lastRenewal(term), To: term.To.Add(truth.Tick)}
	return f.lockWas(span, func(l truth.Lock) bool { return (l.Blocked() || l.Asked) && l.Seen.After(term.From) })
}

// causesOfFailures returns why the run's requests for the lock failed in the span.
func (f facts) causesOfFailures(run truth.Run, span truth.Span) (causes []string) {
	for detail, cause := range map[string]string{
		"401": "unauthorized", "403": "forbidden", "409": "conflict", "504": "timeout",
		truth.Timeout: "timeout", truth.NoConnection: "unreachable",
	} {
		if run.Logged(truth.Failed, span, detail) {
			causes = append(causes, cause)
		}
	}
	if f.Had(truth.StopEtcd, span) {
		causes = append(causes, "etcd", "timeout")
	}
	return causes
}

// releasedAfter reports whether the Lease went from the term's pod to no holder, as it ended.
func (f facts) releasedAfter(term truth.Term) bool {
	locks := f.Locks()
	for i, lock := range locks[1:] {
		if locks[i].Pod == term.Run.Pod && lock.Released() && f.ending(term).Overlaps(truth.Span{From: lock.Written, To: lock.Seen}) {
			return true
		}
	}
	return false
}

// releasedByAnother reports whether the pod's Lease was released about then, as another pod woke
// from a pause. A client-go leader may then release its successor's.
func (f facts) releasedByAnother(pod string, span truth.Span) bool {
	woke := slices.ContainsFunc(f.Faults, func(fault truth.Fault) bool {
		return fault.Name == truth.Pause && fault.Pod != pod && truth.At(fault.To).Widen(0, renewDeadline+slack).Overlaps(span)
	})
	return woke && f.wentFrom(pod, span, func(_, next truth.Lock) bool { return next.Released() })
}

// releasedBeforeItsWork reports whether the pod got the Lease as it was told to stop, and so
// released it without a term.
func (f facts) releasedBeforeItsWork(pod string, span truth.Span) bool {
	about := span.Widen(slack, slack)
	told := f.someRun(pod, func(run truth.Run) bool { return run.Logged(truth.Sigterm, about) })
	return told && !f.inTerm(pod, about) && f.wentFrom(pod, span, func(_, next truth.Lock) bool { return next.Released() })
}

// renewedAgain reports whether the pod renewed its Lease about then, after that had expired.
func (f facts) renewedAgain(pod string, span truth.Span) bool {
	return f.wentFrom(pod, span, func(before, next truth.Lock) bool { return next.Pod == pod && expired(before, truth.At(next.Seen)) })
}

// wentFrom reports whether a Lease that the pod held was written about then, in a way that fits.
func (f facts) wentFrom(pod string, span truth.Span, fits func(before, next truth.Lock) bool) bool {
	locks := f.Locks()
	for i, next := range locks[1:] {
		if locks[i].Pod == pod && span.Widen(slack, slack).Overlaps(truth.Span{From: next.Written, To: next.Seen}) && fits(locks[i], next) {
			return true
		}
	}
	return false
}

// inTerm reports whether the pod believed that it led at some time of the span.
func (f facts) inTerm(pod string, span truth.Span) bool {
	return slices.ContainsFunc(f.Terms(), func(term truth.Term) bool { return term.Run.Pod == pod && term.Overlaps(span) })
}

// hasLog reports whether the kubelet still has the run's log then. It keeps a pod's last two.
func (f facts) hasLog(run truth.Run, at time.Time) bool {
	next, _ := f.RunAt(run.Pod, f.nextStart(run))
	gone := f.PodWas(run.Pod, at, func(v truth.PodVersion) bool { return v.Object.DeletionTimestamp != nil })
	return !gone && (f.nextStart(run).After(at) || !f.endedBy(next, at))
}

func (f facts) pausedIn(run truth.Run, span truth.Span) bool {
	return slices.ContainsFunc(f.Faults, func(fault truth.Fault) bool {
		return fault.Name == truth.Pause && fault.Pod == run.Pod && fault.Overlaps(span)
	})
}

// nextStart returns when the next run in the same pod started.
func (f facts) nextStart(run truth.Run) time.Time {
	for _, next := range f.Runs {
		if next.Pod == run.Pod && next.Life().From.After(run.Life().From) {
			return next.Life().From
		}
	}
	return truth.Forever()
}

// lastRenewal returns when the term's holder began its last write that it saw succeed.
func (f facts) lastRenewal(term truth.Term) time.Time {
	return slices.MaxFunc([]time.Time{term.From, f.lastWrite(term.Run.Pod, term.To)}, time.Time.Compare)
}

// lastWrite returns when the pod began the last of its writes that had been stored by then, or zero.
func (f facts) lastWrite(pod string, by time.Time) (last time.Time) {
	for _, lock := range f.Locks() {
		if lock.Pod == pod && lock.Seen.Before(by) {
			last = lock.Written
		}
	}
	return last
}

// ending is all the time at which the term may be said to have ended: from its last
// renewal until its process had stopped working, or had exited for that reason.
func (f facts) ending(term truth.Term) truth.Span {
	span := truth.Span{From: f.lastRenewal(term), To: term.To}
	if life := term.Run.Life(); life.To.Sub(term.To) < 15*time.Second && f.endedBy(term.Run, truth.Forever()) {
		span.To = f.ExitTime(term.Run)
	}
	return span.Widen(slack, slack)
}

// termsEnded returns the terms that ended within the span, of one pod or, for "", of any.
func (f facts) termsEnded(pod string, span truth.Span) []truth.Term {
	return slices.DeleteFunc(f.Terms(), func(term truth.Term) bool {
		over := term.Stopped || f.endedBy(term.Run, truth.Forever()) || f.lockWas(truth.Span{From: term.From, To: span.To}, func(l truth.Lock) bool {
			return l.Pod != term.Run.Pod && l.Seen.After(term.From)
		})
		return pod != "" && term.Run.Pod != pod || !over || !f.ending(term).Overlaps(span)
	})
}

// cause judges "a term of this pod ended within the span, for this reason".
func (f facts) cause(pod, cause string, span truth.Span) Verdict {
	return verdictOf(slices.ContainsFunc(f.termsEnded(pod, span), func(term truth.Term) bool { return slices.Contains(f.causesOf(term), cause) }))
}

// mishaps counts the terms of one pod or, for "", of any, that had ended by then although
// nobody meant them to.
func (f facts) mishaps(pod string, by time.Time) (count int) {
	for _, term := range f.termsEnded(pod, truth.Until(by)) {
		causes := f.causesOf(term)
		has := func(cause string) bool { return slices.Contains(causes, cause) }
		if has(lost) || has("crash") || has("killed") || has("probe-failed") {
			count++
		}
	}
	return count
}

// began judges "this pod took the lock within the span".
func (f facts) began(pod string, span truth.Span) Verdict {
	span = span.Widen(slack, slack)
	tookLock := slices.ContainsFunc(f.Tenures(), func(locks []truth.Lock) bool {
		return locks[0].Pod == pod && truth.Span{From: locks[0].Written, To: locks[0].Seen}.Overlaps(span)
	})
	if tookLock || slices.ContainsFunc(f.Terms(), func(t truth.Term) bool { return t.Run.Pod == pod && truth.At(t.From).Overlaps(span) }) {
		return True
	}
	// A former leader's write may be stored although it gets no answer, and so does not lead.
	unanswered := f.someRun(pod, func(run truth.Run) bool { return run.Logged(truth.Failed, span.Widen(0, renewDeadline)) })
	if unanswered && !slices.Contains(f.Workers(span), pod) && slices.ContainsFunc(f.Locks(), func(l truth.Lock) bool { return l.Pod == pod && truth.At(l.Written).Overlaps(span) }) {
		return Unknowable
	}
	return False
}
