package render

import (
	"bufio"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestLongTablesLookLikeShortOnes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	texts := []string{"a", "cart-6c9d7f8b54", "<none> (was x)", "é", "指导者", "\x1b[2J", "a\nb"}
	for range 50 {
		rows, columns := make([][]Cell, 1+random.IntN(8)), 1+random.IntN(5)
		for i := range rows {
			for range columns {
				rows[i] = append(rows[i], Cell{texts[random.IntN(len(texts))], Tone(random.IntN(3))})
			}
		}
		var short, long strings.Builder
		palette, a, b := Palette{Enabled: random.IntN(2) == 0}, bufio.NewWriter(&short), bufio.NewWriter(&long)
		padRows(b, palette, rows)
		if err := errors.Join(writeRows(a, palette, rows), a.Flush(), b.Flush()); err != nil || short.String() != long.String() {
			t.Fatalf("%v\ntablewriter:\n%s\npadded:\n%s", err, &short, &long)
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
