package lab

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func TestOverlapsAndGaps(t *testing.T) {
	t.Parallel()
	const open = -1
	for name, test := range map[string]struct {
		spans          [][2]int // seconds, of pods a, b, c
		overlaps, gaps []string
	}{
		"none":          {},
		"handover":      {spans: [][2]int{{0, 3}, {5, open}}, gaps: []string{"a b 2s"}},
		"back to back":  {spans: [][2]int{{0, 3}, {3, 4}}},
		"late stop":     {spans: [][2]int{{0, 5}, {3, open}}, overlaps: []string{"a b 2s"}},
		"never stopped": {spans: [][2]int{{0, open}, {1, 2}, {4, 7}}, overlaps: []string{"a b 1s", "a c 3s"}},
		"nested":        {spans: [][2]int{{0, 6}, {1, 2}, {9, 10}}, overlaps: []string{"a b 1s"}, gaps: []string{"a c 3s"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			origin := time.Now().Add(-time.Hour)
			var terms Terms
			for i, span := range test.spans {
				term := Term{Pod: string(rune('a' + i)), Start: origin.Add(time.Duration(span[0]) * time.Second)}
				if span[1] != open {
					term.End = origin.Add(time.Duration(span[1]) * time.Second)
				}
				terms.terms = append(terms.terms, term)
			}

			var overlaps, gaps []string
			for _, o := range terms.Overlaps() {
				overlaps = append(overlaps, fmt.Sprintf("%s %s %s", o.First.Pod, o.Second.Pod, o.Duration))
			}
			for _, g := range terms.Gaps() {
				gaps = append(gaps, fmt.Sprintf("%s %s %s", g.From.Pod, g.To.Pod, g.Duration))
			}
			if !slices.Equal(overlaps, test.overlaps) || !slices.Equal(gaps, test.gaps) {
				t.Errorf("overlaps %q and gaps %q, want %q and %q", overlaps, gaps, test.overlaps, test.gaps)
			}
		})
	}
}
