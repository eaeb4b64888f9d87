package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// DrillSummary writes, for each election of a drill, what was expected and what was measured.
func DrillSummary(w io.Writer, palette Palette, results []*plan.Result) error {
	rows := [][]Cell{Cells("NAMESPACE", "NAME", "ESTIMATE", "MEASURED", "DID NOT TRY", "OUTCOME")}
	for _, r := range results {
		estimate, measured, outcome := "-", "-", Cell{string(r.Outcome), Good}
		if r.Plan != nil && r.Plan.Estimate().NoLeader > 0 {
			estimate = election.FineSpan(r.Plan.Estimate().NoLeader)
		}
		if r.NoLeader.Since != "" {
			measured = "<=" + election.FineSpan(r.NoLeader.AtMost)
		}
		if r.Err != nil {
			outcome.Tone = Bad
		} else if r.Outcome == plan.Skipped {
			outcome.Tone = Caution
		}
		idle := cmp.Or(strings.Join(r.IdleNames(), ","), "-")
		rows = append(rows, append(Cells(r.Election.Namespace, r.Election.Name, estimate, measured, idle), outcome))
	}
	fmt.Fprintln(w)
	return Table(w, palette, rows)
}
