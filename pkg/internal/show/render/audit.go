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
)

// AuditTable says how to write an audit.
type AuditTable struct {
	// Wide keeps every column, names every context, and gives every finding in full.
	Wide, NoHeaders bool
}

// Write writes the table, the remedy of each problem, and what was not checked.
func (t AuditTable) Write(w io.Writer, palette Palette, results []audit.Result) error {
	out, rows := bufio.NewWriter(w), audit.Merge(results)
	if len(rows) > 0 {
		_ = t.table(out, palette, rows, len(results)) // Flush reports any error.
		if t.NoHeaders {
			return out.Flush()
		}
		auditLegend(out, palette, rows)
		t.remedies(out, palette, results)
		auditCount(out, results)
	}
	if results[0].Context == "" && len(results) == 1 {
		Unchecked(out, palette, results[0].Unchecked, t.Wide)
		return out.Flush()
	}
	diagnoses := make([]ContextDiagnosis, len(results))
	for i, r := range results {
		diagnoses[i] = ContextDiagnosis{r.Context, r.Result}
	}
	uncheckedByContext(out, palette, diagnoses)
	return out.Flush()
}

func (t AuditTable) table(w io.Writer, palette Palette, rows []audit.Shared, contexts int) error {
	headers := Cells("CONTEXTS", "NAMESPACE", "NAME", "WORKLOAD", "STANDBYS", "SPREAD", "LEASE", "DRAIN", "NODE-LOSS", "PROBLEMS")
	cells := [][]Cell{headers}
	for _, r := range rows {
		where := strings.Join(r.Contexts, ",")
		if len(r.Contexts) > 1 && !t.Wide {
			where = fmt.Sprintf("%d of %d", len(r.Contexts), contexts)
		}
		cells = append(cells, append(Cells(where), auditRow(r.Row)...))
	}
	drop := func(header string) {
		column := slices.Index(cells[0], Cell{Text: header})
		for i := range cells {
			cells[i] = slices.Delete(cells[i], column, column+1)
		}
	}
	spare := []string{"WORKLOAD", "SPREAD", "LEASE"}
	if rows[0].Contexts[0] == "" {
		drop("CONTEXTS")
	}
	if !slices.ContainsFunc(rows, func(r audit.Shared) bool { return r.Election != nil }) {
		drop("NAME")
		drop("SPREAD")
		spare = []string{"LEASE"}
	}
	if t.Wide {
		palette.Width = 0
	}
	stream := &TableStream{Out: w, Palette: palette}
	for _, header := range spare {
		stream.Spare = append(stream.Spare, slices.Index(cells[0], Cell{Text: header}))
	}
	if t.NoHeaders {
		cells = cells[1:]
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
	legend := "DRAIN and NODE-LOSS are the expected times without a leader."
	if has(failover.AtMost) {
		legend += ` "<=" is an upper bound, unless the retry period is longer than assumed. A controller that releases its lock is faster.`
	}
	if has(failover.Manual) {
		legend += ` "manual" lasts until somebody acts.`
	}
	fmt.Fprintln(w)
	if has(failover.About) || has(failover.AtMost) || has(failover.Manual) {
		palette.wrap(w, "", Faint, legend)
		fmt.Fprintln(w)
	}
}

// remedies writes the first finding that has each remedy, and counts the others.
func (t AuditTable) remedies(out *bufio.Writer, palette Palette, results []audit.Result) {
	type remedy struct {
		code     diagnose.Code
		severity diagnose.Severity
		advice   string
		// nth keeps the findings apart if all are wanted.
		nth int
	}
	type found struct {
		remedy  remedy
		context string
		finding *diagnose.Finding
	}
	var all []found
	for _, r := range results {
		for i, f := range r.Findings {
			one := found{remedy{f.Code, f.Severity, f.Advice, 0}, r.Context, &r.Findings[i]}
			if t.Wide {
				one.remedy.nth = len(all)
			}
			all = append(all, one)
		}
	}
	slices.SortStableFunc(all, func(a, b found) int { return cmp.Compare(b.remedy.severity, a.remedy.severity) })
	for _, like := range groupBy(all, func(f found) remedy { return f.remedy }) {
		if context := like[0].context; context != "" {
			palette.wrap(out, "", Strong, "CONTEXT "+context)
		}
		writeFindings(out, palette, "", *like[0].finding)
		if len(like) > 1 {
			palette.wrap(out, "  ", Faint, fmt.Sprintf("The same remedy is for %d more; -o wide has the details of each.", len(like)-1))
		}
		fmt.Fprintln(out)
	}
}

func auditCount(w io.Writer, results []audit.Result) {
	var findings []diagnose.Finding
	rows, ignored, noun, limit, unsteady := 0, 0, "workload", "", false
	for _, r := range results {
		findings, rows, ignored = append(findings, r.Findings...), rows+len(r.Rows), ignored+r.Ignored
		if slices.ContainsFunc(r.Rows, func(row audit.Row) bool { return row.Election != nil }) {
			noun = "election"
		}
		unsteady = unsteady || slices.ContainsFunc(r.Rows, audit.Row.Unsteady)
		if len(r.Unchecked) > 0 {
			limit = ", as far as could be checked"
		}
	}
	switch checked := Count(rows, noun); {
	case len(findings) > 0:
		Line(w, "%s in %s.", countBySeverity(findings), checked)
	case unsteady:
		Line(w, "No findings in %s, but not all are known to have one leader.", checked)
	case ignored > 0:
		Line(w, "No findings in %s, except %d left out by --ignore.", checked, ignored)
	default:
		Line(w, "No problems found in %s%s.", checked, limit)
	}
}
