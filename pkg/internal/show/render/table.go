package render

import (
	"bytes"
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const (
	columnGap = "   "
	// widestColumn has room for the longest name of an object. A wider cell is written
	// whole, but the other rows are not padded to it.
	widestColumn = 300
	// narrowestColumn is as far as a column is narrowed to fit a terminal.
	narrowestColumn = 12
)

// Cell is text from anywhere, and its tone.
type Cell struct {
	Text string
	Tone Tone
}

// Cells returns plain cells.
func Cells(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// Table writes rows of equal length as kubectl does. The headers, if any, are
// the first row.
func Table(w io.Writer, palette Palette, rows [][]Cell) error {
	return (&TableStream{Out: w, Palette: palette}).Write(rows)
}

// TableStream writes one table in one or more parts, as kubectl get -w does. A column
// is as wide as its widest cell so far.
//
// On a terminal the rows fit its width: a cell goes on in the next line, and a word that
// is too long for its column loses its middle. A Strong cell is a name that matters, and
// goes on after a dash instead.
type TableStream struct {
	Out     io.Writer
	Palette Palette
	// Headers name the columns. Unless NoHeaders is set, they are written before the first part.
	Headers   []string
	NoHeaders bool
	// Omit has the columns to leave out, and Spare those to leave out, in order, if the first
	// part does not fit. NarrowFirst is narrowed before the others.
	Omit, Spare []string
	NarrowFirst string
	// Shortened is set once a column was left out, or a word cut.
	Shortened bool

	// columns has those that are shown, and widths what each column would need.
	columns, widths []int
}

// Write writes more rows.
func (t *TableStream) Write(rows [][]Cell) error {
	if len(rows) == 0 {
		return nil
	}
	if t.widths == nil && t.Headers != nil && !t.NoHeaders {
		rows = slices.Insert(rows, 0, Cells(t.Headers...))
	}
	t.measure(rows)
	widths, gap := t.fit()

	// tablewriter would pad every row to a huge cell, so it gets a mark in its place.
	const mark = "\x00"
	var huge []string
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, column := range t.columns {
			text := t.paint(row[column], widths[column])
			if t.limit(Text(row[column].Text)) == 0 {
				huge, text = append(huge, text), mark
			}
			if i == 0 { // An earlier part may have had a wider cell.
				first, _, _ := strings.Cut(text, "\n")
				text = first + strings.Repeat(" ", max(widths[column]-twwidth.Width(first), 0)) + text[len(first):]
			}
			texts[i] = append(texts[i], text)
		}
	}
	padded, err := align(texts, gap)
	if err != nil {
		return err
	}
	var out strings.Builder
	for line := range strings.Lines(padded) {
		for i, part := range strings.Split(strings.TrimRight(line, " \n"), mark) {
			if i > 0 {
				part, huge = huge[0]+part, huge[1:]
			}
			out.WriteString(part)
		}
		out.WriteByte('\n')
	}
	_, err = io.WriteString(t.Out, out.String())
	return err
}

func (t *TableStream) measure(rows [][]Cell) {
	first := t.widths == nil
	if first {
		t.widths = make([]int, len(rows[0]))
	}
	for _, row := range rows {
		for i, cell := range row {
			// A cell is no wider than it is long, which is quicker to tell.
			if text := Text(cell.Text); len(text) > t.widths[i] {
				t.widths[i] = max(t.widths[i], min(twwidth.Width(text), t.limit(text)))
			}
		}
	}
	if !first {
		return
	}
	for i := range t.widths {
		t.columns = append(t.columns, i)
	}
	t.columns = slices.DeleteFunc(t.columns, t.named(t.Omit...))
	for _, spare := range t.Spare {
		if t.excess(t.widths, columnGap[1:]) > 0 {
			t.columns, t.Shortened = slices.DeleteFunc(t.columns, t.named(spare)), true
		}
	}
}

// named returns a test for the columns with these headers.
func (t *TableStream) named(headers ...string) func(column int) bool {
	return func(column int) bool { return t.Headers != nil && slices.Contains(headers, t.Headers[column]) }
}

// limit returns how wide text may make its column.
func (t *TableStream) limit(text string) int {
	if t.Palette.Width == 0 && len(text) > widestColumn {
		return 0
	}
	return widestColumn
}

// excess returns by how much a row would be wider than the terminal.
func (t *TableStream) excess(widths []int, gap string) int {
	if t.Palette.Width == 0 {
		return 0
	}
	total := len(gap) * (len(t.columns) - 1)
	for _, column := range t.columns {
		total += widths[column]
	}
	return total - t.Palette.Width
}

// fit narrows the gaps, and then again and again the widest column.
func (t *TableStream) fit() (widths []int, gap string) {
	if widths, gap = slices.Clone(t.widths), columnGap; t.excess(widths, gap) > 0 {
		gap = gap[1:]
	}
	narrow := func(columns []int, floor int) {
		for len(columns) > 0 && t.excess(widths, gap) > 0 {
			widest := slices.MaxFunc(columns, func(a, b int) int { return widths[a] - widths[b] })
			if widths[widest] <= floor {
				return
			}
			widths[widest]--
		}
	}
	if first := slices.Index(t.Headers, t.NarrowFirst); first >= 0 {
		narrow([]int{first}, narrowestColumn*3/2)
	}
	narrow(t.columns, narrowestColumn)
	return widths, gap
}

func (t *TableStream) paint(cell Cell, width int) string {
	if t.Palette.Width == 0 {
		return t.Palette.Paint(cell.Tone, cell.Text)
	}
	words := cellWord
	if cell.Tone == Strong {
		words = namePart
	}
	lines := fill(words.FindAllString(Text(cell.Text), -1), width, width)
	for i, line := range lines {
		short := abridge(line, width)
		lines[i], t.Shortened = t.Palette.Paint(cell.Tone, short), t.Shortened || short != line
	}
	return strings.Join(lines, "\n")
}

func align(rows [][]string, gap string) (string, error) {
	var out bytes.Buffer
	table := tablewriter.NewTable(&out,
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbolCustom("kubectl").WithColumn(gap),
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.Separators{BetweenColumns: tw.On, BetweenRows: tw.Off}},
		})),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRowAlignment(tw.AlignLeft),
		tablewriter.WithTrimSpace(tw.Off),
	)
	if err := table.Bulk(rows); err != nil {
		return "", err
	}
	err := table.Render()
	return out.String(), err
}
