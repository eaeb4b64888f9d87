// Package failover estimates for how long nobody leads after a drain, and after the loss of
// a node. It does no I/O and reads no clock. docs/audit.md has the method.
package failover

import (
	"math"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Forecast says how an election will fail over.
type Forecast struct {
	// Key names the lock, as far as that is known.
	Key snapshot.Key
	// Election is nil if only the workload is known.
	Election *election.Election
	Workload snapshot.WorkloadRef
	// NoElection is set for a workload that is known not to elect.
	NoElection bool

	// Standbys is nil if they are not known.
	Standbys *Standbys
	// Lease is the lease duration; zero if it is not known, or the lock never expires.
	Lease           time.Duration
	Drain, NodeLoss Estimate
	// Basis has the facts and assumptions behind the estimates.
	Basis []string
}

// Standbys counts the replicas that are ready to take over.
type Standbys struct {
	Ready  int
	Spread Spread
}

// Spread says how far from the leader the farthest standby is. The values are part of the
// JSON output. It is empty without a standby, or if their nodes are not known.
type Spread string

// The values.
const (
	SameNode  Spread = "same-node"
	OtherNode Spread = "nodes" // in the same zone, or zones are not known
	OtherZone Spread = "zones"
)

// Elsewhere reports whether a standby may run on another node than the leader.
func (s *Standbys) Elsewhere() bool { return s == nil || s.Ready > 0 && s.Spread != SameNode }

// Estimate is a time without a leader. The zero value is for one that is not known.
type Estimate struct {
	Kind Kind
	Time time.Duration
}

// Kind says how to read an Estimate. The values are part of the JSON output.
type Kind string

// The kinds.
const (
	About  Kind = "about"
	AtMost Kind = "atMost" // less if the controller releases its lock
	Manual Kind = "manual" // until the node is back, or somebody acts; there is no Time
)

// Length orders estimates.
func (e Estimate) Length() time.Duration {
	if e.Kind == Manual {
		return math.MaxInt64
	}
	return e.Time
}

// String returns such as "17s", "<=17s", "manual" or "?".
func (e Estimate) String() string {
	switch e.Kind {
	case About:
		return election.Span(e.Time)
	case AtMost:
		return "<=" + election.Span(e.Time)
	case Manual:
		return string(Manual)
	}
	return "?"
}

// Unsteady reports whether f is of an election that is not known to have one leader now.
func (f *Forecast) Unsteady() bool { return f.Election != nil && !steady(f.Election) }

// Seen is what only a cluster shows, and no snapshot holds.
type Seen struct {
	Releasers []Releaser
	// OptedOut has the pods whose annotation keeps auto-release away.
	OptedOut map[snapshot.Key]bool
	// Periods has the measured time between two renewals.
	Periods map[snapshot.LockKey]time.Duration
}

// Forecasts returns one for each election of an answer or, if it has OnlyTemplates, for each
// workload of which it is known whether it elects.
func Forecasts(answer *election.Answer, seen Seen) (forecasts []*Forecast) {
	if OnlyTemplates(answer.Snapshot) {
		return ofTemplates(answer)
	}
	for _, e := range answer.Elections {
		if e.State != election.Heartbeat {
			forecasts = append(forecasts, ofElection(e, answer.PodIndex, seen))
		}
	}
	return forecasts
}
