package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
)

var errNotJSON = errors.New("this is not valid JSON; if the file was edited, dump it again")

// jsonDocument consumes an object, or an array of items.
func (s *scanner) jsonDocument() error {
	open, err := s.jsonNext()
	if err != nil {
		return err
	}
	doc, rest := shape{start: s.at}, []byte("{")
	if open == '[' {
		doc.listed, err = true, s.jsonItems()
	} else {
		err = s.jsonSequence('}', func() error {
			rest, err = s.jsonMember(rest, &doc)
			return err
		})
	}
	if err != nil {
		return err
	}
	doc.end = s.at
	return doc.start.wrap(s.sink.document(append(bytes.TrimSuffix(rest, []byte(",")), '}'), doc))
}

// jsonMember appends a key and its value to rest, unless they are the items.
func (s *scanner) jsonMember(rest []byte, doc *shape) ([]byte, error) {
	key, err := s.jsonValue()
	if err != nil {
		return nil, err
	}
	name := string(key)
	colon, err := s.jsonNext()
	if err != nil {
		return nil, err
	}
	if colon != ':' || name[0] != '"' {
		return nil, errNotJSON
	}
	s.consume([]byte{colon})
	if first, err := s.jsonNext(); err == nil && first == '[' && name == `"items"` {
		doc.listed = true
		return rest, s.jsonItems()
	}
	value, err := s.jsonValue()
	if len(rest)+len(name)+len(value) > maxObjectSize {
		err = errObjectSize
	}
	return append(append(append(rest, name+":"...), value...), ','), err
}

func (s *scanner) jsonItems() error {
	return s.jsonSequence(']', func() error {
		start := position{line: s.at.line}
		text, err := s.jsonValue()
		if err != nil {
			return err
		}
		return start.wrap(s.sink.item(text, start))
	})
}

// jsonSequence consumes brackets, and calls element at each thing between them.
func (s *scanner) jsonSequence(closing byte, element func() error) error {
	s.consume([]byte{' '})
	for first := true; ; first = false {
		next, err := s.jsonNext()
		switch {
		case err != nil:
			return err
		case next == closing:
			s.consume([]byte{next})
			return nil
		case first:
		case next != ',':
			return errNotJSON
		default:
			s.consume([]byte{next})
			if _, err := s.jsonNext(); err != nil {
				return err
			}
		}
		if err := element(); err != nil {
			return err
		}
	}
}

// jsonNext skips white space, and returns the byte that follows.
func (s *scanner) jsonNext() (byte, error) {
	for {
		window, err := s.window()
		if err != nil {
			return 0, err
		}
		rest := bytes.TrimLeft(window, " \t\r\n")
		if s.consume(window[:len(window)-len(rest)]); len(rest) > 0 {
			return rest[0], nil
		}
	}
}

// window returns what is buffered, in the middle of a document.
func (s *scanner) window() ([]byte, error) {
	if _, err := s.r.Peek(1); errors.Is(err, io.EOF) {
		return nil, errCutShort
	} else if err != nil {
		return nil, err
	}
	return s.r.Peek(s.r.Buffered())
}

// jsonValue consumes a value and returns it, well-formed and valid until the next
// read. It drops indentation, which is most of a dump, but keeps the lines.
func (s *scanner) jsonValue() ([]byte, error) {
	start, bounds := s.at, jsonBounds{text: s.buffer[:0]}
	for size := 0; !bounds.done; {
		window, err := s.window()
		if err != nil {
			return nil, err
		}
		n := bounds.take(window)
		s.consume(window[:n])
		switch size += n; {
		case bounds.depth > maxDepth:
			return nil, errDepth
		case size > maxObjectSize:
			return nil, start.wrap(errObjectSize)
		}
	}
	s.buffer = bounds.text
	if json.Valid(s.buffer) {
		return s.buffer, nil
	}
	var syntax *json.SyntaxError
	if errors.As(json.Unmarshal(s.buffer, new(struct{})), &syntax) {
		before := s.buffer[:max(syntax.Offset-1, 0)]
		start.column += len(before)
		if lines := bytes.Count(before, []byte("\n")); lines > 0 {
			start = position{line: start.line + lines}
		}
	}
	return nil, start.wrap(errNotJSON)
}

// jsonBounds finds the end of one value.
type jsonBounds struct {
	text                          []byte
	depth                         int
	quoted, escaped, indent, done bool
}

// take returns how many bytes of window belong to the value.
func (b *jsonBounds) take(window []byte) int {
	for i, c := range window {
		if b.indent && c == ' ' {
			continue
		}
		b.indent = false
		switch {
		case b.escaped:
			b.escaped = false
		case b.quoted:
			b.escaped, b.quoted = c == '\\', c != '"'
			b.done = c == '\n' || !b.quoted && b.depth == 0 // No string has a line break.
		case c == '"':
			b.quoted = true
		case c == '{' || c == '[':
			b.depth++
			b.done = b.depth > maxDepth
		case b.depth == 0 && (c == ',' || c == '}' || c == ']' || isSpace(c)):
			b.done = true
			return i
		case c == '}' || c == ']':
			b.depth--
			b.done = b.depth == 0
		case c == '\n':
			b.indent = true
		}
		if b.text = append(b.text, c); b.done {
			return i + 1
		}
	}
	return len(window)
}
