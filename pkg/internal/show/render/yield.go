package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
)

// Plans writes what yield is about to do, in the order in which it will.
func Plans(w io.Writer, palette Palette, cluster string, batches []plan.Batch) error {
	f := newFields(w, palette, len("Meanwhile: "))
	f.add("Cluster", Strong, cluster)
	for _, batch := range batches {
		for _, p := range batch {
			f.add("Election", Strong, p.Election.String())
			f.add("Leader", Plain, placed(p.Leader()))
			f.add("Standbys", Plain, planStandbys(p)...)
			f.add("Method", Plain, p.Action())
			f.add("Effect", Plain, p.Effect())
			f.add("Time", Plain, p.Time())
			f.add("Faster", Plain, p.Faster())
			if len(batch) > 1 {
				f.add("Together", Plain, fmt.Sprintf("with %s of the same leader, so that it restarts once", Count(len(batch)-1, "other lock")))
			}
			f.add("Meanwhile", Plain, p.Meanwhile())
			f.add("Warning", Caution, p.Warnings...)
			fmt.Fprintln(f.out)
		}
	}
	return f.out.Flush()
}

func planStandbys(p *plan.Plan) []string {
	lines := standbyList(p.Standbys, p.StandbysKnown)
	for i, h := range p.Standbys[:min(len(p.Standbys), len(lines))] {
		if p.Doubtful(h) && lines[i] == placed(h) {
			lines[i] += " - doubtful: it led before, and has not restarted since"
		}
	}
	return lines
}

// NoLeaderIn says that there is nothing to move. namespace is empty for all.
func NoLeaderIn(w io.Writer, area plan.Area, namespace string) {
	if namespace == "" {
		Line(w, "There is no leader to move from %s.", area)
	} else {
		Line(w, "No election of namespace %s has its leader in %s.", namespace, area)
	}
}

// Yielded writes a result, other than its error. dryRun is what kubectl appends to a
// dry run, such as "dry run".
func Yielded(w io.Writer, r *plan.Result, dryRun string) {
	if r.Plan == nil {
		return
	}
	name, took := r.Plan.Lock.Key(), election.FineSpan(r.Took)
	switch r.Outcome {
	case plan.Planned:
		Line(w, "%s would be yielded (%s)", name, dryRun)
	case plan.Moved:
		Line(w, "%s yielded in %s: %s leads now, instead of %s", name, took, placed(r.Successor), r.Plan.Leader().Name())
	case plan.Started:
		Line(w, "%s yielding: %s is stepping down; not waiting for a successor", name, r.Plan.Leader().Name())
	case plan.Vacated:
		if r.SideGone {
			Line(w, "%s was blocked for %s, until the pods that use it were gone; the block ends by itself", name, took)
		} else {
			Line(w, "%s was blocked for %s, and nobody has taken it since", name, election.Span(r.Plan.Hold))
		}
	case plan.Refused, plan.Failed, plan.Unconfirmed, plan.Skipped:
	}
	if v := r.NoLeader; v.Since != "" {
		Line(w, "No leader for at most %s, counted from the %s", election.FineSpan(v.AtMost), v.Since)
	}
	if old := r.OldLeader; old.Check != "" {
		Line(w, "Old leader: %s. Check with: %s", old.Message, old.Check)
	} else if old.State != "" {
		Line(w, "Old leader: %s", old.Message)
	}
}

// YieldSummary writes a row for each of several results.
func YieldSummary(w io.Writer, palette Palette, results []*plan.Result) error {
	rows := [][]Cell{Cells("NAMESPACE", "NAME", "FROM", "TO", "OUTCOME")}
	for _, r := range results {
		from, to, outcome := r.Election.Primary().Who.Name(), none, outcomeOf(r)
		if r.Plan != nil {
			from = r.Plan.Leader().Name()
		}
		if r.Successor.Identity != "" {
			to = placed(r.Successor)
		}
		if r.Plan != nil && r.Plan.Avoid.Has(r.Successor) {
			outcome = Cell{fmt.Sprintf("%s: the new leader is also in %s", r.Outcome, r.Plan.Avoid), Bad}
		}
		rows = append(rows, append(Cells(r.Election.Namespace, r.Election.Name, cmp.Or(from, none), to), outcome))
	}
	fmt.Fprintln(w)
	return Table(w, palette, rows)
}

// DrillSummary writes, for each election of a drill, what was expected and what was measured.
func DrillSummary(w io.Writer, palette Palette, results []*plan.Result) error {
	rows := [][]Cell{Cells("NAMESPACE", "NAME", "ESTIMATE", "MEASURED", "DID NOT TRY", "OUTCOME")}
	for _, r := range results {
		estimate, measured := "-", "-"
		if r.Plan != nil && r.Plan.Estimate().NoLeader > 0 {
			estimate = election.FineSpan(r.Plan.Estimate().NoLeader)
		}
		if r.NoLeader.Since != "" {
			measured = "<=" + election.FineSpan(r.NoLeader.AtMost)
		}
		idle := cmp.Or(strings.Join(r.Idle, ","), "-")
		rows = append(rows, append(Cells(r.Election.Namespace, r.Election.Name, estimate, measured, idle), outcomeOf(r)))
	}
	fmt.Fprintln(w)
	return Table(w, palette, rows)
}

func outcomeOf(r *plan.Result) Cell {
	switch {
	case r.Err != nil:
		return Cell{string(r.Outcome), Bad}
	case r.Outcome == plan.Skipped:
		return Cell{string(r.Outcome), Caution}
	}
	return Cell{string(r.Outcome), Good}
}
