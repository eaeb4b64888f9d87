package render

import (
	"bufio"
	"bytes"
	"io"

	"github.com/olekukonko/tablewriter"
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
	out := bufio.NewWriter(w)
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
	if err := table.Render(); err != nil {
		return err
	}
	return out.Flush()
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
