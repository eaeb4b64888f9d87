package render

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"unicode/utf16"
)

// JSON writes v indented as kubectl does.
func JSON[T any](w io.Writer, v T) error { return writeJSON(w, v, "    ") }

// JSONLine writes v on one line, in one write.
func JSONLine[T any](w io.Writer, v T) error { return writeJSON(w, v, "") }

// writeJSON also escapes the unsafe characters that encoding/json leaves raw.
// They occur only in strings, where that changes no value.
func writeJSON[T any](w io.Writer, v T, indent string) error {
	var encoded bytes.Buffer
	enc := json.NewEncoder(&encoded)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	if err := enc.Encode(v); err != nil {
		return err
	}
	text := encoded.Bytes()
	if raw := func(r rune) bool { return r > '~' && unsafe(r) }; bytes.ContainsFunc(text, raw) {
		text = nil
		for _, r := range encoded.String() {
			if !raw(r) {
				text = append(text, string(r)...)
				continue
			}
			for _, unit := range utf16.Encode([]rune{r}) {
				text = fmt.Appendf(text, `\u%04x`, unit)
			}
		}
	}
	_, err := w.Write(text)
	return err
}
