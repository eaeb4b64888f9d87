package render

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fatih/color"
	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// TextChart draws a chart in lines of at most width columns: the lanes, their
// figures, and what the symbols of each stand for.
func TextChart(w io.Writer, palette Palette, chart history.Chart, width int) error {
	c := textChart{bufio.NewWriter(w), palette, width, newLegends(chart)}
	c.lanes(chart)
	rows, fit := c.figures()
	if fit {
		fmt.Fprintln(c.out)
		if err := Table(c.out, palette, rows); err != nil {
			return err
		}
	}
	for _, l := range c.legends {
		fmt.Fprintf(c.out, "\n%s\n", palette.Paint(Strong, abridge(l.name(), width)))
		if !fit {
			c.paragraph(l.summary())
		}
		c.totals(l)
		for _, end := range l.ends() {
			Palette{Width: width}.Wrap(c.out, "  ", end)
		}
	}
	if notes := caveats(chart, c.legends); len(notes) > 0 {
		fmt.Fprintln(c.out)
		for _, note := range notes {
			c.paragraph(note)
		}
	}
	return c.out.Flush()
}

type textChart struct {
	out     *bufio.Writer
	palette Palette
	width   int
	legends []legend
}

// lanes puts names beside the lanes or, if that leaves too little room, above them.
func (c textChart) lanes(chart history.Chart) {
	margin := len("UTC") + 2
	for _, l := range c.legends {
		margin = max(margin, twwidth.Width(abridge(l.name(), c.width))+2)
	}
	if margin > c.width/3 {
		margin = 0
	}
	columns := c.width - margin
	axis := newAxis(chart, columns)
	c.paragraph(fmt.Sprintf("%s. A column is %s; shorter periods are widened.", period(chart), fullSpan(axis.span/time.Duration(columns))))

	labels := bytes.Repeat([]byte{' '}, columns)
	for _, t := range axis.ticks(1) {
		copy(labels[int(math.Round(t.position)):], "|"+t.label)
	}
	heading := ""
	if margin > 0 {
		heading = "UTC"
	}
	fmt.Fprintf(c.out, "\n%s\n", strings.TrimRight(fmt.Sprintf("%-*s%s", margin, heading, labels), " "))

	for _, l := range c.legends {
		name := abridge(l.name(), c.width)
		if margin == 0 {
			fmt.Fprintln(c.out, name)
		} else {
			fmt.Fprint(c.out, name, strings.Repeat(" ", margin-twwidth.Width(name)))
		}
		for marks := laneMarks(l, axis); len(marks) > 0; {
			n := 1
			for n < len(marks) && marks[n] == marks[0] {
				n++
			}
			fmt.Fprint(c.out, c.paint(marks[0], n))
			marks = marks[n:]
		}
		fmt.Fprintln(c.out)
	}
}

// laneMarks gives every span at least one column, however short it is, and a
// column to the worst of the spans that claim it.
func laneMarks(l legend, axis axis) []mark {
	columns, spans := int(axis.length), l.Spans()
	edges := spread(edgesOf(spans, axis), columns)
	shown := make([]*history.Span, columns)
	end := 0
	for i, s := range spans {
		from := min(edges[i], columns-1)
		end = min(max(edges[i+1], from+1), columns)
		for column := from; column < end; column++ {
			if shown[column] == nil || s.Phase >= shown[column].Phase {
				shown[column] = &spans[i]
			}
		}
	}
	marks := slices.Repeat([]mark{phaseMark(history.PhaseUnrecorded)}, end)
	for column, s := range shown[:end] {
		if s != nil {
			marks[column] = l.markOf(*s)
		}
	}
	return marks
}

// edgesOf returns the column at which each span starts, and then the last ends.
func edgesOf(spans []history.Span, axis axis) []int {
	edges := make([]int, 0, len(spans)+1)
	for _, s := range spans {
		edges = append(edges, int(math.Round(axis.position(s.Start))))
	}
	return append(edges, int(math.Round(axis.position(spans[len(spans)-1].End))))
}

// spread moves edges apart, so that each span has a column of its own, unless
// that would take one far from its time.
func spread(edges []int, columns int) []int {
	const farthest = 3
	moved := slices.Clone(edges)
	for i := 1; i < len(moved); i++ {
		moved[i] = max(moved[i], moved[i-1]+1)
	}
	limit := columns
	for i, edge := range slices.Backward(edges) {
		moved[i] = min(moved[i], limit)
		if limit = moved[i] - 1; moved[i] < max(edge-farthest, 0) || moved[i] > edge+farthest {
			return edges
		}
	}
	return moved
}

func (c textChart) paint(m mark, count int) string {
	text := strings.Repeat(string(m.symbol), count)
	if m.hue == 0 || !c.palette.Enabled {
		return c.palette.Paint(m.tone, text)
	}
	hue := color.New(color.FgBlack, []color.Attribute{color.BgGreen, color.BgHiBlue, color.BgHiMagenta, color.BgCyan}[m.hue-1])
	hue.EnableColor()
	return hue.Sprint(text)
}

// figures returns a table with names shortened to the room that is left, and
// whether that is enough to tell them apart.
func (c textChart) figures() (rows [][]Cell, fit bool) {
	const leastRoom = 20
	rows = [][]Cell{Cells("ELECTION", "HANDOVERS", "LONGEST GAP", "LED")}
	for _, l := range c.legends {
		rows = append(rows, Cells(l.name(), strconv.Itoa(l.Handovers), l.longestGap(), l.share()))
	}
	room := c.width
	for column := 1; column < len(rows[0]); column++ {
		widest := 0
		for _, row := range rows {
			widest = max(widest, len(row[column].Text))
		}
		room -= len(columnGap) + widest
	}
	for _, row := range rows[1:] {
		row[0].Text = abridge(row[0].Text, max(room, leastRoom))
	}
	return rows, room >= leastRoom
}

func (c textChart) totals(l legend) {
	times := l.times()
	for i, total := range l.Totals {
		m := l.mark(total.Phase, total.Holder)
		length := "  " + times[i] + "  "
		fmt.Fprintf(c.out, "  %s%s%s\n", c.paint(m, 1), length, abridge(m.meaning, c.width-len(length)-3))
		for _, holder := range total.Holders {
			indent := strings.Repeat(" ", len(length)+5)
			fmt.Fprintf(c.out, "%s%s\n", indent, abridge(l.Pods.Name(holder), c.width-len(indent)))
		}
	}
}

func (c textChart) paragraph(text string) { Palette{Width: c.width}.Wrap(c.out, "", text) }

// abridge escapes text, and cuts its middle out if it is wider than width: names
// tend to differ at their ends.
func abridge(text string, width int) string {
	const dots = "..."
	runes := []rune(Text(text))
	// The first test bounds the work, and characters without width.
	if len(runes) <= width && twwidth.Width(string(runes)) <= width {
		return string(runes)
	}
	for keep := min(width-len(dots), len(runes)-1); ; keep-- {
		short := string(runes[:keep-keep/3]) + dots + string(runes[len(runes)-keep/3:])
		if keep == 0 || twwidth.Width(short) <= width {
			return short
		}
	}
}
