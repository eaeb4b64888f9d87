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
func JSON[T any](w io.Writer, v T) error { return newJSONEncoder[T]("", indent).write(w, v) }

// JSONLine writes v on one line, in one write.
func JSONLine[T any](w io.Writer, v T) error { return newJSONEncoder[T]("", "").write(w, v) }

// jsonEncoder also escapes the unsafe characters that encoding/json leaves raw.
// They occur only in strings, where that changes no value.
type jsonEncoder[T any] struct {
	encoder *json.Encoder
	encoded bytes.Buffer
}

func newJSONEncoder[T any](prefix, indent string) *jsonEncoder[T] {
	e := &jsonEncoder[T]{}
	e.encoder = json.NewEncoder(&e.encoded)
	e.encoder.SetEscapeHTML(false)
	e.encoder.SetIndent(prefix, indent)
	return e
}

// encode returns text that ends with a line break, and is valid until the next call.
func (e *jsonEncoder[T]) encode(v T) (text []byte, err error) {
	e.encoded.Reset()
	if err := e.encoder.Encode(v); err != nil || !slices.ContainsFunc(e.encoded.Bytes(), func(b byte) bool { return b > '~' }) {
		return e.encoded.Bytes(), err
	}
	for _, r := range e.encoded.String() {
		if r <= '~' || !unsafe(r) {
			text = utf8.AppendRune(text, r)
			continue
		}
		for _, unit := range utf16.Encode([]rune{r}) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return text, nil
}

func (e *jsonEncoder[T]) write(w io.Writer, v T) error {
	text, err := e.encode(v)
	if err == nil {
		_, err = w.Write(text)
	}
	return err
}

// JSONList is JSON for a list, which it encodes one item at a time to save memory.
func JSONList[Item any](w io.Writer, list report.List[Item]) error {
	items := list.Items
	if len(items) == 0 {
		return JSON(w, list)
	}
	var head bytes.Buffer
	list.Items = items[:0]
	if err := JSON(&head, list); err != nil {
		return err
	}

	out := bufio.NewWriterSize(w, 64<<10)
	fmt.Fprint(out, strings.TrimSuffix(head.String(), "]\n}\n")) // The items come last.
	item := newJSONEncoder[*Item](indent+indent, indent)
	for i := range items {
		text, err := item.encode(&items[i])
		if err != nil {
			return err
		}
		if i > 0 {
			fmt.Fprint(out, ",")
		}
		fmt.Fprintf(out, "\n%s%s", indent+indent, text[:len(text)-1])
	}
	fmt.Fprint(out, "\n"+indent+"]\n}\n")
	return out.Flush()
}
