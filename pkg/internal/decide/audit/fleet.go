package audit

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Shared is a controller that is the same in some clusters. Its Row is that of the slowest.
type Shared struct {
	Row
	Contexts []string
}

// likeness leaves out the times of the estimates, which differ by how fast pods have started.
type likeness struct {
	key             snapshot.Key
	workload        snapshot.WorkloadRef
	state           election.State
	standbys        failover.Standbys
	standbysKnown   bool
	drain, nodeLoss failover.Kind
	lease, problems string
}

func likenessOf(r Row) likeness {
	l := likeness{key: r.Key, workload: r.Workload, drain: r.Drain.Kind, nodeLoss: r.NodeLoss.Kind, lease: r.Lease.String()}
	if r.Election != nil {
		l.state = r.Election.State
	}
	if r.Standbys != nil {
		l.standbys, l.standbysKnown = *r.Standbys, true
	}
	for _, f := range r.Findings {
		l.problems += fmt.Sprintln(f.Severity, f.Code)
	}
	return l
}

// Merge returns the rows of all results, the worst first.
func Merge(results []Result) (merged []Shared) {
	index := map[likeness]int{}
	for _, result := range results {
		for _, r := range result.Rows {
			like := likenessOf(r)
			i, known := index[like]
			if !known {
				i, index[like], merged = len(merged), len(merged), append(merged, Shared{Row: r})
			}
			if r.compare(merged[i].Row) < 0 {
				merged[i].Row = r
			}
			merged[i].Contexts = append(merged[i].Contexts, result.Context)
		}
	}
	slices.SortStableFunc(merged, func(a, b Shared) int { return a.compare(b.Row) })
	return merged
}
