package render

import (
	"bufio"
	"errors"
	"fmt"
	"io"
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

func BenchmarkTable(b *testing.B) {
	var rows [][]Cell
	for i := range 2200 {
		rows = append(rows, Cells(fmt.Sprint("namespace-", i%500), fmt.Sprint("controller-", i), "Lease", fmt.Sprint("controller-6c9d7f8b54-", i), "2s", "3", "Held"))
	}
	b.Run("tablewriter", func(b *testing.B) {
		for b.Loop() {
			_ = writeRows(bufio.NewWriter(io.Discard), Palette{}, rows)
		}
	})
	b.Run("padRows", func(b *testing.B) {
		for b.Loop() {
			padRows(bufio.NewWriter(io.Discard), Palette{}, rows)
		}
	})
}
