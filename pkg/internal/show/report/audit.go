package report

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/audit"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
)

// Audit is an item of audit. Its metadata names the election. Where no lock exists, it has the
// workload's namespace, and the lock's name if a flag gives that.
type Audit struct {
	Header
	// Context is present if several were read.
	Context  string         `json:"context,omitempty"`
	Workload string         `json:"workload,omitempty"`
	State    election.State `json:"state,omitempty"`
	// NoElection is set for a workload that is known not to elect.
	NoElection      bool            `json:"noElection,omitempty"`
	ReadyStandbys   *int            `json:"readyStandbys,omitempty"`
	Spread          failover.Spread `json:"spread,omitempty"`
	DurationSeconds float64         `json:"durationSeconds,omitempty"`
	AfterDrain      Failover        `json:"afterDrain,omitzero"`
	AfterNodeLoss   Failover        `json:"afterNodeLoss,omitzero"`
	// Basis has the facts and assumptions behind the two estimates.
	Basis    []string  `json:"basis,omitempty"`
	Findings []Finding `json:"findings"`
}

// Failover is an expected time without a leader.
type Failover struct {
	Estimate failover.Kind `json:"estimate"`
	// Seconds is absent if Estimate is manual.
	Seconds *float64 `json:"seconds,omitempty"`
}

func newFailover(e failover.Estimate) Failover {
	if e.Kind == failover.Manual || e.Kind == "" {
		return Failover{Estimate: e.Kind}
	}
	seconds := e.Time.Seconds()
	return Failover{e.Kind, &seconds}
}

// NewAudits returns the list that audit prints.
func NewAudits(result audit.Result) List[Audit] {
	list := NewList(result.Answer, Each(result.Rows, func(r audit.Row) Audit { return newAudit(result.Context, r) }))
	list.NotChecked = NewUnchecked(result.Unchecked)
	return list
}

func newAudit(context string, r audit.Row) Audit {
	out := Audit{
		Header: newHeader("Audit", r.Key), Context: context, Workload: r.Workload.String(), NoElection: r.NoElection,
		DurationSeconds: r.Lease.Seconds(), AfterDrain: newFailover(r.Drain), AfterNodeLoss: newFailover(r.NodeLoss),
		Basis: r.Basis, Findings: Each(r.Findings, newFinding),
	}
	if r.Election != nil {
		out.State = r.Election.State
	}
	if r.Standbys != nil {
		out.ReadyStandbys, out.Spread = &r.Standbys.Ready, r.Standbys.Spread
	}
	return out
}
