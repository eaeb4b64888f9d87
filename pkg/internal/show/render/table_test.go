package render

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

func TestTablesFitATerminal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := []string{"a", "cart-6c9d7f8b54-x2k7q,cart-old-6c9d7f8b54-m4n8p", "<none> (was x)", "é", strings.Repeat("指导者", 20), "\x1b[2J", "a\nb", strings.Repeat("x", 900)}
	for range 200 {
		rows, columns := make([][]Cell, 1+random.IntN(8)), 1+random.IntN(4)
		for i := range rows {
			for range columns {
				rows[i] = append(rows[i], Cell{texts[random.IntN(len(texts))], Tone(random.IntN(3))})
			}
			rows[i] = append(rows[i], Cell{Text: "SplitBrain"})
		}
		var out strings.Builder
		palette := Palette{Enabled: random.IntN(2) == 0, Width: 70 + random.IntN(60)}
		if err := Table(&out, palette, rows); err != nil || strings.Count(out.String(), " SplitBrain\n") != len(rows) {
			t.Fatalf("%v: the last column is not whole:\n%s", err, &out)
		}
		fits(t, out.String(), palette.Width)
	}
}

func fits(t *testing.T, text string, width int) {
	t.Helper()
	for line := range strings.Lines(text) {
		if twwidth.Width(strings.TrimSuffix(line, "\n")) > width {
			t.Fatalf("wider than %d:\n%s", width, text)
		}
	}
}

func TestATableInParts(t *testing.T) {
	var out strings.Builder
	table := TableStream{Out: &out, Palette: Palette{Width: 40}, Headers: []string{"NAME", "LOCK", "LEADER", "STATE"}, Spare: []string{"LOCK"}, NarrowFirst: "LEADER"}
	for _, part := range [][][]Cell{
		{Cells("cart", "Lease,ConfigMap", "cart-6c9d7f8b54-x2k7q (gone)", "Held")},
		{Cells("cart", "Lease", "<none>", "Expired")},
	} {
		if err := table.Write(part); err != nil {
			t.Fatal(err)
		}
	}
	want := `NAME  LEADER                       STATE
cart  cart-6c9d7f8b54-x2k7q        Held
      (gone)
cart  <none>                     Expired
`
	if out.String() != want || !table.Shortened {
		t.Errorf("got\n%s", &out)
	}
}

func TestWrap(t *testing.T) {
	for text, want := range map[string]string{
		"short": "Note: short\n",
		"a sentence that is longer than the line is":          "Note: a sentence that is\n      longer than the line is\n",
		"the holder cart-6c9d7f8b54-x2k7q_849ca9 leads":       "Note: the holder\n  cart-6c9d7f8b54-x2k7q_849ca9\n      leads\n",
		"see: kubectl logs 'a b c d' --previous -n shop":      "Note: see:\n      kubectl logs 'a b c d' \\\n        --previous -n shop\n",
		"kubectl leader yield blocks it, for another minute.": "Note: kubectl leader yield\n      blocks it, for another\n      minute.\n",
	} {
		var narrow, piped strings.Builder
		Palette{Width: 30}.Wrap(&narrow, "Note: ", text)
		Palette{}.Wrap(&piped, "Note: ", text)
		if narrow.String() != want || piped.String() != "Note: "+text+"\n" {
			t.Errorf("got\n%s%s", &narrow, &piped)
		}
	}
}

func TestText(t *testing.T) {
	for in, want := range map[string]string{
		"cart-0 é 指": "cart-0 é 指", "a\x1b[2J\r\n\t": `a\x1b[2J\r\n\t`, "\u009b\u202e\u200b\x7f": `\u009b\u202e\u200b\x7f`, "\xff": `\ufffd`,
	} {
		if got := Text(in); got != want {
			t.Errorf("Text(%q) = %s, want %s", in, got, want)
		}
	}
}

func TestOneWideCellPadsNoOtherRow(t *testing.T) {
	wide := strings.Repeat("x", 200_000)
	var out strings.Builder
	if err := Table(&out, Palette{}, [][]Cell{Cells("NAME", "HOLDER", "STATE"), Cells("a", wide, "Held"), Cells("b", "b-0", "Held")}); err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Replace(out.String(), wide, "WIDE", 1), "NAME   HOLDER   STATE\na      WIDE   Held\nb      b-0      Held\n"; got != want {
		t.Errorf("got %.200q, want %q", got, want)
	}
}
