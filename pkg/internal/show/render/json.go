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
func JSON[T any](w io.Writer, v T) error {
	var line, indented bytes.Buffer
	if err := JSONLine(&line, v); err != nil {
		return err
	}
	// An Encoder would grow its buffer again and again, and leave five times as much garbage.
	indented.Grow(3 * line.Len())
	if err := json.Indent(&indented, line.Bytes(), "", "    "); err != nil {
		return err
	}
	_, err := indented.WriteTo(w)
	return err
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
