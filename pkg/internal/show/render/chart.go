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

// TextChart draws a timeline in lines of at most width columns: the lanes, their leaders and
// figures, and what happened.
func TextChart(w io.Writer, palette Palette, t *history.Timeline, width int) error {
	palette.Width = 0 // The chart fits its tables itself, and counts on one line for each row.
	c := textChart{out: bufio.NewWriter(w), palette: palette, width: width, legends: legendsOf(t)}
	c.lanes(t)
	fmt.Fprintln(c.out)
	c.paragraph("A, B... a leader;  _ no leader;  ! two leaders;  ? not known")

	figures, fit := c.figures()
	for _, l := range c.legends {
		fmt.Fprintf(c.out, "\n%s\n", palette.Paint(Strong, abridge(l.name, width)))
		if !fit {
			c.paragraph(l.summary())
		}
		c.leaders(l)
	}
	if fit {
		c.table(figures)
	}
	c.happenings(t)
	for i, note := range caveats(t, c.legends) {
		if i == 0 {
			fmt.Fprintln(c.out)
		}
		c.paragraph(note)
	}
	return c.out.Flush()
}

type textChart struct {
	out     *bufio.Writer
	palette Palette
	width   int
	legends []legend
}

func (c *textChart) table(rows [][]Cell) {
	fmt.Fprintln(c.out)
	_ = Table(c.out, c.palette, rows) // Flush reports any error.
}

// lanes puts names beside the lanes or, if that leaves too little room, above them.
func (c *textChart) lanes(t *history.Timeline) {
	margin := len("UTC") + 2
	for _, l := range c.legends {
		margin = max(margin, twwidth.Width(abridge(l.name, c.width))+2)
	}
	if margin > c.width/3 {
		margin = 0
	}
	columns := c.width - margin
	axis := newAxis(t, columns)
	c.paragraph(fmt.Sprintf("%s. A column is %s; shorter periods are widened.", period(t), fullSpan(axis.span/time.Duration(columns))))

	labels := bytes.Repeat([]byte{' '}, columns)
	for _, t := range axis.ticks(1) {
		copy(labels[int(math.Round(t.position)):], "|"+t.label)
	}
	heading := ""
	if margin > 0 {
		heading = "UTC"
	}
	fmt.Fprintf(c.out, "\n%s\n", strings.TrimRight(fmt.Sprintf("%-*s%s", margin, heading, labels), " "))

	legends := c.legends
	for lane := range t.Lanes() {
		l, name := legends[0], abridge(legends[0].name, c.width)
		if legends = legends[1:]; margin == 0 {
			fmt.Fprintln(c.out, name)
		} else {
			fmt.Fprint(c.out, name, strings.Repeat(" ", margin-twwidth.Width(name)))
		}
		for symbols := laneSymbols(drawn(lane), l, axis); symbols != ""; {
			rest := strings.TrimLeft(symbols, symbols[:1])
			fmt.Fprint(c.out, c.paint(symbols[:len(symbols)-len(rest)]))
			symbols = rest
		}
		fmt.Fprintln(c.out)
	}
}

// laneSymbols gives every span at least one column, however short it is, and a column to
// the most urgent of the spans that claim it.
func laneSymbols(spans []history.Span, l legend, axis axis) string {
	columns := int(axis.length)
	edges := spread(edgesOf(spans, axis), columns)
	symbols, ranks, end := bytes.Repeat([]byte{' '}, columns), make([]int, columns), 0
	for i, s := range spans {
		symbol := "? _!"[urgency(s)]
		if s.Leaders == history.OneLeader {
			symbol = l.letter(s.Terms[0])[0]
		}
		from := min(edges[i], columns-1)
		end = min(max(edges[i+1], from+1), columns)
		for column := from; column < end; column++ {
			if urgency(s) >= ranks[column] {
				symbols[column], ranks[column] = symbol, urgency(s)
			}
		}
	}
	return string(symbols[:end])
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

// paint colours a run of one symbol. Warm colours are left to trouble.
func (c *textChart) paint(symbols string) string {
	switch symbol := symbols[0]; {
	case symbol == '?':
		return c.palette.Paint(Faint, symbols)
	case symbol == '_' || symbol == '!':
		return c.palette.Paint(Bad, symbols)
	case symbol == ' ' || !c.palette.Enabled:
		return symbols
	}
	hue := color.New(color.FgBlack, []color.Attribute{color.BgGreen, color.BgHiBlue, color.BgHiMagenta, color.BgCyan}[(symbols[0]-'A')%4])
	hue.EnableColor()
	return hue.Sprint(symbols)
}

// leastRoom is the narrowest column in which names can be told apart.
const leastRoom = 18

// roomFor returns the width that the other columns of a table leave to one.
func (c *textChart) roomFor(column int, rows [][]Cell) int {
	room := c.width
	for other := range rows[0] {
		if other != column {
			room -= len(columnGap) + widest(rows, other)
		}
	}
	return room
}

func widest(rows [][]Cell, column int) (width int) {
	for _, row := range rows {
		width = max(width, twwidth.Width(Text(row[column].Text)))
	}
	return width
}

// figures returns a table with names shortened to the room that is left, and
// whether that is enough to tell them apart.
func (c *textChart) figures() (rows [][]Cell, fit bool) {
	rows = [][]Cell{Cells("ELECTION", "HANDOVERS", "LONGEST GAP", "LED")}
	for _, l := range c.legends {
		rows = append(rows, Cells(l.name, strconv.Itoa(l.handovers), l.longestGap, l.share))
	}
	room := c.roomFor(0, rows)
	for _, row := range rows[1:] {
		row[0].Text = abridge(row[0].Text, max(room, leastRoom))
	}
	return rows, room >= leastRoom
}

func (c *textChart) leaders(l legend) {
	width := 0
	for _, leader := range l.leaders {
		width = max(width, len(fullSpan(leader.time)))
	}
	for i, leader := range l.leaders {
		length := fmt.Sprintf("  %*s  ", width, fullSpan(leader.time))
		fmt.Fprintf(c.out, "  %s%s%s\n", c.paint(string(rune('A'+i%26))), length, abridge(leader.name, c.width-len(length)-3))
	}
}

func (c *textChart) paragraph(text string) { Palette{Width: c.width}.Wrap(c.out, "", text) }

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
