package electorlog

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
)

// tracker builds a Run from the statements about it.
type tracker struct {
	Run
	podName string
	// startedBy and acquiredBy are the messages that showed those events. A program may
	// tell of one event in several, but in the same one only after a restart.
	startedBy, acquiredBy dialect.Message
	// failedBy is the statement of the last failure.
	failedBy statement
	// logsLoss is set if a failed renewal would be in the log.
	logsLoss bool
	// rejoins is set if the elector may be a standby after its loss.
	rejoins bool
	// ended is set once later lines of the process say nothing of this run.
	ended bool
	// surelyUntil is Until, as far as no restart can have come between.
	surelyUntil time.Time
	// crash is that of a thread at crashedAt, while it is not known whether the process survives.
	crash     *statement
	crashedAt time.Time
	// other is the last statement, at otherSeen, that another holds the lock of a run that is
	// not known to lead.
	other     *statement
	otherSeen time.Time
	// lockAbsent is set if a leader-for-life lock did not exist at the start.
	lockAbsent bool
	// earlier is the cause before the requests that ran out of time from outOfTimeSince on,
	// within one second.
	earlier        statement
	outOfTimeSince time.Time
	// causeSeen is the time of the failure that gave Cause.
	causeSeen time.Time
	// anySent is set if one of the failed requests got past the rate limiter.
	anySent bool
}

// lateError is how long after a loss the request that caused it may fail. Up to client-go
// 0.17 the request runs beside the deadline, with a timeout of its own.
const lateError = 10 * time.Second

// isFollowedBy reports whether a statement belongs to the next run for the lock.
func (r *tracker) isFollowedBy(s statement, at time.Time) bool {
	switch s.Event {
	case dialect.Attempting:
		return r.ended || r.Led || r.Failures > 0 || r.startedBy == s.Message
	case dialect.Recovering:
		return true
	case dialect.Acquired:
		return r.ended || r.acquiredBy == s.Message
	case dialect.Renewed, dialect.HeldByOther:
		return r.ended
	case dialect.NewLeader:
		return r.ended && r.isSelf(s.holder)
	case dialect.RequestFailed, dialect.CreateFailed:
		// Before it tries again, client-go says so. Until then it may fail to release the lock,
		// within its renew deadline.
		releasing := r.Lost && r.logsLoss && s.lock.Name != "" && at.Sub(r.Until) <= longestDeadline
		return r.ended && !r.explainedBy(at) && !releasing
	case dialect.Lost, dialect.LostInPause:
		return r.Lost && at.Sub(r.Until) > lateError
	}
	return false
}

// explainedBy reports whether a request that failed at a time is a part of the run's end.
func (r *tracker) explainedBy(at time.Time) bool {
	return at.Sub(r.Until) < time.Second || r.CauseText == "" && at.Sub(r.Until) <= lateError
}

// supersede ends the run, since the statement begins the next.
func (r *tracker) supersede(s statement) {
	r.settleCrash()
	if s.Event == dialect.Attempting && r.Led && !r.ended {
		// It has restarted, so the lines before this one may be of either process.
		r.Until = slices.MaxFunc([]time.Time{r.Acquired, r.LastFailure, r.surelyUntil}, time.Time.Compare)
	}
	if s.Event == dialect.Attempting {
		r.LastLine = r.Until
	}
	r.ended, r.superseded = true, true
}

// name takes the names that the run lacks.
func (r *tracker) name(s statement) {
	r.Lock.Namespace, r.Lock.Name = cmp.Or(r.Lock.Namespace, s.lock.Namespace), cmp.Or(r.Lock.Name, s.lock.Name)
	r.Identity, r.rejoins = cmp.Or(s.identity, r.Identity), r.rejoins || s.rejoins
	if s.holder != "" && !r.isSelf(s.holder) {
		r.Holder = s.holder
	}
}

func (r *tracker) isSelf(holder string) bool {
	return holder != "" && (holder == r.Identity || product.ParseIdentity(holder).Host == r.podName)
}

// apply takes a statement. stopping is set if the process was just asked to stop.
func (r *tracker) apply(s statement, at time.Time, stopping bool) {
	switch s.Event {
	case dialect.Attempting, dialect.Recovering:
		r.Attempted, r.Started, r.Recovering = true, cmp.Or(r.Started, at), s.Event == dialect.Recovering
		r.startedBy, r.logsLoss = s.Message, r.logsLoss || s.logsLoss
	case dialect.Acquired:
		r.lead(at)
		r.acquiredBy, r.logsLoss = s.Message, r.logsLoss || s.logsLoss
	case dialect.Renewed:
		r.lead(time.Time{})
	case dialect.NewLeader:
		r.seeLeader(s, at)
	case dialect.HeldByOther:
		r.seeOther(s, at)
	case dialect.RequestFailed, dialect.CreateFailed:
		r.fail(s, at)
	case dialect.Lost, dialect.LostInPause:
		if r.other != nil && !r.Led && r.Failures == 0 { // The excerpt begins within its term.
			r.fail(*r.other, r.otherSeen)
		}
		r.loseUnless(stopping && !r.failedJustBefore(at), s, at)
		if r.Lost && s.Event == dialect.LostInPause { // The requests that fail as it wakes up did not end its term.
			r.forgetFailures()
			r.Cause, r.CauseText, r.LastFailure = Paused, s.text, at
		}
	case dialect.LastWord:
		// A standby that stops says so too.
		standby := r.Attempted && !r.Led && (r.logsLoss || r.Identity == "" || r.Holder != r.Identity)
		r.loseUnless(r.ended || standby || stopping || r.logsLoss && !r.failedJustBefore(at), s, at)
	case dialect.Stopped:
		r.stop(at)
	case dialect.Misconfigured:
		r.reach(at)
		r.forgetFailures()
		r.Cause, r.CauseText, r.LastFailure = InvalidConfig, s.text, at
		r.NeverSucceeded, r.ended = true, true
	case dialect.Crashed, dialect.ThreadCrashed, dialect.Panicked:
		if !r.ended && !stopping && (r.crash == nil || r.crash.Event == dialect.Panicked) {
			r.crash, r.crashedAt = &s, at
		}
		if s.Event == dialect.Crashed {
			r.settleCrash()
		}
	case dialect.LockAbsent:
		r.lockAbsent = true
	case dialect.Blocked, dialect.OwnerDeleted:
		r.wait(s, at)
	}
}

func (r *tracker) lead(since time.Time) {
	r.Led, r.Acquired, r.Waiting, r.WaitingSince = true, cmp.Or(r.Acquired, since), NotWaiting, time.Time{}
	r.forgetFailures()
}

// seeLeader takes the name of a new leader.
func (r *tracker) seeLeader(s statement, at time.Time) {
	switch {
	case r.ended:
	case r.isSelf(s.holder):
		r.lead(at)
	case !r.Led, r.Identity != "" && !r.logsLoss:
		r.seeOther(s, at)
	}
}

// seeOther notes that the lock was read, and was another's.
func (r *tracker) seeOther(s statement, at time.Time) {
	s.cause = Conflict
	if !r.Led {
		r.forgetFailures()
		r.other, r.otherSeen = &s, at
		return
	}
	if r.fail(s, at); !r.logsLoss {
		r.lose(s, at)
	}
}

func (r *tracker) wait(s statement, at time.Time) {
	r.forgetFailures()
	r.WaitingSince = cmp.Or(r.WaitingSince, at)
	switch {
	case s.Event == dialect.OwnerDeleted:
		r.Waiting = ForDeletedOwner
	case r.Attempted && r.Holder == "" && !r.lockAbsent:
		r.Waiting = ForNoOwner
	case r.Waiting == NotWaiting:
		r.Waiting = ForOwner
	}
}

func (r *tracker) loseUnless(shutdown bool, s statement, at time.Time) {
	if shutdown {
		r.stop(at)
	} else {
		r.lose(s, at)
	}
}

func (r *tracker) stop(at time.Time) {
	if r.reach(at); !r.ended {
		r.Stopped, r.ended = r.Led, true
	}
}

func (r *tracker) lose(s statement, at time.Time) {
	if r.Lost {
		return
	}
	if !r.failedJustBefore(at) {
		r.forgetFailures()
	}
	if r.foundLockTaken(at) {
		conflict, seen := r.failedBy, r.LastFailure
		r.forgetFailures()
		r.fail(conflict, seen)
	}
	// The deadline cuts the last requests short, in the rate limiter too, whatever kept the
	// elector from renewing.
	switch atDeadline := at.Sub(r.outOfTimeSince) < time.Second; {
	case !r.Cause.outOfTime(), at.IsZero():
	case atDeadline && r.earlier.cause != "":
		r.Cause, r.CauseText, r.User = r.earlier.cause, r.earlier.text, r.earlier.user
	case atDeadline:
		r.Cause = Timeout
	case !r.anySent:
		r.Cause = ClientThrottled
	}
	r.Cause = cmp.Or(r.Cause, s.cause)
	r.Led, r.Lost, r.Stopped, r.LossText, r.Until, r.ended = true, true, false, s.text, at, true
}

// foundLockTaken reports whether the server's trouble was over before a loss at a time: the last
// failure is a conflict, and the elector has tried again since. It logged no error then, so it
// read the lock, and that was another's.
func (r *tracker) foundLockTaken(at time.Time) bool {
	const usualRetry = 2 * time.Second
	unanswered := r.Cause.outOfTime() || r.Cause == Unreachable || r.Cause == Etcd
	triedAgain := !r.LastFailure.IsZero() && at.Sub(r.LastFailure) > max(r.longestGap, usualRetry)+time.Second
	return unanswered && r.failedBy.cause == Conflict && triedAgain
}

// settleCrash takes a crash for the end of the run.
func (r *tracker) settleCrash() {
	if r.crash == nil || r.ended {
		return
	}
	if r.Led {
		// Some electors panic when they cannot renew. One that logs its loss would have done so first.
		if r.logsLoss {
			r.forgetFailures()
		}
		r.lose(*r.crash, r.crashedAt)
		r.Crashed, r.Cause = true, cmp.Or(r.Cause, Crash)
	}
	r.ended = true
}

// reach notes that the process was still running at a time.
func (r *tracker) reach(at time.Time) {
	if r.crash != nil && (at.Sub(r.crashedAt) > maxRetryGap || r.crash.Event == dialect.Panicked && at.After(r.crashedAt)) {
		r.crash = nil
	}
	if at.After(r.LastLine) {
		r.LastLine = at
	}
	if !r.ended && at.After(r.Until) {
		r.Until = at
	}
}

func (r *tracker) failedJustBefore(at time.Time) bool {
	return r.Failures > 0 && (r.LastFailure.IsZero() || at.Sub(r.LastFailure) <= maxRetryGap)
}

func (r *tracker) fail(s statement, at time.Time) {
	if r.ended && r.Cause != "" && (r.CauseText != "" || !r.Cause.outOfTime()) {
		return // An earlier failure has given the cause, or the loss itself has.
	}
	// client-go makes a deleted lock anew without a word. If that had failed, it would have said so.
	madeAnew := r.Failures == 1 && r.Cause == LockDeleted && s.Message == r.failedBy.Message && s.cause != "" && s.cause != LockDeleted
	if r.failedBy = s; madeAnew || !r.failedJustBefore(at) {
		r.forgetFailures()
	}
	if r.Failures++; r.Failures == 1 {
		r.FirstFailure = at
	} else if !r.LastFailure.IsZero() {
		r.longestGap = max(r.longestGap, at.Sub(r.LastFailure))
	}
	r.LastFailure, r.anySent, r.failsToCreate = at, r.anySent || !s.inLimiter, s.Event == dialect.CreateFailed
	if s.cause.outOfTime() && at.Sub(r.outOfTimeSince) >= time.Second {
		r.earlier, r.outOfTimeSince = statement{cause: r.Cause, text: r.CauseText, user: r.User}, at
	}
	if r.isBetterExplainedBy(s, at) {
		r.Cause, r.CauseText, r.User, r.causeSeen = s.cause, s.text, s.user, at
	}
}

// isBetterExplainedBy reports whether a failure says at least as much as the cause so far,
// or that cause is no longer seen.
func (r *tracker) isBetterExplainedBy(s statement, at time.Time) bool {
	return min(s.cause.row().strength, specific) >= min(r.Cause.row().strength, specific) || !r.causeSeen.IsZero() && at.Sub(r.causeSeen) > longestDeadline
}

func (r *tracker) forgetFailures() {
	r.Failures, r.FirstFailure, r.LastFailure, r.longestGap = 0, time.Time{}, time.Time{}, 0
	r.Cause, r.CauseText, r.User = "", "", ""
	r.earlier, r.outOfTimeSince, r.anySent = statement{}, time.Time{}, false
}
