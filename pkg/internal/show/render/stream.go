package render

import (
	"bytes"
	"io"
	"slices"
)

// TableStream writes one table in several parts, as kubectl get -w does. A column
// is as wide as its widest cell so far.
type TableStream struct {
	Out     io.Writer
	Palette Palette

	widest []Cell
}

// Write writes more rows.
func (t *TableStream) Write(rows [][]Cell) error {
	if len(rows) == 0 {
		return nil
	}
	if t.widest == nil {
		t.widest = slices.Clone(rows[0])
	}
	for _, row := range rows {
		for i, cell := range row {
			if len(cell.Text) > len(t.widest[i].Text) && len(cell.Text) <= widestColumn {
				t.widest[i] = cell
			}
		}
	}
	var table bytes.Buffer
	if err := Table(&table, t.Palette, append([][]Cell{t.widest}, rows...)); err != nil {
		return err
	}
	_, lines, _ := bytes.Cut(table.Bytes(), []byte("\n"))
	_, err := t.Out.Write(lines)
	return err
}
