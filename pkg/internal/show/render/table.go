package render

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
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
	return report.Each(texts, func(text string) Cell { return Cell{Text: text} })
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
	texts := make([][]string, len(rows))
	for i, row := range rows {
		for _, column := range t.columns {
			first, rest, wrapped := strings.Cut(t.paint(row[column], widths[column]), "\n")
			text := first + strings.Repeat(" ", max(widths[column]-widthOf(first), 0))
			if wrapped {
				text += "\n" + rest
			}
			texts[i] = append(texts[i], text)
		}
	}
	lines, err := t.join(texts, gap)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(t.Out, 32<<10)
	for _, line := range lines {
		fmt.Fprintln(out, strings.TrimRight(line, " \n"))
	}
	return out.Flush()
}

// widthOf is quick for ASCII without colour.
func widthOf(text string) int {
	if strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return twwidth.Width(text)
	}
	return len(text)
}

func (t *TableStream) measure(rows [][]Cell) {
	first := t.widths == nil
	if first {
		t.widths = make([]int, len(rows[0]))
	}
	for _, row := range rows {
		for i, cell := range row {
			if width := widthOf(Text(cell.Text)); width <= widestColumn || t.Palette.Width > 0 {
				t.widths[i] = max(t.widths[i], min(width, widestColumn))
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

// join returns the lines of rows whose cells are padded. Only on a terminal do cells have
// several lines, and need tablewriter, which is slow on thousands of rows.
func (t *TableStream) join(rows [][]string, gap string) (lines []string, err error) {
	if t.Palette.Width == 0 {
		return report.Each(rows, func(cells []string) string { return strings.Join(cells, gap) }), nil
	}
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
	err = errors.Join(table.Bulk(rows), table.Render())
	return slices.Collect(strings.Lines(out.String())), err
}
