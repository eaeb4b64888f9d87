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

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The measures of the picture, in pixels.
const (
	svgWidth     = 1000
	svgMargin    = 20
	svgInner     = svgWidth - 2*svgMargin
	svgLine      = 18
	svgLane      = 26
	svgCharacter = 7.3 // of a monospaced font of size 12
	// svgNarrowest is the least width of a span.
	svgNarrowest = 3
)

// svgStyle gives the picture a background of its own, so that it reads on any page, and
// makes that dark where the reader prefers. The bars are the same on both.
const svgStyle = `<style>
text{fill:#1f2328} .faint{fill:#59636e} .page{fill:#ffffff;stroke:#d1d9e0} .grid{stroke:#d1d9e0}
.one{fill:#8fd6a8} .other{fill:#9cc7f5} .none{fill:#d1242f} .two{fill:#8250df} .unknown{fill:url(#hatch)}
.stall{fill:#f5a623;fill-opacity:.3;stroke:#d98a00} text.bar{fill:#1f2328} text.loud{fill:#ffffff}
@media (prefers-color-scheme:dark){text{fill:#f0f6fc} .faint{fill:#9198a1} .page{fill:#0d1117;stroke:#3d444d} .grid{stroke:#3d444d}}
</style>
<pattern id="hatch" width="6" height="6" patternUnits="userSpaceOnUse"><path d="M0 0h6v6H0z" fill="#e4e8ec"/><path d="M-1 7L7-1" stroke="#bcc4cc"/></pattern>`

// SVGChart draws a timeline as a picture that needs no other file and has no script.
func SVGChart(w io.Writer, t *history.Timeline) error {
	p, out := &picture{axis: newAxis(t, svgInner), y: svgMargin}, bufio.NewWriter(w)
	p.draw(t) // The height comes first in the file.
	height := p.y + svgMargin/2
	fmt.Fprintf(out, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" role="img"`+
		` font-family="Menlo, Consolas, 'DejaVu Sans Mono', monospace" font-size="12">`+"\n", svgWidth, height)
	fmt.Fprintf(out, "<title>Leader elections, %s</title>\n%s\n", period(t), svgStyle)
	fmt.Fprintf(out, `<rect class="page" x=".5" y=".5" width="%d" height="%d" rx="6"/>`+"\n", svgWidth-1, height-1)
	fmt.Fprintf(out, "%s%s%s</svg>\n", &p.back, &p.bars, &p.front)
	return out.Flush()
}

// picture is drawn from the top down, in three layers. All text is in the front one.
type picture struct {
	back, bars, front bytes.Buffer
	axis              axis
	y                 int
}

func (p *picture) draw(t *history.Timeline) {
	p.paragraph(`font-weight="bold"`, "Leader elections, "+period(t))
	p.key(len(t.Stalls) > 0)
	top, ticks := p.y+svgLine/2, p.axis.ticks(1.5*svgCharacter)
	p.y = top
	for _, tick := range ticks {
		p.text(svgMargin+tick.position+4, p.y, `class="faint"`, tick.label)
	}
	p.y += svgLine

	var legends []legend
	for lane := range t.Lanes() {
		legends = append(legends, newLegend(lane))
		p.lane(lane, legends[len(legends)-1])
	}
	for _, tick := range ticks {
		fmt.Fprintf(&p.back, `<path class="grid" d="M%.1f %dV%d"/>`+"\n", svgMargin+tick.position, top, p.y)
	}
	p.stalls(t, top+svgLine)
	p.y += svgLine / 2
	for _, note := range append([]string{"Times are UTC."}, caveats(t, legends)...) {
		p.paragraph(`class="faint"`, note)
	}
}

func (p *picture) key(stalls bool) {
	entries := [][2]string{{"one other", "a leader"}, {"none", "no leader"}, {"two", "two leaders"}, {"unknown", "not known"}}
	if stalls {
		entries = append(entries, [2]string{"stall", "several leaders lost their locks"})
	}
	p.y += svgLine / 3
	x := float64(svgMargin)
	for _, entry := range entries {
		for class := range strings.FieldsSeq(entry[0]) {
			fmt.Fprintf(&p.bars, `<rect class="%s" x="%.1f" y="%d" width="14" height="14"/>`+"\n", class, x, p.y+1)
			x += 14
		}
		p.text(x+6, p.y, "", entry[1])
		x += pixels(entry[1]) + 28
	}
	p.y += svgLine
}

func pixels(text string) float64 { return svgCharacter * float64(twwidth.Width(Text(text))) }

// text writes a line whose top is at y. Escaping for a terminal removes the characters that
// XML forbids.
func (p *picture) text(x float64, y int, attributes, text string) {
	fmt.Fprintf(&p.front, `<text x="%.1f" y="%d"%s>%s</text>`+"\n", x, y+12, strings.TrimRight(" "+attributes, " "), html.EscapeString(Text(text)))
}

func (p *picture) paragraph(attributes, text string) {
	const columns = 130 // of svgCharacter in svgInner
	for _, line := range wrapText(text, columns) {
		p.text(svgMargin, p.y, attributes, line)
		p.y += svgLine
	}
}

func (p *picture) lane(lane history.Lane, l legend) {
	p.y += svgLine / 3
	figures := Count(l.handovers, "handover")
	if l.longestGap != none && l.longestGap != unknown {
		figures += ", longest gap " + l.longestGap
	}
	if pixels(l.name)+pixels(figures)+svgMargin < svgInner {
		p.text(svgWidth-svgMargin, p.y, `class="faint" text-anchor="end"`, figures)
	}
	p.paragraph(`font-weight="bold"`, l.name)

	spans := drawn(lane)
	for i, s := range spans {
		p.label(s, spans[i+1:])
	}
	// The most urgent come last, so that no neighbour covers a narrow one.
	for _, s := range slices.SortedStableFunc(slices.Values(p.visible(spans)), func(a, b history.Span) int { return urgency(a) - urgency(b) }) {
		class := string(s.Leaders)
		if s.Leaders == history.OneLeader && l.index[s.Terms[0].Identity]%2 == 1 {
			class = "other"
		}
		from, width := p.extent(s.Start, s.End)
		tooltip := fmt.Sprintf("%s, for %s: %s", s.Start.UTC().Round(time.Millisecond).Format(time.RFC3339Nano), fullSpan(s.Length()), spanNames(s)[0])
		fmt.Fprintf(&p.bars, `<rect class="%s" x="%.1f" y="%d" width="%.1f" height="%d"><title>%s</title></rect>`+"\n",
			class, from, p.y, width, svgLane, html.EscapeString(abridge(tooltip, 2*widestColumn)))
	}
	p.y += svgLane + svgLine/3
}

func (p *picture) extent(start, end time.Time) (x, width float64) {
	from := max(p.axis.position(start), 0)
	width = max(min(p.axis.position(end), svgInner)-from, svgNarrowest)
	return svgMargin + min(from, svgInner-width), width
}

// spanNames returns what a span can be called, the longest first.
func spanNames(s history.Span) []string {
	ending := func(t *history.Term) string { return t.Name()[strings.LastIndexByte(t.Name(), '-')+1:] }
	switch s.Leaders {
	case history.OneLeader:
		return []string{s.Terms[0].Name(), "…" + ending(s.Terms[0])}
	case history.TwoLeaders:
		return []string{s.Terms[0].Name() + " and " + s.Terms[1].Name(), "…" + ending(s.Terms[0]) + " and …" + ending(s.Terms[1]), "two"}
	case history.NoLeader:
		return []string{"no leader", "none"}
	case history.UnknownLeaders:
	}
	return []string{"not known"}
}

// label writes on a bar the longest of its names that fits. That of a leader may run on
// over unknown time.
func (p *picture) label(s history.Span, later []history.Span) {
	const padding = 5
	class, end := `class="loud"`, s.End
	if s.Leaders == history.OneLeader {
		if class = `class="bar"`; len(later) > 0 && later[0].Leaders == history.UnknownLeaders {
			end = later[0].End
		}
	}
	x, width := p.extent(s.Start, end)
	names := spanNames(s)
	if i := slices.IndexFunc(names, func(name string) bool { return pixels(name)+2*padding <= width }); i >= 0 && s.Leaders != history.UnknownLeaders {
		p.text(x+padding, p.y+(svgLane-svgLine)/2+1, class, names[i])
	}
}

// visible leaves out a span that the narrowest bar of an earlier one of its kind covers, so
// that the size of a lane is bounded.
func (p *picture) visible(spans []history.Span) []history.Span {
	lastPixel := map[history.Leaders]int{}
	return slices.DeleteFunc(spans, func(s history.Span) bool {
		last, drawn := lastPixel[s.Leaders]
		if drawn && int(p.axis.position(s.End)) < last+svgNarrowest {
			return true
		}
		lastPixel[s.Leaders] = int(p.axis.position(s.Start))
		return false
	})
}

// stalls draws a band across the lanes for each, and its name below them if there is room.
func (p *picture) stalls(t *history.Timeline, top int) {
	free := 0.0
	for _, r := range t.Rows() {
		if r.Stall == nil {
			continue
		}
		recovered := r.At.Add(r.Length.Most)
		x, width := p.extent(r.At, snapshot.Latest(r.Stall.End(), recovered))
		what := happened(r, nil)
		fmt.Fprintf(&p.bars, `<rect class="stall" x="%.1f" y="%d" width="%.1f" height="%d" pointer-events="none"/>`+"\n", x, top, width, p.y-top)
		if x = min(x, svgWidth-svgMargin-pixels(what)); x >= max(free, svgMargin) {
			p.text(x, p.y+2, "", what)
			free = x + pixels(what) + svgMargin
		}
	}
	if free > 0 {
		p.y += svgLine
	}
}
