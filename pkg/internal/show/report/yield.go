package report

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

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
	Warnings []string  `json:"warnings,omitempty"`
	// Error says why the outcome is Refused, Failed or Unconfirmed.
	Error          string  `json:"error,omitempty"`
	ElapsedSeconds float64 `json:"elapsedSeconds,omitempty"`
}

// NewYield reports on r.
func NewYield(r *plan.Result) Yield {
	out := Yield{Header: NewHeader("Yield", r.Election.Key), Outcome: r.Outcome, ElapsedSeconds: r.Took.Round(time.Millisecond).Seconds()}
	if p := r.Plan; p != nil {
		out.Method, out.Lock, out.Action = p.Method, p.Lock.Kind, p.Action()
		out.From, out.Warnings = ptr.To(NewHolder(p.Leader())), slices.Concat(p.Warnings, r.Warnings)
		if p.StandbysKnown {
			out.Standbys = NewHolders(p.Standbys)
		}
	}
	if r.Successor.Identity != "" {
		out.To = ptr.To(NewHolder(r.Successor))
	}
	if r.Err != nil {
		out.Error = r.Err.Error()
	}
	return out
}
