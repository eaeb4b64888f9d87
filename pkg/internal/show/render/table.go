package render

import (
	"bufio"
	"bytes"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter"
	"github.com/olekukonko/tablewriter/pkg/twwidth"
	"github.com/olekukonko/tablewriter/renderer"
	"github.com/olekukonko/tablewriter/tw"
)

const columnGap = "   "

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
	// The buffer keeps the first write error, which tablewriter would discard.
	out := bufio.NewWriterSize(w, 32<<10)
	if len(rows) > manyRows || slices.ContainsFunc(rows, hasWideCell) {
		padRows(out, palette, rows)
	} else if err := writeRows(out, palette, rows); err != nil {
		return err
	}
	return out.Flush()
}

// manyRows is where tablewriter gets too slow. BenchmarkTable shows it more than ten
// times slower than padRows: about 80 ms for the 2,200 rows of ls -A in
// docs/performance.md.
const manyRows = 250

// widestColumn has room for the longest name of an object. A wider cell is written
// whole, but the other rows are not padded to it.
const widestColumn = 300

func hasWideCell(row []Cell) bool {
	return slices.ContainsFunc(row, func(c Cell) bool { return len(Text(c.Text)) > widestColumn })
}

// padRows writes the same as writeRows, many times faster.
func padRows(out *bufio.Writer, palette Palette, rows [][]Cell) {
	width := func(c Cell) int {
		text := Text(c.Text)
		if len(text) == utf8.RuneCountInString(text) {
			return len(text)
		}
		return twwidth.Width(text)
	}
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			if w := width(cell); w <= widestColumn {
				widths[i] = max(widths[i], w)
			}
		}
	}
	var line []byte
	for _, row := range rows {
		line = line[:0]
		for i, cell := range row {
			line = append(line, palette.Paint(cell.Tone, cell.Text)...)
			for range max(widths[i]-width(cell), 0) + len(columnGap) {
				line = append(line, ' ')
			}
		}
		_, _ = trimmed{out}.Write(append(line, '\n')) // Flush reports any error.
	}
}

func writeRows(out *bufio.Writer, palette Palette, rows [][]Cell) error {
	table := tablewriter.NewTable(trimmed{out},
		tablewriter.WithRenderer(renderer.NewBlueprint(tw.Rendition{
			Borders:  tw.BorderNone,
			Symbols:  tw.NewSymbolCustom("kubectl").WithColumn(columnGap),
			Settings: tw.Settings{Lines: tw.LinesNone, Separators: tw.Separators{BetweenColumns: tw.On, BetweenRows: tw.Off}},
		})),
		tablewriter.WithPadding(tw.PaddingNone),
		tablewriter.WithRowAutoWrap(tw.WrapNone),
		tablewriter.WithRowAlignment(tw.AlignLeft),
		tablewriter.WithTrimSpace(tw.Off),
	)
	for _, row := range rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = palette.Paint(cell.Tone, cell.Text)
		}
		if err := table.Append(texts); err != nil {
			return err
		}
	}
	return table.Render()
}

// trimmed drops the padding of the last column. It is written a line at a time.
type trimmed struct{ w *bufio.Writer }

func (t trimmed) Write(p []byte) (int, error) {
	line, complete := bytes.CutSuffix(p, []byte("\n"))
	if !complete {
		return t.w.Write(p)
	}
	_, _ = t.w.Write(bytes.TrimRight(line, " ")) // The next call repeats any error.
	return len(p), t.w.WriteByte('\n')
}
