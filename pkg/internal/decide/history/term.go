package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Term is one process's time as leader, as far as the facts show it.
type Term struct {
	actor
	// First and Last are the first and the last time at which it is known to have led.
	// They are zero if a log has no times.
	First, Last time.Time
	// Began is set if First is its election.
	Began bool
	// Current is set if it held the lock when that was read.
	Current bool
	// Inferred is set if only the time of a container's exit suggests that it led.
	Inferred bool
	// End is nil unless it is known how the term ended.
	End *End
	// Sources show that it led.
	Sources []Source

	// over, if known, is a time by which it had stopped. It may have led until then.
	over time.Time
	// pause is a part of the term in which the process may not have run.
	pause struct{ from, to time.Time }
	// written is its last known write of the lock, and lapsed is set if none followed.
	written time.Time
	lapsed  bool
	// unlocked is set if its lock did not keep others out: it was deleted, or one of two.
	unlocked, rival bool
	// blocked is a time until which yield kept its lock from all others.
	blocked time.Time
	// spanned is the latest end of a fact that began in it.
	spanned time.Time
	// datedBy is the source of First, and seenBy that of Last.
	datedBy, seenBy Source
}

// End is how a term ended, or a container. What is not known is zero.
type End struct {
	At time.Time
	// Lost is set if the elector itself says that it lost the lock.
	Lost bool
	// Released is set if it gave the lock up.
	Released bool
	// Freed is set if auto-release did that for it, after its process had ended.
	Freed bool
	// Yielded is set if kubectl leader yield ended the term. There is no Cause then.
	Yielded bool
	Cause   electorlog.Cause
	// Exit is the end of its container.
	Exit      *snapshot.Exit
	Container string
	// Evidence has the lines and statuses that show all this. They are untrusted.
	Evidence []string
	Sources  []Source

	// exitLost is set if its container has ended, and the kubelet has lost the Exit.
	exitLost bool
	// failing is the first of the failed requests before a loss.
	failing time.Time
	// lastLine is set if the process went on logging after a loss. It may have worked until then, as
	// client-go stops the work only after it has tried to release the lock.
	lastLine time.Time
	// assumed is set if only a yield tells of this end. That does not stop a leader that is paused.
	assumed bool
}

func withSources(sources []Source, more ...Source) []Source {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sources, more))))
}

// noteLoss adds what the log of a run that lost its lock shows.
func (end *End) noteLoss(r *electorlog.Run) {
	end.Lost, end.Cause, end.Evidence = r.Cause != electorlog.Crash, r.Cause, append(r.Lines(), end.Evidence...)
	if end.At = cmp.Or(r.Until, end.At); r.FirstFailure.Before(r.Until) {
		end.failing = r.FirstFailure
	}
	if end.Lost && r.LastLine.Sub(r.Until) > time.Second {
		end.lastLine = r.LastLine
	}
}

// noteDeletion takes the deletion of the term's lock for the cause of a loss that has no better one.
// A term runs out in a pause whatever happens to the lock, so there the deletion is only named.
func (end *End) noteDeletion(f *fact) {
	switch {
	case end.Yielded, end.timedOut(), !end.Lost && !end.ExitedAsLoser():
		return
	case end.looksDisplaced():
		end.Cause = electorlog.LockDeleted
	case end.Cause != electorlog.Paused:
		return
	}
	end.Sources = withSources(end.Sources, f.source)
	end.Evidence = append(slices.Clip(end.Evidence), "the lock was deleted and made anew at "+f.from.UTC().Format(time.RFC3339)+", during that term")
}

// exited reports whether the end of t includes that of its container.
func (t *Term) exited() bool { return t.End != nil && (t.End.Exit != nil || t.End.exitLost) }

// Action says how the term ended, in words that can follow the holder's name.
func (t *Term) Action() string {
	switch end := t.End; {
	case t.Current:
		return "holds the lock"
	case end == nil && t.unlocked && !t.rival:
		return "had its lock deleted"
	case end == nil && t.lapsed:
		return "stopped renewing"
	case end == nil:
		return "no end is known"
	case end.Yielded && end.assumed:
		return "was replaced by kubectl leader yield"
	case end.Yielded:
		return "stepped down for kubectl leader yield"
	case end.Lost:
		return "lost the lock"
	case end.Freed && end.Exit != nil:
		return fmt.Sprintf("exited with status %d, and auto-release freed its lock", end.Exit.Code)
	case end.Freed:
		return "ended, and auto-release freed its lock"
	case end.Released && (end.Exit == nil || end.Exit.Code == 0): // Otherwise another released it.
		return "released the lock"
	case end.Exit != nil && t.Inferred:
		return fmt.Sprintf("exited with status %d, probably as leader", end.Exit.Code)
	case end.Exit != nil:
		return fmt.Sprintf("exited with status %d", end.Exit.Code)
	case end.Cause == electorlog.Crash:
		return "crashed"
	}
	return "stopped leading"
}

// Outcome is Action with the cause.
func (t *Term) Outcome() string {
	if end := t.End; end != nil && (end.Cause != "" || !end.Yielded && !end.Released) {
		return t.Action() + " (cause: " + cmp.Or(string(end.Cause), "not known") + ")"
	}
	return t.Action()
}

// ExitedAsLoser reports whether a leader ended as electors do after a loss, although
// nothing says that there was one. A reboot gives the reason Unknown.
func (end *End) ExitedAsLoser() bool {
	exit := end.Exit
	return !end.Lost && !end.Yielded && end.Cause == "" && exit != nil && exit.Reason == "Error" && (exit.Code == 1 || exit.Code == 255)
}

// looksDisplaced reports whether the cause is what a leader sees when another has its lock: a
// request conflicts, and the deadline may cut the last one short.
func (end *End) looksDisplaced() bool {
	return slices.Contains([]electorlog.Cause{"", electorlog.Conflict, electorlog.Timeout, electorlog.ClientThrottled}, end.Cause)
}

// failedBefore reports whether requests failed well before the deadline, and not with a conflict.
func (end *End) failedBefore() bool {
	return !end.failing.IsZero() && end.At.Sub(end.failing) >= time.Second && end.Cause != electorlog.Conflict
}

// timedOut reports whether the server did not answer, and the deadline did not just cut a request short.
func (end *End) timedOut() bool { return end.Cause == electorlog.Timeout && end.failedBefore() }

// KeptLog says where the kubelet has the log of a term.
type KeptLog int

// The places.
const (
	CurrentLog KeptLog = iota
	PreviousLog
	RemovedLog
)

// LogIn takes the status of the container that served the term. The kubelet keeps the log of
// its present run, and of the run whose exit it shows.
func (t *Term) LogIn(status snapshot.ContainerStatus) KeptLog {
	running, exited := !status.Started.IsZero(), t.exited()
	// Without a restart, only the term of an earlier pod of this name can be older.
	ownFirstRun := status.EndedBy().IsZero() && (t.Last.IsZero() || status.Started.Sub(t.Last) <= ClockError)
	switch {
	case ownFirstRun, running && !exited && !t.Last.Before(status.Started):
		return CurrentLog
	case !status.HasExit(), !exited && t.Last.Before(status.LastExit.Started):
		return RemovedLog
	case running:
		return PreviousLog
	}
	return CurrentLog
}
