// Package electorlog finds in a log what a client-go elector did: when it led, when
// it lost its lock, and why. It does no I/O and reads no clock.
//
// A log may hold secrets, so only the elector's own messages and errors are kept.
package electorlog

import (
	"cmp"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/types"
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

	// Attempted is set if the log has the start of the run, so that a process
	// that is not known to have led did not.
	Attempted, Led, Lost bool
	Started, Acquired    time.Time
	// Until is the time of the loss or, without one, the last time at which the
	// process is known to have been as Led says.
	Until time.Time

	// Failures counts the last requests that failed one after the other, from
	// FirstFailure to LastFailure.
	Failures                  int
	FirstFailure, LastFailure time.Time
	// Cause is that of those failures, and CauseText the elector's line that shows
	// it. If Lost is set, the failures came just before the loss.
	Cause     Cause
	CauseText string
	// LossText is the line that tells of the loss.
	LossText string
	// NeverSucceeded stands for OnlyFailed in a run that was saved without its counts.
	NeverSucceeded bool

	strength strength
	// written is the first of the failures, if it shows that another had written or deleted
	// the lock. otherSince is the time of the first after it with another cause.
	written struct {
		cause Cause
		text  string
	}
	otherSince time.Time
	// ended is set once later lines of the process say nothing of this run.
	ended bool
}

// maxRetryGap is the longest time between two tries of an elector. OpenShift's
// retry period of 26 s is, with jitter, up to 57 s.
const maxRetryGap = time.Minute

// Failing reports whether the elector's requests still failed when the log ended, and
// for a cause that keeps it from leading. Candidates conflict in every election.
func (r *Run) Failing() bool {
	return !r.Lost && r.Cause != "" && r.Cause != Conflict && r.Until.Sub(r.LastFailure) <= maxRetryGap
}

// OnlyFailed reports whether the log shows nothing but failed attempts to take the
// lock. A cause that may pass has to show itself several times: from the start, or
// else for longer than a leader goes on without renewing.
func (r *Run) OnlyFailed() bool {
	const several, longestDeadline = 3, 2 * time.Minute
	switch {
	case r.Led || !r.Failing():
		return false
	case r.Cause.Lasting(), r.NeverSucceeded:
		return true
	case r.Attempted && r.FirstFailure.Sub(r.Started) <= maxRetryGap:
		return r.Failures >= several
	}
	return r.Failures >= several && r.LastFailure.Sub(r.FirstFailure) > longestDeadline
}

// Writer names the log and the process in it.
func (r *Run) Writer() string { return strings.TrimSuffix(r.Source+", "+r.Process, ", ") }

// SetYear gives each time without a year, as klog's are, the latest year that
// does not put it more than a day after near.
func (r *Run) SetYear(near time.Time) {
	for _, t := range r.times() {
		if t.IsZero() || t.Year() > 1970 {
			continue
		}
		years := near.Year() + 1 - t.Year()
		for t.AddDate(years, 0, 0).Sub(near) > 24*time.Hour {
			years--
		}
		*t = t.AddDate(years, 0, 0)
	}
}

// EndAt dates the run of a container that ended at a known time. klog writes local
// time and no zone, so a difference of whole quarter hours is taken for the zone.
func (r *Run) EndAt(finished time.Time) {
	const zoneStep, farthestZone, shutdown = 15 * time.Minute, 14 * time.Hour, 2 * time.Minute
	if finished.IsZero() {
		return
	}
	yearless := r.Until.Year() < 1970
	r.SetYear(finished)
	r.Until = cmp.Or(r.Until, finished)
	off := finished.Sub(r.Until)
	if zone := off.Round(zoneStep); yearless && zone.Abs() <= farthestZone && (off-zone).Abs() <= shutdown {
		for _, t := range r.times() {
			if !t.IsZero() {
				*t = t.Add(zone)
			}
		}
	}
}

func (r *Run) times() []*time.Time {
	return []*time.Time{&r.Started, &r.Acquired, &r.Until, &r.FirstFailure, &r.LastFailure}
}

func (r *Run) apply(l line, at time.Time) {
	switch l.kind {
	case attempting:
		r.Attempted, r.Started = true, at
	case acquired:
		r.Led, r.Acquired = true, at
		r.forgetFailures()
	case requestFailed:
		r.fail(l, at)
	case renewalFailed, lost:
		// client-go also tells a standby that stops that it has lost.
		if r.Lost || l.kind == lost && (r.ended || r.Attempted && !r.Led) {
			r.ended = true
			return
		}
		if at.Sub(r.LastFailure) > maxRetryGap {
			r.forgetFailures()
		}
		// The deadline cuts the last request short, whatever kept the elector from renewing.
		if r.written.cause != "" && !at.IsZero() && at.Sub(r.otherSince) < time.Second && (r.Cause == Timeout || r.Cause == ClientThrottled) {
			r.Cause, r.CauseText = r.written.cause, r.written.text
		}
		r.Led, r.Lost, r.LossText, r.Until, r.ended = true, true, l.text, at, true
	case stopped:
		r.reach(at)
		r.ended = r.ended || r.Led || !r.Attempted
	}
	r.reach(at)
}

// reach notes that the process was still running at a time.
func (r *Run) reach(at time.Time) {
	if !r.ended && at.After(r.Until) {
		r.Until = at
	}
}

func (r *Run) fail(l line, at time.Time) {
	cause, strength := classify(l.err)
	if at.Sub(r.LastFailure) > maxRetryGap {
		r.forgetFailures()
	}
	if r.Failures++; r.Failures == 1 {
		r.FirstFailure = at
	}
	r.LastFailure = at
	switch written := cause == Conflict || cause == LockDeleted; {
	case written && r.Failures == 1:
		r.written.cause, r.written.text = cause, l.text
	case !written && r.otherSince.IsZero():
		r.otherSince = at
	}
	if strength >= r.strength {
		r.Cause, r.CauseText, r.strength = cause, l.text, strength
	}
}

func (r *Run) forgetFailures() {
	r.Failures, r.FirstFailure, r.LastFailure = 0, time.Time{}, time.Time{}
	r.Cause, r.CauseText, r.strength = "", "", noCause
	r.written.cause, r.otherSince = "", time.Time{}
}
