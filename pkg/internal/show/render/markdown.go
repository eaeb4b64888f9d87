package render

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// Markdown writes a summary of a timeline and the table of what happened, for an incident report.
func Markdown(w io.Writer, t *history.Timeline) error {
	out, rows, legends := bufio.NewWriter(w), t.Rows(), legendsOf(t)
	fmt.Fprintf(out, "## Leader elections\n\n%s. Times are UTC.\n\n", period(t))
	for _, line := range headlines(rows) {
		fmt.Fprintf(out, "- %s\n", line)
	}

	markdownHead(out, "Election", "Leaders", "Handovers", "Longest gap", "Time with one leader")
	for _, l := range legends {
		names := report.Each(l.leaders, func(leader leader) string { return code(leader.name) })
		markdownRow(out, code(l.name), strings.Join(names, ", "), strconv.Itoa(l.handovers), plain(l.longestGap), plain(l.share))
	}
	if len(rows) > 0 {
		fmt.Fprintln(out, "\n### What happened")
		markdownHead(out, rowHeaders()...)
	}
	for _, r := range rows {
		cells := rowTexts(t, r, func(t *history.Term) string { return code(t.Name()) })
		if r.Story != nil {
			cells[1] = code(cells[1])
		}
		if r.Stall != nil {
			cells[2] = plain(cells[2])
		}
		markdownRow(out, cells[0], cells[1], cells[2], plain(cells[3]), plain(cells[4]), plain(cells[5]))
	}
	for _, note := range caveats(t, legends) {
		fmt.Fprintf(out, "\n%s\n", plain(note))
	}
	return out.Flush()
}

// headlines counts each kind of trouble, and names its longest case.
func headlines(rows []history.Row) (lines []string) {
	for _, kind := range []struct {
		history.RowKind
		name string
	}{{history.RowTwo, "Two leaders"}, {history.RowStall, "Several leaders lost their locks together"}, {history.RowGap, "No leader"}} {
		own := slices.DeleteFunc(slices.Clone(rows), func(r history.Row) bool { return r.Kind != kind.RowKind })
		if len(own) == 0 {
			continue
		}
		line, longest := fmt.Sprintf("**%s**: %s", kind.name, Count(len(own), "time")), slices.MaxFunc(own, func(a, b history.Row) int { return int(a.Length.Most - b.Length.Most) })
		if length := lengthText(longest.Length); length != "" && length != unknown {
			if line += ", for "; len(own) > 1 {
				line = strings.TrimSuffix(line, "for ") + "the longest for "
			}
			line += length
		}
		if longest.Story != nil {
			line += ", in " + code(laneName(longest.Story))
		}
		lines = append(lines, line+".")
	}
	if len(lines) == 0 {
		return []string{"Nothing that was read shows a time with no leader, or with two."}
	}
	return lines
}

func markdownHead(out io.Writer, headers ...string) {
	fmt.Fprintln(out)
	markdownRow(out, headers...)
	fmt.Fprintf(out, "|%s\n", strings.Repeat("---|", len(headers)))
}

func markdownRow(out io.Writer, cells ...string) {
	fmt.Fprintf(out, "| %s |\n", strings.Join(cells, " | "))
}

// code makes a name a code span, in which nothing is a link, a mention or HTML. It spells out
// the characters that would end the span or its cell.
func code(text string) string {
	return "`" + strings.NewReplacer("`", `\x60`, "|", `\x7c`).Replace(abridge(text, widestColumn)) + "`"
}

// plain keeps a sentence from being read as markup. A word that has more than letters, digits
// and the punctuation of a sentence becomes code.
func plain(text string) string {
	words := strings.Split(strings.NewReplacer(none, "none", unknown, "not known").Replace(text), " ")
	for i, word := range words {
		core := strings.Trim(word, "().,:;%")
		if strings.ContainsFunc(core, func(r rune) bool { return r > 'z' || r < '-' || strings.ContainsRune("/:<=>?@[\\]^_`", r) }) || strings.HasPrefix(core, "www.") {
			words[i] = code(word)
		}
	}
	return strings.Join(words, " ")
}
