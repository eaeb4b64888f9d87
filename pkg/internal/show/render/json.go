package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"unicode/utf16"
	"unicode/utf8"
)

// JSON writes v indented as kubectl does.
func JSON[T any](w io.Writer, v T) error { return JSONLine(indenter{w}, v) }

// indenter takes whole values. An Encoder that indents grows its buffer again and again, and
// leaves five times as much garbage.
type indenter struct{ io.Writer }

func (w indenter) Write(line []byte) (int, error) {
	indented := bytes.NewBuffer(make([]byte, 0, 3*len(line)))
	err := json.Indent(indented, line, "", "    ")
	if err == nil {
		_, err = indented.WriteTo(w.Writer)
	}
	return len(line), err
}

// JSONLine writes v on one line, in one write.
func JSONLine[T any](w io.Writer, v T) error {
	encoder := json.NewEncoder(safeJSON{w})
	encoder.SetEscapeHTML(false)
	return encoder.Encode(v)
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
