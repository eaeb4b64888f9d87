package render

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// Findings writes each finding as a paragraph, with indent before every line.
// Commands stand alone on their lines, to be copied whole.
func Findings(w io.Writer, palette Palette, indent string, findings []diagnose.Finding) error {
	out := bufio.NewWriter(w)
	for i, f := range findings {
		if i > 0 {
			fmt.Fprintln(out)
		}
		fmt.Fprintf(out, "%s%s %s %s\n", indent, palette.Paint(toneOfSeverity(f.Severity), strings.ToUpper(f.Severity.String())),
			palette.Paint(Strong, string(f.Code)), Text(f.Subject.String()))
		Line(out, "%s  %s", indent, f.Message)
		for _, evidence := range f.Evidence {
			Line(out, "%s    - %s", indent, evidence)
		}
		Line(out, "%s  %s", indent, f.Advice)
		for _, command := range f.Commands {
			fmt.Fprintf(out, "%s    %s\n", indent, palette.Paint(Strong, command))
		}
	}
	return out.Flush()
}

func toneOfSeverity(s diagnose.Severity) Tone {
	return [...]Tone{diagnose.Info: Faint, diagnose.Warning: Caution, diagnose.Error: Bad}[s]
}

// Unchecked writes a line for each question that was left open.
func Unchecked(w io.Writer, indent string, unchecked []diagnose.Unchecked) {
	const most = 20
	for i, u := range report.NewUnchecked(unchecked) {
		if i == most {
			Line(w, "%sand %d more; -o json has them all", indent, len(unchecked)-most)
			return
		}
		why := u.Reason
		switch {
		case u.Namespace != "" && u.Resource != "":
			why = fmt.Sprintf("%s in %s: %s", u.Resource, u.Namespace, u.Reason)
		case u.Resource != "":
			why = fmt.Sprintf("%s: %s", u.Resource, u.Reason)
		}
		Line(w, "%s%s (%s)", indent, why, u.Consequence)
	}
}

// Diagnosis writes the findings, their count, and what was not checked.
func Diagnosis(w io.Writer, palette Palette, result diagnose.Result, elections int) error {
	out, examined := bufio.NewWriter(w), Count(elections, "election")
	if err := Findings(out, palette, "", result.Findings); err != nil {
		return err
	}
	switch {
	case elections == 0:
		fmt.Fprintf(out, "\n%s.\n", tally(result.Findings))
	case len(result.Findings) > 0:
		fmt.Fprintf(out, "\n%s in %s.\n", tally(result.Findings), examined)
	case result.Undecided > 0:
		Line(out, "No findings, but whether anybody leads is not known for %d of %s.", result.Undecided, examined)
	case result.Ignored > 0:
		Line(out, "No findings in %s, except %d left out by --ignore.", examined, result.Ignored)
	case len(result.Unchecked) > 0:
		Line(out, "No problems found in %s, as far as could be checked.", examined)
	default:
		fmt.Fprintln(out, palette.Paint(Good, "No problems found in "+examined+"."))
	}
	if len(result.Unchecked) > 0 {
		fmt.Fprintln(out, palette.Paint(Caution, "Not checked:"))
		Unchecked(out, "  ", result.Unchecked)
	}
	return out.Flush()
}

func tally(findings []diagnose.Finding) string {
	counts := map[diagnose.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	return fmt.Sprintf("%s, %s and %d info", Count(counts[diagnose.Error], "error"), Count(counts[diagnose.Warning], "warning"), counts[diagnose.Info])
}

// Rules writes a row for each rule.
func Rules(w io.Writer, palette Palette, rules []diagnose.Rule, noHeaders bool) error {
	var rows [][]Cell
	if !noHeaders {
		rows = append(rows, Cells("CODE", "SEVERITY", "WHEN"))
	}
	for _, r := range rules {
		rows = append(rows, []Cell{{Text: string(r.Code)}, {r.Severity.String(), toneOfSeverity(r.Severity)}, {Text: r.Summary}})
	}
	return Table(w, palette, rows)
}
