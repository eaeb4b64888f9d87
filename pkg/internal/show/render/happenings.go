package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// The columns of the table of what happened.
const (
	whenColumn = iota
	electionColumn
	whatColumn
	forColumn
	causeColumn
	sourcesColumn
)

// happenings writes the table of what happened. To make it fit, it calls leaders by their
// letters, then puts each election on a line above its rows, and then wraps cells.
func (c *textChart) happenings(t *history.Timeline) {
	rows := t.Rows()
	if len(rows) == 0 {
		return
	}
	for _, letters := range []bool{false, true} {
		table := c.rowCells(t, rows, letters)
		if table = withoutEmptyColumns(table, len(c.legends) == 1); c.roomFor(0, table) >= widest(table, 0) {
			c.table(table)
			return
		}
	}
	const leastWhat = 15
	table := c.rowCells(t, rows, true)
	narrowest, _ := wrapCells(table, 0)
	room := c.roomFor(1, withoutEmptyColumns(narrowest, true))
	if fmt.Fprintln(c.out); room < leastWhat {
		for _, row := range table[1:] {
			c.sentence(row)
		}
		return
	}
	table, headings := wrapCells(table, room)
	var text strings.Builder
	_ = Table(&text, c.palette, withoutEmptyColumns(table, true)) // A Builder does not fail.
	for i, line := range slices.Collect(strings.Lines(text.String())) {
		if headings[i] != "" && len(c.legends) > 1 {
			fmt.Fprintln(c.out, c.palette.Paint(Strong, abridge(headings[i], c.width)))
		}
		fmt.Fprint(c.out, line)
	}
}

func (c *textChart) rowCells(t *history.Timeline, rows []history.Row, letters bool) [][]Cell {
	legends := map[string]legend{}
	for _, l := range c.legends {
		legends[l.name] = l
	}
	table := [][]Cell{Cells(report.Each(rowHeaders(), strings.ToUpper)...)}
	for _, r := range rows {
		row := Cells(rowTexts(t, r, func(term *history.Term) string {
			if l := legends[laneName(r.Story)]; letters && len(l.leaders) <= 26 {
				return l.letter(term)
			}
			return abridge(term.Name(), c.width)
		})...)
		row[electionColumn].Text = abridge(row[electionColumn].Text, c.width)
		if r.Kind == history.RowGap || r.Kind == history.RowTwo || r.Kind == history.RowStall {
			row[whatColumn].Tone = Bad
		}
		table = append(table, row)
	}
	return table
}

// withoutEmptyColumns leaves out the cause if no row has one, and the election if asked to.
func withoutEmptyColumns(table [][]Cell, election bool) (kept [][]Cell) {
	causes := slices.ContainsFunc(table[1:], func(row []Cell) bool { return row[causeColumn].Text != "" })
	for _, row := range table {
		if row = slices.Clone(row); !causes {
			row = slices.Delete(row, causeColumn, causeColumn+1)
		}
		if election {
			row = slices.Delete(row, electionColumn, electionColumn+1)
		}
		kept = append(kept, row)
	}
	return kept
}

// wrapCells spreads each row over as many as it needs, with room columns for what happened.
// headings has the election for each row at which that changes.
func wrapCells(table [][]Cell, room int) (wrapped [][]Cell, headings map[int]string) {
	headings = map[int]string{}
	for i, row := range table {
		if i > 0 && row[electionColumn] != table[i-1][electionColumn] {
			headings[len(wrapped)] = row[electionColumn].Text
		}
		what, sources := wrapText(row[whatColumn].Text, room), wrapText(row[sourcesColumn].Text, len("KNOWN FROM"))
		for line := range max(len(what), len(sources)) {
			cells := make([]Cell, len(row))
			if line == 0 {
				copy(cells, row)
			}
			cells[whatColumn], cells[sourcesColumn] = Cell{Tone: row[whatColumn].Tone}, Cell{}
			if line < len(what) {
				cells[whatColumn].Text = what[line]
			}
			if line < len(sources) {
				cells[sourcesColumn].Text = sources[line]
			}
			wrapped = append(wrapped, cells)
		}
	}
	return wrapped, headings
}

// wrapText returns text in lines of at most width columns, or as one line if width is 0.
func wrapText(text string, width int) []string {
	if width == 0 {
		return []string{text}
	}
	words := report.Each(strings.Fields(text), func(word string) string { return abridge(word, width) })
	return Palette{Width: width}.lines(strings.Join(words, " "), width)
}

// sentence writes a row as a paragraph after its time, where there is no room for a table.
func (c *textChart) sentence(row []Cell) {
	text, prefix := row[electionColumn].Text+": "+row[whatColumn].Text, row[whenColumn].Text+"  "
	for i, label := range []string{", for ", "; cause: ", "; known from: "} {
		if value := row[forColumn+i].Text; value != "" && value != unknown {
			text += label + value
		}
	}
	for _, line := range wrapText(text, c.width-len(prefix)) {
		fmt.Fprintln(c.out, prefix+line)
		prefix = strings.Repeat(" ", len(prefix))
	}
}
