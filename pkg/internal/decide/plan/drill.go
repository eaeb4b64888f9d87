package plan

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// IsDrill reports whether every election that Drill selects is yielded, one after another.
func (o Options) IsDrill() bool { return o.Drill != nil }

// drills leaves out an election that nobody leads, since there is nothing to step down.
func (o Options) drills(e *election.Election) bool {
	selected := slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return o.Drill.Matches(labels.Set(l.Object.GetLabels())) })
	return selected && e.State != election.Heartbeat && (len(e.Live()) > 0 || e.State == election.Unknown)
}

// CheckGap turns a success into a failure if nobody may have led for longer than MaxGap.
func (r *Result) CheckGap() {
	if limit := r.Plan.MaxGap; r.Err == nil && limit > 0 && r.NoLeader.AtMost > limit {
		r.Outcome = Failed
		r.Err = fmt.Errorf("%s: %s leads now, but nobody led for up to %s, and --max-gap is %s",
			r.Election.Key, r.Successor.Name(), election.FineSpan(r.NoLeader.AtMost), limit)
	}
}
