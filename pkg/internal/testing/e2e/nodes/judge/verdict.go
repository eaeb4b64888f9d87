// Package judge takes the plugin's answers apart into statements, and judges each
// against what really happened. It reads only what users read: exit statuses,
// JSON, metrics and text.
//
// A command reads the cluster at some instant while it runs. So a statement is true
// if it was true at any instant of that span, however busy the machine was.
package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
)

// Verdict is what a statement is worth. The later in this list, the worse.
type Verdict int

// The verdicts.
const (
	True Verdict = iota
	// NotKnown is for an answer that says so, or that says nothing.
	NotKnown
	// Unknowable is for what was not so, where the API did not show that.
	Unknowable
	// Late is for what the exporter or a watch says that was so at most exporterLag before.
	Late
	False
)

func (v Verdict) String() string {
	return [...]string{"true", "not known", "unknowable", "late", "false"}[v]
}

// Statement is one thing that an answer says.
type Statement struct {
	Answer  Answer
	Claim   string
	Verdict Verdict
}

func (s Statement) String() string {
	return fmt.Sprintf("%s: %s: %s", s.Answer.command(), s.Claim, strings.ToUpper(s.Verdict.String()))
}

// Falsehoods lists the first few false statements. It is empty if there are none.
func Falsehoods(statements []Statement) string {
	const most = 8
	var lines []string
	for _, s := range statements {
		if s.Verdict == False {
			lines = append(lines, fmt.Sprintf("\n%s  %s", s.Answer.Span, s))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %d statements are false; see %s:%s", len(lines), len(statements), storyFile, strings.Join(lines[:min(most, len(lines))], ""))
}

// Tally counts verdicts by command. The zero value is ready.
type Tally struct {
	scenes int
	counts map[string][False + 1]int
}

// Add counts the statements of one scene.
func (t *Tally) Add(statements []Statement) {
	t.scenes++
	if t.counts == nil {
		t.counts = map[string][False + 1]int{}
	}
	for _, s := range statements {
		for _, row := range []string{s.Answer.command(), "~"} { // The sum sorts last.
			counts := t.counts[row]
			counts[s.Verdict]++
			t.counts[row] = counts
		}
	}
}

func (t *Tally) String() string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%d scenes\t", t.scenes)
	for verdict := range False + 1 {
		fmt.Fprint(table, verdict, "\t")
	}
	for _, row := range slices.Sorted(maps.Keys(t.counts)) {
		fmt.Fprint(table, "\n", strings.Replace(row, "~", "all", 1), "\t")
		for _, count := range t.counts[row] {
			fmt.Fprint(table, count, "\t")
		}
	}
	fmt.Fprintln(table)
	_ = table.Flush() // A Builder does not fail.
	return text.String()
}
