package report

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Yield is an item of yield -o json.
type Yield struct {
	Header
	Outcome plan.Outcome `json:"outcome"`
	Method  plan.Method  `json:"method,omitempty"`
	// Lock is the kind of the lock that was acted on.
	Lock     lock.Kind `json:"lock,omitempty"`
	Action   string    `json:"action,omitempty"`
	From     *Holder   `json:"from,omitempty"`
	To       *Holder   `json:"to,omitempty"`
	Standbys []Holder  `json:"standbys,omitzero"`
	// DoubtfulStandbys has the pods among Standbys that led before, and have not restarted.
	DoubtfulStandbys []string `json:"doubtfulStandbys,omitempty"`
	// IdleStandbys has the pods among Standbys that left the lock free when it was theirs to take.
	IdleStandbys []string `json:"idleStandbys,omitempty"`
	// SteeredTo has the pods among Standbys that the steering policy lets take the lock.
	SteeredTo []string `json:"steeredTo,omitempty"`
	// EndedEarly is set if --fast ended the block.
	EndedEarly bool `json:"endedEarly,omitempty"`
	// Released is set if the lock was released for an evicted or dead leader.
	Released  bool           `json:"released,omitempty"`
	NoLeader  NoLeader       `json:"noLeader,omitzero"`
	Estimate  Estimate       `json:"estimate,omitzero"`
	OldLeader plan.OldLeader `json:"oldLeader,omitzero"`
	Warnings  []string       `json:"warnings,omitempty"`
	// Error says why the outcome is Refused, Failed or Unconfirmed.
	Error          string  `json:"error,omitempty"`
	ElapsedSeconds float64 `json:"elapsedSeconds,omitempty"`
}

// NoLeader is the time without a leader that was measured.
type NoLeader struct {
	AtMostSeconds float64     `json:"atMostSeconds"`
	Since         plan.Moment `json:"since"`
}

// Estimate is how long the plan expected things to take. LeaderlessSeconds counts from
// the last renewal, as that of a Change does.
type Estimate struct {
	NoWorkSeconds     float64 `json:"noWorkSeconds,omitempty"`
	LeaderlessSeconds float64 `json:"leaderlessSeconds,omitempty"`
	CommandSeconds    float64 `json:"commandSeconds,omitempty"`
	// LongestNoWorkSeconds is the most that NoWorkSeconds can be if none of SteeredTo takes the lock.
	LongestNoWorkSeconds float64 `json:"deadTargetSeconds,omitempty"`
}

// YieldList is what yield -o json prints.
type YieldList struct {
	List[Yield]
	Context string `json:"context,omitempty"`
	Server  string `json:"server"`
	// OtherNamespaces has the elections that are led from the given nodes or zones too,
	// and were left out for lack of -A.
	OtherNamespaces []Metadata `json:"otherNamespaces,omitempty"`
}

// NewYieldList reports on a whole command, but for its Context and Server.
func NewYieldList(answer *election.Answer, results []*plan.Result, left plan.LeftOut) YieldList {
	list := YieldList{List: NewList(answer, Each(results, newYield))}
	for _, key := range left.Elsewhere {
		list.OtherNamespaces = append(list.OtherNamespaces, Metadata{Namespace: key.Namespace, Name: key.Name})
	}
	return list
}

func newYield(r *plan.Result) Yield {
	out := Yield{Header: newHeader("Yield", r.Election.Key), Outcome: r.Outcome, ElapsedSeconds: r.Took.Round(time.Millisecond).Seconds()}
	if p := r.Plan; p != nil {
		out.Method, out.Lock, out.Action = r.Method(), p.Lock.Kind, p.Action()
		out.From, out.Warnings = ptr.To(newHolder(p.Leader())), slices.Concat(p.Warnings, r.Warnings)
		if p.StandbysKnown {
			out.Standbys = Each(p.Standbys, newHolder)
		}
		for _, h := range p.Standbys {
			if p.Doubtful(h) {
				out.DoubtfulStandbys = append(out.DoubtfulStandbys, h.Name())
			}
		}
		seconds := func(d time.Duration) float64 { return d.Round(time.Second).Seconds() }
		e := p.Estimate()
		out.Estimate = Estimate{seconds(e.NoLeader), seconds(e.SinceRenewal), seconds(e.Command), seconds(max(e.Longest, r.Longest))}
		out.SteeredTo, out.EndedEarly, out.Released = p.SteeredTo(), r.EndedEarly, r.Released
	}
	out.IdleStandbys, out.OldLeader = r.Idle, r.OldLeader
	out.NoLeader = NoLeader{r.NoLeader.AtMost.Round(time.Millisecond).Seconds(), r.NoLeader.Since}
	if r.Successor.Identity != "" {
		out.To = ptr.To(newHolder(r.Successor))
	}
	if r.Err != nil {
		out.Error = r.Err.Error()
	}
	return out
}
