package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

func contextOf(d diagnose.Result) string { return d.Context }

// Diagnoses writes each finding once, however many clusters have it, and one line for the
// clusters that have none. With wide, each cluster gets all that Diagnosis writes.
func Diagnoses(w io.Writer, palette Palette, diagnoses []diagnose.Result, wide bool) error {
	out := bufio.NewWriter(w)
	diagnoses = slices.SortedStableFunc(slices.Values(diagnoses), func(a, b diagnose.Result) int { return cmp.Compare(b.Worst(), a.Worst()) })
	if wide {
		for _, d := range diagnoses {
			fmt.Fprintln(out, palette.Paint(Strong, "CONTEXT "+d.Context))
			_ = Diagnosis(out, palette, d, true) // Flush reports any error.
			fmt.Fprintln(out)
		}
		return out.Flush()
	}

	sharedFindings(out, palette, diagnoses)
	for _, like := range groupBy(diagnoses, verdictOf) {
		end := "."
		if len(like[0].Findings) == 0 {
			end = ": " + strings.Join(report.Each(like, contextOf), ", ")
		}
		palette.Wrap(out, "", verdictOn(Count(len(like), "context"), like...)+end)
	}
	uncheckedByContext(out, palette, diagnoses)
	return out.Flush()
}

func uncheckedByContext(out io.Writer, palette Palette, diagnoses []diagnose.Result) {
	for _, like := range groupBy(diagnoses, uncheckedIn) {
		if text := uncheckedIn(like[0]); text != "" {
			palette.Wrap(out, "", fmt.Sprintf("In %s: %s", strings.Join(report.Each(like, contextOf), ", "), text))
		}
	}
}

func uncheckedIn(d diagnose.Result) string {
	var text strings.Builder
	Unchecked(&text, Palette{}, d.Unchecked, false)
	return strings.ReplaceAll(strings.TrimSpace(text.String()), "\n", " ")
}

// contextFinding is a finding in one of several clusters.
type contextFinding struct {
	context string
	*diagnose.Finding
}

func worstFirst(diagnoses []diagnose.Result) (all []contextFinding) {
	for _, d := range diagnoses {
		for i := range d.Findings {
			all = append(all, contextFinding{d.Context, &d.Findings[i]})
		}
	}
	slices.SortStableFunc(all, func(a, b contextFinding) int { return cmp.Compare(b.Severity, a.Severity) })
	return all
}

func sharedFindings(out *bufio.Writer, palette Palette, diagnoses []diagnose.Result) {
	// The count tells several findings of one kind in one cluster apart.
	count := map[string]int{}
	kindOf := func(f contextFinding) string {
		kind := fmt.Sprintln(f.Subject, f.Code, f.Severity, f.Cause)
		count[kind+f.context]++
		return fmt.Sprint(kind, count[kind+f.context])
	}
	var heading []string
	for _, like := range groupBy(worstFirst(diagnoses), kindOf) {
		contexts := report.Each(like, func(f contextFinding) string { return f.context })
		switch {
		case slices.Equal(contexts, heading):
		case len(contexts) == 1:
			palette.wrap(out, "", Strong, "CONTEXT "+contexts[0])
		default:
			palette.wrap(out, "", Strong, "CONTEXTS "+strings.Join(contexts, ", "))
			palette.wrap(out, "", Faint, "The details and commands are for "+contexts[0]+"; -o wide has those of each.")
		}
		heading = contexts
		writeFindings(out, palette, "", *like[0].Finding)
		fmt.Fprintln(out)
	}
}
