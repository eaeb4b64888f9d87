// Package electorlog finds in a log what an elector did: when it led, when it lost its
// lock, and why. It does no I/O and reads no clock.
//
// It works in three steps. Package unwrap turns text into records, package dialect
// recognises those of electors, and judge.go and tracker.go make runs of them.
//
// A log may hold secrets, so only the elector's own messages and errors are kept.
package electorlog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// Run is what one process logged about one lock, up to the end of one term. A
// time is zero if the log does not show it.
type Run struct {
	// Lock lacks the parts that no line names.
	Lock types.NamespacedName
	// Source names the log, and Process the writer among several in it.
	Source, Process string
	// Pod and Container are set as far as the log or its name show them.
	Pod       types.NamespacedName
	Container string
	// Identity is that of the process, and Holder that of the last other leader that it
	// named. Few electors log them.
	Identity, Holder string

	// Attempted is set if the log has the start of the run, so that a process
	// that is not known to have led did not.
	Attempted, Led, Lost bool
	// Recovering is set if the process began this run after a loss, without a restart.
	Recovering bool
	// Stopped is set if the term ended in a shutdown or a release, and Crashed if it was
	// Lost in a panic.
	Stopped, Crashed  bool
	Started, Acquired time.Time
	// Until is the time of the loss or, without one, the last time at which the
	// process is known to have been as Led says.
	Until time.Time
	// LastLine is the time of the last line of any kind that is known to be of this process,
	// before its next run. It is zero after a loss if the elector may have tried again without a word.
	LastLine time.Time
	// YearAssumed and ZoneAssumed are set if no line shows these for the times.
	YearAssumed, ZoneAssumed bool

	// Failures counts the last requests that failed one after the other, from
	// FirstFailure to LastFailure.
	Failures                  int
	FirstFailure, LastFailure time.Time
	// Cause is that of those failures, and CauseText the elector's line that shows
	// it, or has an error of no known cause. If Lost is set, the failures came with the loss.
	Cause     Cause
	CauseText string
	// User is the one that the API server denied in that line.
	User string
	// LossText is the line that tells of the loss.
	LossText string
	// NeverSucceeded is set if OnlyFailed is known without the counts: the elector refused its
	// settings, or the run was saved so.
	NeverSucceeded bool

	// Waiting is what a leader-for-life candidate has waited for since WaitingSince.
	Waiting      Wait
	WaitingSince time.Time

	// longestGap is the longest time between two of the failures.
	longestGap time.Duration
	// failsToCreate is set if the last of them shows that the lock does not exist.
	failsToCreate bool
	// superseded is set if the process began another run after this one.
	superseded bool
	// logEnd is the latest time in the whole log.
	logEnd time.Time
}

// Wait is what keeps a candidate from a lock that never expires.
type Wait int

// The things to wait for.
const (
	NotWaiting Wait = iota
	// ForOwner is usual: another pod leads, or did.
	ForOwner
	// ForDeletedOwner lasts until the owner's pod is gone.
	ForDeletedOwner
	// ForNoOwner never ends, since nothing deletes a lock that has no owner.
	ForNoOwner
)

const (
	// maxRetryGap is the longest time between two tries of an elector. OpenShift's retry
	// period of 26 s is, with jitter, up to 57 s, and Spring's is a minute.
	maxRetryGap = 70 * time.Second
	// longestDeadline is more than any known leader goes on without renewing.
	longestDeadline = 2 * time.Minute
	// several is how many failures show that a fault does not pass by itself.
	several = 3
)

// Failing reports whether the elector's requests still failed when the log ended, whatever
// the error. A leader outlasts one failure, and candidates conflict for a moment in every election.
func (r *Run) Failing() bool {
	const manyConflicts, handover = 5, 30 * time.Second
	switch {
	case r.Lost, r.Stopped, r.superseded, r.Failures == 0 && r.Cause == "", r.Led && r.Failures == 1:
		return false
	case r.Cause == Conflict && (r.Failures < manyConflicts || r.LastFailure.Sub(r.FirstFailure) <= handover):
		return false
	}
	// An elector logs each try that fails, so silence means success.
	silence := maxRetryGap
	if r.Failures >= several && r.longestGap > 0 && r.Cause != Timeout && r.Cause != Unreachable {
		silence = min(silence, max(3*r.longestGap, 10*time.Second))
	}
	return r.LastFailure.IsZero() || r.Until.Sub(r.LastFailure) <= silence
}

// FailedOften reports whether the failures are too many to be those of a server that starts.
func (r *Run) FailedOften() bool {
	uncounted := r.NeverSucceeded && r.Failures == 0
	return r.Failures >= several || uncounted
}

// OnlyFailed reports whether the log shows that the elector has never had its lock: its
// attempts have failed from its start, or the lock has still to be created. A cause that
// may pass has to show itself several times.
func (r *Run) OnlyFailed() bool {
	const firstAnswer = 40 * time.Second // A connection times out after 30 s.
	switch {
	case r.Led || r.Recovering || r.Holder != "" || r.Cause == Conflict || !r.Failing():
		return false
	case r.NeverSucceeded:
		return true
	}
	fromStart := r.Attempted && r.FirstFailure.Sub(r.Started) <= firstAnswer
	return (fromStart || r.failsToCreate) && (r.Cause.Lasting() || r.FailedOften())
}

// Writer names the log and the process in it.
func (r *Run) Writer() string { return strings.TrimSuffix(r.Source+", "+r.Process, ", ") }

// SetYear gives times without a year, as klog's are, the latest years that do not put the
// end of their log more than a day after near.
func (r *Run) SetYear(near time.Time) {
	end := cmp.Or(r.logEnd, r.Until)
	if !unwrap.NoYear(end) {
		return
	}
	years := near.Year() + 1 - end.Year()
	for end.AddDate(years, 0, 0).Sub(near) > 24*time.Hour {
		years--
	}
	r.move(func(t time.Time) time.Time { return t.AddDate(years, 0, 0) })
}

// EndAt dates the run of a container that ended at a known time. klog writes local
// time and no zone, so a difference of whole quarter hours is taken for the zone.
func (r *Run) EndAt(finished time.Time) {
	const zoneStep, farthestZone, shutdown = 15 * time.Minute, 14 * time.Hour, 2 * time.Minute
	if finished.IsZero() {
		return
	}
	r.SetYear(finished)
	r.Until, r.YearAssumed = cmp.Or(r.Until, finished), false
	off := finished.Sub(r.Until)
	if zone := off.Round(zoneStep); r.ZoneAssumed && zone.Abs() <= farthestZone && (off-zone).Abs() <= shutdown {
		r.move(func(t time.Time) time.Time { return t.Add(zone) })
		r.ZoneAssumed = false
	}
}

func (r *Run) move(to func(time.Time) time.Time) {
	for _, t := range []*time.Time{&r.Started, &r.Acquired, &r.Until, &r.LastLine, &r.FirstFailure, &r.LastFailure, &r.WaitingSince, &r.logEnd} {
		if !t.IsZero() {
			*t = to(*t)
		}
	}
}

// LastRuns returns the last run of each process among runs, in their order.
func LastRuns(runs []*Run) (last []*Run) {
	type process struct {
		writer    string
		pod       types.NamespacedName
		container string
	}
	index := map[process]int{}
	for _, r := range runs {
		key := process{pod: r.Pod, container: r.Container}
		if r.Pod.Name == "" {
			key.writer = r.Writer()
		}
		if i, seen := index[key]; !seen {
			index[key], last = len(last), append(last, r)
		} else if !r.Until.Before(last[i].Until) {
			last[i] = r
		}
	}
	return last
}

// Lines returns the elector's lines that show the Cause and the loss of a run, each
// with its source. A saved snapshot has no text, and so gives the cause alone.
func (r *Run) Lines() (lines []string) {
	add := func(at time.Time, text string) {
		source := r.Writer()
		if !at.IsZero() {
			source += ", " + at.Format(time.RFC3339)
		}
		lines = append(lines, source+": "+text)
	}
	if r.CauseText != "" {
		add(r.LastFailure, r.CauseText)
	} else if r.Cause != "" && r.Cause != Crash && (r.Failures > 0 || !r.Lost) {
		add(r.LastFailure, "a request for the lock failed ("+string(r.Cause)+")")
	}
	if r.Lost && r.Cause == Crash {
		add(r.Until, cmp.Or(r.LossText, "the program crashed"))
	} else if r.Lost {
		add(r.Until, cmp.Or(r.LossText, "the elector lost the lock"))
	}
	return slices.Compact(lines)
}
