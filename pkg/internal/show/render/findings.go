package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/diagnose"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// writeFindings writes each finding as a paragraph, with indent before every line.
// Commands stand alone on their lines, to be copied whole.
func writeFindings(out *bufio.Writer, palette Palette, indent string, findings ...diagnose.Finding) {
	for i, f := range findings {
		if i > 0 {
			fmt.Fprintln(out)
		}
		subject := f.Subject.String()
		if f.Cause != "" {
			subject += " (cause: " + string(f.Cause) + ")"
		}
		severity := palette.Paint(toneOfSeverity(f.Severity), strings.ToUpper(f.Severity.String()))
		palette.Wrap(out, indent+severity+" "+palette.Paint(Strong, string(f.Code))+" ", subject)
		palette.Wrap(out, indent+"  ", f.Message)
		for _, evidence := range f.Evidence {
			palette.Wrap(out, indent+"    - ", evidence)
		}
		palette.Wrap(out, indent+"  ", f.Advice)
		for _, command := range f.Commands {
			palette.wrap(out, indent+"    ", Strong, command)
		}
	}
}

func toneOfSeverity(s diagnose.Severity) Tone {
	return [...]Tone{diagnose.Info: Faint, diagnose.Warning: Caution, diagnose.Error: Bad}[s]
}

// Unchecked says what could not be checked. What was not read takes one line, unless
// wide is set. A question about a single election or webhook has its own line.
func Unchecked(w io.Writer, palette Palette, unchecked []diagnose.Unchecked, wide bool) {
	const most = 10
	var reasons, lines []string
	unread := map[string][]string{}
	for i, u := range report.NewUnchecked(unchecked) {
		switch name := plainName(u.Resource); {
		case u.Resource == "":
			lines = append(lines, fmt.Sprintf("%s (%s)", u.Reason, u.Consequence))
		case wide:
			where := strings.TrimSuffix(string(u.Resource)+" in "+u.Namespace, " in ")
			lines = append(lines, fmt.Sprintf("%s: %s (%s)", where, u.Reason, u.Consequence))
		default:
			reason := unchecked[i].Reason.String() // Without the count of namespaces.
			if unread[reason] == nil {
				reasons = append(reasons, reason)
			}
			if !slices.Contains(unread[reason], name) {
				unread[reason] = append(unread[reason], name)
			}
		}
	}
	for i, line := range lines {
		if i == most && !wide {
			Line(w, "Not checked: %d more, which -o wide shows.", len(lines)-most)
			break
		}
		palette.Wrap(w, "Not checked: ", line)
	}
	for i, reason := range reasons {
		reasons[i] = fmt.Sprintf("%s%s, so not checked: %s.", strings.ToUpper(reason[:min(1, len(reason))]), reason[min(1, len(reason)):], strings.Join(unread[reason], ", "))
	}
	if len(reasons) > 0 {
		palette.Wrap(w, "", strings.Join(reasons, " ")+" (In full with -o wide.)")
	}
}

func plainName(r snapshot.Resource) string {
	switch r {
	case snapshot.Roles, snapshot.RoleBindings, snapshot.ClusterRoles, snapshot.ClusterRoleBindings:
		return "RBAC"
	case snapshot.ValidatingWebhooks, snapshot.MutatingWebhooks:
		return "webhooks"
	case snapshot.PodLogs:
		return "logs"
	}
	return strings.TrimSuffix(r.GroupVersionKind().Kind, "s") + "s"
}

// Diagnosis writes the findings, their count, and what was not checked.
func Diagnosis(w io.Writer, palette Palette, result diagnose.Result, wide bool) error {
	out, tone := bufio.NewWriter(w), Plain
	if len(result.Findings) > 0 {
		writeFindings(out, palette, "", result.Findings...)
		fmt.Fprintln(out)
	} else if verdictOf(result) == allWell {
		tone = Good
	}
	summary := verdictOn(Count(result.Elections, "election"), result)
	if len(result.Findings) > 0 && result.Elections == 0 { // They are from logs, or about the cluster.
		summary = countBySeverity(result.Findings)
	}
	palette.wrap(out, "", tone, summary+".")
	Unchecked(out, palette, result.Unchecked, wide)
	return out.Flush()
}

// verdict is the most important thing that a diagnosis has to say.
type verdict int

const (
	hasFindings verdict = iota
	hasUndecided
	hasIgnored
	hasUnchecked
	allWell
)

func verdictOf(d diagnose.Result) verdict {
	switch {
	case len(d.Findings) > 0:
		return hasFindings
	case d.Undecided > 0:
		return hasUndecided
	case d.Ignored > 0:
		return hasIgnored
	case len(d.Unchecked) > 0:
		return hasUnchecked
	}
	return allWell
}

// verdictOn sums diagnoses up. checked is such as "3 elections".
func verdictOn(checked string, diagnoses ...diagnose.Result) string {
	var all diagnose.Result
	for _, d := range diagnoses {
		all.Findings, all.Unchecked = append(all.Findings, d.Findings...), append(all.Unchecked, d.Unchecked...)
		all.Undecided, all.Ignored = all.Undecided+d.Undecided, all.Ignored+d.Ignored
	}
	switch verdictOf(all) {
	case hasFindings:
		return countBySeverity(all.Findings) + " in " + checked
	case hasUndecided:
		return fmt.Sprintf("No findings in %s, but whether anybody leads is not known for %s", checked, Count(all.Undecided, "election"))
	case hasIgnored:
		return fmt.Sprintf("No findings in %s, except %d left out by --ignore", checked, all.Ignored)
	case hasUnchecked:
		return "No problems found in " + checked + ", as far as could be checked"
	default:
		return "No problems found in " + checked
	}
}

// countBySeverity returns such as "2 errors and 1 info".
func countBySeverity(findings []diagnose.Finding) string {
	counts := map[diagnose.Severity]int{}
	for _, f := range findings {
		counts[f.Severity]++
	}
	parts := slices.DeleteFunc(
		[]string{Count(counts[diagnose.Error], "error"), Count(counts[diagnose.Warning], "warning"), fmt.Sprint(counts[diagnose.Info], " info")},
		func(part string) bool { return strings.HasPrefix(part, "0 ") })
	return election.Series(parts, "and")
}

// Rules writes a row for each rule.
func Rules(w io.Writer, palette Palette, rules []diagnose.Rule, noHeaders bool) error {
	var rows [][]Cell
	for _, r := range rules {
		rows = append(rows, []Cell{{Text: string(r.Code)}, {r.Severity.String(), toneOfSeverity(r.Severity)}, {Text: r.Summary}})
	}
	return (&TableStream{Out: w, Palette: palette, Headers: []string{"CODE", "SEVERITY", "WHEN"}, NoHeaders: noHeaders}).Write(rows)
}
