package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/audit"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// AuditTable says how to write an audit.
type AuditTable struct {
	// Wide keeps every column, names every context, and gives every finding in full.
	Wide, NoHeaders bool
}

// Write writes the table, the remedy of each problem, and what was not checked.
func (t AuditTable) Write(w io.Writer, palette Palette, results []audit.Result) error {
	out, rows := bufio.NewWriter(w), audit.Merge(results)
	diagnoses := report.Each(results, func(r audit.Result) diagnose.Result { return r.Result })
	if len(rows) > 0 {
		_ = t.table(out, palette, rows, len(results)) // Flush reports any error.
		if t.NoHeaders {
			return out.Flush()
		}
		auditLegend(out, palette, rows)
		t.remedies(out, palette, diagnoses)
		palette.Wrap(out, "", auditVerdict(results, diagnoses)+".")
	}
	if results[0].Context == "" && len(results) == 1 {
		Unchecked(out, palette, results[0].Unchecked, t.Wide)
	} else {
		uncheckedByContext(out, palette, diagnoses)
	}
	return out.Flush()
}

func (t AuditTable) table(w io.Writer, palette Palette, rows []audit.Shared, contexts int) error {
	var cells [][]Cell
	for _, r := range rows {
		where := strings.Join(r.Contexts, ",")
		if len(r.Contexts) > 1 && !t.Wide {
			where = fmt.Sprintf("%d of %d", len(r.Contexts), contexts)
		}
		cells = append(cells, append(Cells(where), auditRow(r.Row)...))
	}
	stream := &TableStream{
		Out: w, Palette: palette, NoHeaders: t.NoHeaders, Spare: []string{"WORKLOAD", "SPREAD", "LEASE"},
		Headers: []string{"CONTEXTS", "NAMESPACE", "NAME", "WORKLOAD", "STANDBYS", "SPREAD", "LEASE", "DRAIN", "NODE-LOSS", "PROBLEMS"},
	}
	if !slices.ContainsFunc(rows, func(r audit.Shared) bool { return r.Election != nil }) {
		stream.Omit, stream.Spare = []string{"NAME", "SPREAD"}, []string{"LEASE"}
	}
	if rows[0].Contexts[0] == "" {
		stream.Omit = append(stream.Omit, "CONTEXTS")
	}
	if t.Wide {
		stream.Palette.Width = 0
	}
	return stream.Write(cells)
}

func auditRow(r audit.Row) []Cell {
	const notKnown, notApplicable = "?", "-"
	standbys, spread, lease := notKnown, notKnown, notKnown
	if s := r.Standbys; s != nil && s.Ready == 0 {
		standbys, spread = "0", notApplicable
	} else if s != nil {
		standbys, spread = strconv.Itoa(s.Ready), cmp.Or(string(s.Spread), notKnown)
	}
	if r.Lease > 0 {
		lease = election.Span(r.Lease)
	} else if r.Election != nil && !r.Election.Primary().Expires() {
		lease = notApplicable
	}
	figures := Cells(standbys, spread, lease, r.Drain.String(), r.NodeLoss.String())
	if r.NoElection {
		figures = slices.Repeat(Cells(notApplicable), len(figures))
	}
	// A workload stands in for a missing name, since its own column may not fit.
	name := cmp.Or(r.Key.Name, "("+r.Workload.String()+")")
	names := []Cell{{Text: r.Key.Namespace}, {name, Strong}, {Text: cmp.Or(r.Workload.String(), notKnown)}}
	if r.Election == nil {
		names[2].Tone = Strong
	}
	return slices.Concat(names, figures, []Cell{problemsOf(r)})
}

func problemsOf(r audit.Row) Cell {
	var problems []string
	tone := Caution
	if e := r.Election; e != nil && e.HolderEnded() {
		problems = []string{"(holder ended)"}
	} else if r.Unsteady() {
		problems = []string{"(" + string(e.State) + ")"}
	}
	for _, f := range r.Findings {
		problems, tone = append(problems, string(f.Code)), toneOfSeverity(r.Worst())
	}
	switch {
	case len(problems) > 0:
		return Cell{strings.Join(slices.Compact(problems), ","), tone}
	case r.NoElection:
		return Cell{"(no election)", Faint}
	}
	return Cell{Text: none}
}

func auditLegend(w io.Writer, palette Palette, rows []audit.Shared) {
	has := func(kind failover.Kind) bool {
		return slices.ContainsFunc(rows, func(r audit.Shared) bool { return r.Drain.Kind == kind || r.NodeLoss.Kind == kind })
	}
	var legend []string
	if has(failover.About) || has(failover.AtMost) || has(failover.Manual) {
		legend = append(legend, "DRAIN and NODE-LOSS are the expected times without a leader.")
	}
	if has(failover.AtMost) {
		legend = append(legend, `"<=" is expected if the controller does not release its lock, which is not known. If it does, it is faster.`)
	}
	if has(failover.Manual) {
		legend = append(legend, `"manual" lasts until somebody acts.`)
	}
	if slices.ContainsFunc(rows, func(r audit.Shared) bool { return r.Election == nil && !r.NoElection && r.Lease == 0 }) {
		legend = append(legend, `LEASE is "?" where no flag gives it. For the times, run audit on a cluster that has the lock.`)
	}
	fmt.Fprintln(w)
	if len(legend) > 0 {
		palette.wrap(w, "", Faint, strings.Join(legend, " "))
		fmt.Fprintln(w)
	}
}

// remedies writes the first finding that has each remedy, and counts the others.
func (t AuditTable) remedies(out *bufio.Writer, palette Palette, diagnoses []diagnose.Result) {
	findings := worstFirst(diagnoses)
	groups := groupBy(findings, func(f contextFinding) string { return fmt.Sprintln(f.Code, f.Severity, f.Advice) })
	if t.Wide {
		groups = slices.Collect(slices.Chunk(findings, 1))
	}
	for _, like := range groups {
		if context := like[0].context; context != "" {
			palette.wrap(out, "", Strong, "CONTEXT "+context)
		}
		writeFindings(out, palette, "", *like[0].Finding)
		if len(like) > 1 {
			palette.wrap(out, "  ", Faint, fmt.Sprintf("The same remedy is for %d more; -o wide has the details of each.", len(like)-1))
		}
		fmt.Fprintln(out)
	}
}

func auditVerdict(results []audit.Result, diagnoses []diagnose.Result) string {
	rows, noun := slices.Concat(report.Each(results, func(r audit.Result) []audit.Row { return r.Rows })...), "workload"
	if slices.ContainsFunc(rows, func(r audit.Row) bool { return r.Election != nil }) {
		noun = "election"
	}
	if len(worstFirst(diagnoses)) == 0 && slices.ContainsFunc(rows, audit.Row.Unsteady) {
		return fmt.Sprintf("No findings in %s, but not all are known to have one leader", Count(len(rows), noun))
	}
	return verdictOn(Count(len(rows), noun), diagnoses...)
}
