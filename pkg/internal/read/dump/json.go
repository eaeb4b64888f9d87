package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var errNotJSON = errors.New("this is not valid JSON; if the file was edited, dump it again")

// jsonReader decodes one document, an item at a time.
type jsonReader struct {
	*scanner
	decoder *json.Decoder
	// held counts the bytes that are in memory.
	held int
	// lastLine is the line of the last byte that was read.
	lastLine int
}

// Read stops at each closing bracket, so that the decoder takes no text from
// behind its document, and at each line, so that the position is the decoder's.
func (j *jsonReader) Read(p []byte) (int, error) {
	if _, err := j.r.Peek(1); errors.Is(err, io.EOF) {
		return 0, errCutShort
	} else if err != nil {
		return 0, err
	}
	text, _ := j.r.Peek(min(j.r.Buffered(), len(p)))
	if end := bytes.IndexAny(text, "}]\n"); end >= 0 {
		text = text[:end+1]
	}
	j.lastLine = j.at.line
	indent := 0
	if j.at.column == 1 { // Indentation is most of a dump.
		indent = min(indentOf(text), len(text)-1)
	}
	n := copy(p, text[indent:])
	j.consume(text)
	if j.held += len(text); j.held > maxObjectSize {
		return 0, errObjectSize
	}
	return n, nil
}

// jsonDocument consumes an object, or an array of items.
func (s *scanner) jsonDocument() error {
	j := &jsonReader{scanner: s}
	j.decoder = json.NewDecoder(j)
	doc, rest := shape{start: s.at}, map[string]json.RawMessage{}
	open, err := j.decoder.Token()
	if open == json.Delim('[') {
		doc.listed, err = true, j.items()
	} else if err == nil {
		doc.listed, err = j.members(rest)
	}
	switch {
	case errors.As(err, new(*json.SyntaxError)) && strings.Contains(err.Error(), "max depth"):
		return errDepth
	case errors.As(err, new(*json.SyntaxError)): // Its text quotes the input.
		return position{line: j.lastLine}.wrap(errNotJSON)
	case err != nil:
		return err
	}
	return doc.start.wrap(s.sink.document(toJSON(rest), doc))
}

// members consumes the rest of an object, and keeps all of it but its items.
func (j *jsonReader) members(rest map[string]json.RawMessage) (listed bool, err error) {
	for j.decoder.More() {
		key, err := j.decoder.Token()
		if err != nil {
			return false, err
		}
		name, _ := key.(string)
		if name == "items" || name == "Items" && rest["selfLink"] != nil { // See fromInternal.
			listed, err = j.itemsIfArray()
		} else {
			var value json.RawMessage
			err = j.decoder.Decode(&value)
			rest[name] = value
		}
		if err != nil {
			return false, err
		}
	}
	_, err = j.decoder.Token()
	return listed, err
}

// itemsIfArray skips a value of another type, which a custom resource may have.
func (j *jsonReader) itemsIfArray() (listed bool, err error) {
	token, err := j.decoder.Token()
	switch token {
	case json.Delim('['):
		return true, j.items()
	case json.Delim('{'):
		for err == nil && j.decoder.More() {
			if _, err = j.decoder.Token(); err == nil {
				err = j.decoder.Decode(new(json.RawMessage))
			}
		}
		if err == nil {
			_, err = j.decoder.Token()
		}
	}
	return false, err
}

// items consumes the rest of an array.
func (j *jsonReader) items() error {
	var text json.RawMessage
	for held := j.held; j.decoder.More(); j.held = held {
		start := position{line: j.lastLine}
		if err := j.decoder.Decode(&text); err != nil {
			return err
		}
		if err := j.sink.item(text, start, metav1.TypeMeta{}); err != nil {
			return start.wrap(err)
		}
	}
	_, err := j.decoder.Token()
	return err
}
