package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// Outcome is how a yield ended. The names are part of the JSON output.
type Outcome string

// The outcomes.
const (
	Planned     Outcome = "Planned"     // a dry run
	Moved       Outcome = "Moved"       // another pod leads, and has shown it
	Started     Outcome = "Started"     // with NoWait: the leader is sure to stop
	Vacated     Outcome = "Vacated"     // a side was held vacant, and has stayed so
	Refused     Outcome = "Refused"     // nothing was written
	Failed      Outcome = "Failed"      // nothing was written, or the wrong pod leads
	Unconfirmed Outcome = "Unconfirmed" // something was written, to unknown effect
	Skipped     Outcome = "Skipped"     // an earlier one went wrong
)

// Result is what came of one election.
type Result struct {
	Election *election.Election
	// Plan is nil if none could be made.
	Plan    *Plan
	Outcome Outcome
	Course
	// Successor is zero if none was seen.
	Successor election.Holder
	// OldLeader is zero unless the leader was fenced, or evicted from a lock that expires.
	OldLeader OldLeader
	// NoLeader is zero if no successor was seen.
	NoLeader Vacancy
	// Idle names the standbys that left the lock free when it was theirs to take. One that lost
	// the race for it is not known to have tried either.
	Idle []string
	// Err is set for Refused, Failed and Unconfirmed.
	Err      error
	Warnings []string
	Took     time.Duration
}

// Vacancy is the measured time without a leader. Nothing shows when a process stops its
// work, so it counts from the earliest moment at which the old leader is likely to have.
type Vacancy struct {
	AtMost time.Duration
	Since  Moment
}

// Moment is what a Vacancy counts from. The names are part of the JSON output.
type Moment string

// The moments.
const (
	SinceExit     Moment = "exit" // of the old leader's container
	SinceBlock    Moment = "block"
	SinceEviction Moment = "eviction"
	SinceRequest  Moment = "request" // to step down
)

// Course is what happened on the way to a Result.
type Course struct {
	// Fenced is set if the lock was to be blocked: by the plan, or since nobody answered a request.
	Fenced bool
	// EndedEarly is set if the fence was ended on proof that the leader had exited.
	EndedEarly bool
	// Released is set if the lock was released for an evicted or dead leader.
	Released bool
	// SideGone is set if a hold ended because the pods of the held side were gone.
	SideGone bool
	// Longest, if set, replaces that of the plan's Estimate, which was too short.
	Longest time.Duration
}

// Method returns the method that was used. There must be a Plan.
func (r *Result) Method() Method {
	if r.Fenced {
		return Fence
	}
	return r.Plan.Method
}

// CheckArea turns a success into a failure if the successor is in the avoided area.
func (r *Result) CheckArea() {
	if r.Err == nil && r.Plan.Avoid.Has(r.Successor) {
		r.Outcome, r.Err = Failed, fmt.Errorf("%s: the successor, %s, is in %s again", r.Election.Key, r.Successor.Name(), r.Plan.Avoid)
	}
}

// Overall returns Unconfirmed if any result is, or else Failed if any has an error, or
// else Moved.
func Overall(results []*Result) Outcome {
	switch {
	case slices.ContainsFunc(results, func(r *Result) bool { return r.Outcome == Unconfirmed }):
		return Unconfirmed
	case slices.ContainsFunc(results, func(r *Result) bool { return r.Err != nil }):
		return Failed
	}
	return Moved
}
