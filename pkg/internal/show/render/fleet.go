package render

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
)

// ContextDiagnosis is the diagnosis of one of several clusters.
type ContextDiagnosis struct {
	Context string
	diagnose.Result
}

// groups collects the contexts that have something in common, in the order of their first.
type groups[K comparable] struct {
	keys     []K
	contexts map[K][]string
}

// add reports whether the key is new.
func (g *groups[K]) add(key K, context string) bool {
	if g.contexts == nil {
		g.contexts = map[K][]string{}
	}
	isNew := g.contexts[key] == nil
	if isNew {
		g.keys = append(g.keys, key)
	}
	g.contexts[key] = append(g.contexts[key], context)
	return isNew
}

// Diagnoses writes each finding once, however many clusters have it, and one line for the
// clusters that have none. With wide, each cluster gets all that Diagnosis writes.
func Diagnoses(w io.Writer, palette Palette, diagnoses []ContextDiagnosis, wide bool) error {
	out := bufio.NewWriter(w)
	diagnoses = slices.SortedStableFunc(slices.Values(diagnoses), func(a, b ContextDiagnosis) int { return cmp.Compare(b.Worst(), a.Worst()) })
	if wide {
		for _, d := range diagnoses {
			fmt.Fprintln(out, palette.Paint(Strong, "CONTEXT "+d.Context))
			_ = Diagnosis(out, palette, d.Result, true) // Flush reports any error.
			fmt.Fprintln(out)
		}
		return out.Flush()
	}

	sharedFindings(out, palette, diagnoses)
	var all []diagnose.Finding
	var verdicts, unchecked groups[string]
	for _, d := range diagnoses {
		all = append(all, d.Findings...)
		verdicts.add(verdictOn(d.Result), d.Context)
		var text strings.Builder
		if Unchecked(&text, Palette{}, d.Unchecked, false); text.Len() > 0 {
			unchecked.add(text.String(), d.Context)
		}
	}
	for _, verdict := range verdicts.keys {
		contexts := verdicts.contexts[verdict]
		if verdict == "" {
			Line(out, "%s in %s.", countBySeverity(all), Count(len(contexts), "context"))
		} else {
			palette.Wrap(out, "", fmt.Sprintf(verdict, Count(len(contexts), "context"))+": "+strings.Join(contexts, ", "))
		}
	}
	for _, text := range unchecked.keys {
		palette.Wrap(out, "", fmt.Sprintf("In %s: %s", strings.Join(unchecked.contexts[text], ", "), strings.ReplaceAll(strings.TrimSpace(text), "\n", " ")))
	}
	return out.Flush()
}

// verdictOn returns a format for a count of contexts, or "" if r has findings.
func verdictOn(r diagnose.Result) string {
	switch {
	case len(r.Findings) > 0:
		return ""
	case r.Undecided > 0:
		return "No findings in %s, but whether anybody leads is not known for some elections"
	case r.Ignored > 0:
		return "No findings in %s, except those left out by --ignore"
	case len(r.Unchecked) > 0:
		return "No problems found in %s, as far as could be checked"
	}
	return "No problems found in %s"
}

func sharedFindings(out *bufio.Writer, palette Palette, diagnoses []ContextDiagnosis) {
	type kind struct {
		diagnose.Subject
		diagnose.Code
		diagnose.Severity
		cause string
		// nth tells several such findings in one cluster apart.
		nth int
	}
	var kinds groups[kind]
	examples := map[kind]diagnose.Finding{}
	for _, d := range diagnoses {
		seen := map[kind]int{}
		for _, f := range d.Findings {
			k := kind{f.Subject, f.Code, f.Severity, string(f.Cause), 0}
			seen[k]++
			if k.nth = seen[k]; kinds.add(k, d.Context) {
				examples[k] = f
			}
		}
	}
	slices.SortStableFunc(kinds.keys, func(a, b kind) int { return cmp.Compare(b.Severity, a.Severity) })
	var heading []string
	for _, k := range kinds.keys {
		switch contexts := kinds.contexts[k]; {
		case slices.Equal(contexts, heading):
		case len(contexts) == 1:
			palette.wrap(out, "", Strong, "CONTEXT "+contexts[0])
		default:
			palette.wrap(out, "", Strong, "CONTEXTS "+strings.Join(contexts, ", "))
			palette.wrap(out, "", Faint, "The details and commands are for "+contexts[0]+"; -o wide has those of each.")
		}
		heading = kinds.contexts[k]
		writeFindings(out, palette, "", examples[k])
		fmt.Fprintln(out)
	}
}
