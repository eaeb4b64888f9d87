package render_test

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type chartStep struct {
	after time.Duration
	kind  history.ChangeType
	to    string
}

func chartOfSteps(t *testing.T, name string, steps ...chartStep) *history.Timeline {
	t.Helper()
	recording := &history.Recording{}
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
	for _, s := range steps {
		now = now.Add(s.after)
		recording.Add(history.Change{Election: snapshot.Key{Namespace: "shop", Name: name}, Time: now, Type: s.kind, To: s.to, From: "z"})
	}
	return history.NewTimeline(nil, []*history.Recording{recording}, history.Filter{})
}

func drawChart(t *testing.T, chart *history.Timeline, width int) (text, svg string) {
	t.Helper()
	var plain, coloured, onTerminal, picture, markdown strings.Builder
	if err := errors.Join(
		render.TextChart(&plain, render.Palette{}, chart, width),
		render.TextChart(&coloured, render.Palette{Enabled: true}, chart, width),
		render.TextChart(&onTerminal, render.Palette{Width: width / 2}, chart, width),
		render.SVGChart(&picture, chart),
		render.Markdown(&markdown, chart),
	); err != nil {
		t.Fatal(err)
	}
	if stripped := regexp.MustCompile("\x1b\\[[0-9;]*m").ReplaceAllString(coloured.String(), ""); stripped != plain.String() || stripped == coloured.String() {
		t.Errorf("colour must add colour and nothing else:\n%q\n%q", &plain, &coloured)
	}
	if onTerminal.String() != plain.String() {
		t.Errorf("a narrower terminal changes a chart of a given width:\n%s\n%s", &plain, &onTerminal)
	}
	if outside := regexp.MustCompile("`[^`|\n]+`").ReplaceAllString(markdown.String(), ""); strings.ContainsAny(outside, "`<[@\x1b") {
		t.Errorf("markup outside code spans:\n%s", &markdown)
	}
	return plain.String(), picture.String()
}

func TestShortTroubleShowsOnALongAxis(t *testing.T) {
	const month, blink = 30 * 24 * time.Hour, time.Millisecond
	steps := []chartStep{
		{0, history.Observed, "a"}, {month, history.Released, ""}, {blink, history.Elected, "b"}, {month, history.SplitBrain, "b"}, {blink, history.Resolved, "b"},
		{month, history.Blind, ""}, {blink, history.Sighted, ""}, {month, history.Expired, ""}, {blink, history.Elected, "c"},
	}
	text, svg := drawChart(t, chartOfSteps(t, "cart", steps...), 80)
	if !regexp.MustCompile(`(?m)^shop/cart  A+_B+!B+\?B+_D$`).MatchString(text) || !strings.Contains(text, "99.9%") {
		t.Errorf("something is hidden:\n%s", text)
	}
	if slivers := strings.Count(svg, `width="3.0"`); slivers != 5 {
		t.Errorf("%d slivers, want 5:\n%s", slivers, svg)
	}

	// With more changes than columns, the worst in each remains.
	flaps := slices.Repeat([]chartStep{{time.Second, history.Released, ""}, {time.Second, history.Elected, "a"}}, 200)
	text, _ = drawChart(t, chartOfSteps(t, "cart", slices.Concat(flaps, []chartStep{{time.Second, history.SplitBrain, "a"}, {blink, history.Resolved, "a"}}, flaps)...), 80)
	if !regexp.MustCompile(`(?m)^shop/cart  _+!_+$`).MatchString(text) {
		t.Errorf("the split brain is hidden:\n%s", text)
	}
}

func TestChartsFitAndKeepTextAsText(t *testing.T) {
	for _, hostile := range []string{
		"a\x1b[2J\r\n\u202e\x00\uffff", `</text><script>alert("&")</script>]]>`, strings.Repeat("長", 300), "e" + strings.Repeat("\u0301", 5000), "x", "`|@all [a](b)",
	} {
		for _, length := range []time.Duration{0, time.Minute, 100 * 365 * 24 * time.Hour} {
			chart := chartOfSteps(t, hostile, chartStep{0, history.Observed, hostile}, chartStep{length, history.SplitBrain, hostile}, chartStep{0, history.Yielding, ""})
			for _, width := range []int{40, 57, 80, 1000} {
				text, svg := drawChart(t, chart, width)
				for line := range strings.SplitSeq(text, "\n") {
					if twwidth.Width(line) > width || render.Text(line) != line {
						t.Fatalf("not safe, or wider than %d: %q", width, line)
					}
				}
				checkOnlyShapes(t, svg)
			}
		}
	}
}

func checkOnlyShapes(t *testing.T, svg string) {
	t.Helper()
	for dec := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return
		}
		if err != nil {
			t.Fatalf("%v in:\n%s", err, svg)
		}
		if e, ok := token.(xml.StartElement); ok && !slices.Contains([]string{"svg", "title", "style", "pattern", "rect", "path", "text"}, e.Name.Local) {
			t.Fatalf("element %s in:\n%s", e.Name.Local, svg)
		}
	}
}

// BenchmarkChartMemory draws n elections through n losses of connection, which take
// 3n lines of a recording. The peak heap has to grow as n does, and not as its square.
func BenchmarkChartMemory(b *testing.B) {
	for _, n := range []int{300, 3000} {
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			recording, start := &history.Recording{}, time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)
			for i := range n {
				recording.Add(history.Change{Election: snapshot.Key{Namespace: "shop", Name: fmt.Sprint(i)}, Time: start, Type: history.Observed, To: "a"})
			}
			for i := range 2 * n {
				recording.Add(history.Change{Time: start.Add(time.Duration(i+1) * time.Second), Type: []history.ChangeType{history.Blind, history.Sighted}[i%2]})
			}
			var peak peakHeap
			for b.Loop() {
				if err := render.TextChart(&peak, render.Palette{}, history.NewTimeline(nil, []*history.Recording{recording}, history.Filter{}), 100); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}

// peakHeap is a writer that notes the most heap in use at any write.
type peakHeap uint64

func (p *peakHeap) Write(text []byte) (int, error) {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	*p = max(*p, peakHeap(stats.HeapAlloc))
	return len(text), nil
}
