package render

import (
	"bufio"
	"bytes"
	"fmt"
	"html"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// The measures of the picture, in pixels.
const (
	svgWidth     = 1100
	svgMargin    = 20
	svgLine      = 18
	svgLane      = 24
	svgCharacter = 7.3 // of a monospaced font of size 12
	// svgNarrowest is the least width of a span.
	svgNarrowest = 3
)

// SVGChart draws what TextChart does, as a picture that needs no other file and
// has no script.
func SVGChart(w io.Writer, chart history.Chart) error {
	p, out := &picture{body: &bytes.Buffer{}}, bufio.NewWriter(w)
	p.draw(chart, newLegends(chart)) // The height comes first in the file.
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img" xml:space="preserve"`+
		` font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12">`+"\n", svgWidth, p.y+svgMargin)
	fmt.Fprintf(out, "<title>Leader elections, %s</title>\n", period(chart))
	fmt.Fprintln(out, `<rect width="100%" height="100%" fill="#ffffff"/>`)
	fmt.Fprintf(out, "%s</svg>\n", p.body)
	return out.Flush()
}

// picture is drawn from the top down.
type picture struct {
	body *bytes.Buffer
	axis axis
	y    int
}

func (p *picture) draw(chart history.Chart, legends []legend) {
	p.axis, p.y = newAxis(chart, svgWidth-2*svgMargin), svgMargin
	p.line(svgMargin, "bold", "Leader elections, "+period(chart)+". Times are UTC.")
	for _, l := range legends {
		p.y += svgLine
		p.line(svgMargin, "bold", l.name())
		p.lane(l)
		p.line(svgMargin, "normal", l.summary())
		times := l.times()
		for i, total := range l.Totals {
			m := l.mark(total.Phase, total.Holder)
			p.box(svgMargin, svgLine-2, svgLine-2, m, m.meaning)
			p.line(svgMargin+svgLine+6, "normal", times[i]+"  "+m.meaning)
			for _, holder := range total.Holders {
				p.line(svgMargin+svgLine+6, "normal", strings.Repeat(" ", len(times[i])+4)+l.Pods.Name(holder))
			}
		}
		for _, end := range l.ends() {
			p.line(svgMargin, "normal", end)
		}
	}
	p.y += svgLine / 2
	for _, note := range caveats(chart, legends) {
		p.line(svgMargin, "normal", note)
	}
}

// svgText makes any text safe as the content of an element. Escaping for a
// terminal has removed the characters that XML forbids.
func svgText(text string, width int) string { return html.EscapeString(abridge(text, width)) }

func (p *picture) line(x int, weight, text string) {
	fmt.Fprintf(p.body, `<text x="%d" y="%d" font-weight="%s">%s</text>`+"\n", x, p.y+12, weight, svgText(text, int(float64(svgWidth-svgMargin-x)/svgCharacter)))
	p.y += svgLine
}

// lane draws the worst spans last, so that no neighbour covers a narrow one.
func (p *picture) lane(l legend) {
	for _, s := range slices.SortedStableFunc(slices.Values(p.visible(l.Spans())), func(a, b history.Span) int { return int(a.Phase - b.Phase) }) {
		m := l.markOf(s)
		from, to := p.axis.position(s.Start), p.axis.position(s.End)
		p.box(svgMargin+from, max(to-from, svgNarrowest), svgLane, m,
			fmt.Sprintf("%s, for %s: %s", s.Start.Round(time.Millisecond).Format(time.RFC3339Nano), fullSpan(s.Length()), m.meaning))
	}
	p.y += svgLane
	for _, t := range p.axis.ticks(2 * svgCharacter) {
		fmt.Fprintf(p.body, `<path d="M%.1f %dv14" stroke="#666666"/><text x="%.1f" y="%d" fill="#666666">%s</text>`+"\n",
			svgMargin+t.position, p.y, svgMargin+t.position+3, p.y+14, t.label)
	}
	p.y += svgLine + 4
}

// visible leaves out a span that the narrowest box of an earlier one of its
// phase covers, so that the size of a lane is bounded.
func (p *picture) visible(spans []history.Span) []history.Span {
	lastPixel := map[history.Phase]int{}
	return slices.DeleteFunc(spans, func(s history.Span) bool {
		last, drawn := lastPixel[s.Phase]
		if drawn && int(p.axis.position(s.End)) < last+svgNarrowest {
			return true
		}
		lastPixel[s.Phase] = int(p.axis.position(s.Start))
		return false
	})
}

// box draws a mark, with its symbol if there is room, and a tooltip.
func (p *picture) box(x, width float64, height int, m mark, tooltip string) {
	fmt.Fprintf(p.body, `<g><title>%s</title><rect x="%.1f" y="%d" width="%.1f" height="%d" fill="%s"/>`, svgText(tooltip, 400), x, p.y, width, height, m.fill)
	if width > svgCharacter {
		fmt.Fprintf(p.body, `<text x="%.1f" y="%d" text-anchor="middle">%s</text>`, x+width/2, p.y+height/2+4, html.EscapeString(string(m.symbol)))
	}
	fmt.Fprintln(p.body, "</g>")
}
