package render

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

const indent = "    "

// JSON writes v indented as kubectl does.
func JSON[T any](w io.Writer, v T) error { return newJSONEncoder(w, "", indent).Encode(v) }

// JSONLine writes v on one line, in one write.
func JSONLine[T any](w io.Writer, v T) error { return newJSONEncoder(w, "", "").Encode(v) }

func newJSONEncoder(w io.Writer, prefix, indent string) *json.Encoder {
	encoder := json.NewEncoder(safeJSON{w})
	encoder.SetEscapeHTML(false)
	encoder.SetIndent(prefix, indent)
	return encoder
}

// safeJSON takes whole values, and escapes the unsafe characters that encoding/json leaves
// raw. They occur only in strings, where that changes no value.
type safeJSON struct{ io.Writer }

func (w safeJSON) Write(encoded []byte) (int, error) {
	if !slices.ContainsFunc(encoded, func(b byte) bool { return b > '~' }) {
		return w.Writer.Write(encoded)
	}
	var text []byte
	for _, r := range string(encoded) {
		if r <= '~' || !unsafe(r) {
			text = utf8.AppendRune(text, r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	_, err := w.Writer.Write(text)
	return len(encoded), err
}

// JSONList is JSON for a list, which it encodes one item at a time to save memory.
func JSONList[Item any](w io.Writer, list report.List[Item]) error {
	items := list.Items
	if len(items) == 0 {
		return JSON(w, list)
	}
	var part bytes.Buffer
	list.Items = items[:0]
	if err := JSON(&part, list); err != nil {
		return err
	}
	out, item := bufio.NewWriterSize(w, 64<<10), newJSONEncoder(&part, indent+indent, indent)
	before := strings.TrimSuffix(part.String(), "]\n}\n") // The items come last.
	for i := range items {
		part.Reset()
		if err := item.Encode(&items[i]); err != nil {
			return err
		}
		fmt.Fprintf(out, "%s\n%s%s", before, indent+indent, part.Bytes()[:part.Len()-1])
		before = ","
	}
	fmt.Fprint(out, "\n"+indent+"]\n}\n")
	return out.Flush()
}
