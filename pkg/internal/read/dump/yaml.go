package dump

import (
	"bytes"
	"errors"
	"io"
	"regexp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

// In block style, everything in an item is indented deeper than its dash, so a
// list can be cut into items without being parsed.

var (
	topKey      = regexp.MustCompile(`^["']?([\w./-]+)["']?:(\s|$)`)
	proseStart  = regexp.MustCompile(`^[^\s#-]|^--\s*$`)
	indentedKey = regexp.MustCompile(`^ +\w+:`)
	itemsKey    = regexp.MustCompile(`^["']?items["']?:\s*(#.*)?$`)
)

// excerpt is lines of YAML from a file.
type excerpt struct {
	text []byte
	// first is the number of the first line in the file. After the first kept
	// lines of text, omitted lines of the file are left out.
	first, kept, omitted int
}

// position returns where in the file the nth line of text is.
func (e *excerpt) position(n int) position {
	if n > e.kept {
		n += e.omitted
	}
	return position{line: e.first + n - 1}
}

// yamlDocument consumes a document that is indented by margin as a whole. Besides
// at a separator, it ends at a prompt, and where a key comes again, as it does
// in the output of several commands.
func (s *scanner) yamlDocument(margin int) error {
	doc := shape{start: position{line: s.at.line}}
	rest, keys := excerpt{first: s.at.line}, sets.New[string]()
	s.yaml.anchored = nil
	for {
		line, err := s.peekYAML(margin)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
		if len(rest.text) == 0 && isToken(line, "-") {
			doc.listed, rest.text = true, []byte("{}")
			if err := s.yamlItems(margin); err != nil {
				return err
			}
			break
		}
		if fenceLine.Match(line) && !isObject(keys) {
			break
		}
		var key string
		if indentOf(line) == 0 {
			if match := topKey.FindSubmatch(line); match != nil {
				key = string(match[1])
			}
			if len(rest.text) > 0 && (keys.Has(key) || endsYAML(line) || s.atProse(line, rest.text)) {
				break
			}
		}
		items := key == "items" && itemsKey.Match(line)
		if err := s.readYAML(&rest, margin); err != nil {
			return err
		}
		if key != "" {
			keys.Insert(key)
		}
		if items {
			from := s.at.line
			if err := s.yamlItems(margin); err != nil {
				return err
			}
			doc.listed, rest.kept, rest.omitted = true, from-rest.first, s.at.line-from
		}
	}
	if doc.openEnd = s.at.line; s.at.column == 1 {
		doc.openEnd--
	}
	text, err := s.yaml.document(&rest)
	if errors.Is(err, errNotYAML) && !isObject(keys) && !bytes.Contains(rest.text, []byte("apiVersion")) {
		s.sink.sawText = true // It was a sentence with a colon.
		return nil
	} else if err != nil {
		return err
	}
	return doc.start.wrap(s.sink.document(text, doc))
}

func isObject(keys sets.Set[string]) bool {
	return keys.HasAny("apiVersion", "kind", "metadata", "spec", "data", "items", "object")
}

func endsYAML(line []byte) bool {
	return isSeparator(line) || chatter.Match(line) || bytes.HasPrefix(line, logsStart) || bytes.HasPrefix(line, []byte("{"))
}

// atProse reports whether the next line is what somebody wrote after a dump, and
// not a value that a mail program has wrapped.
func (s *scanner) atProse(line, before []byte) bool {
	ahead, _ := s.peek()
	_, following, _ := bytes.Cut(ahead, []byte("\n"))
	return proseStart.Match(line) && !yamlStart.Match(line) && !bytes.HasPrefix(bytes.TrimSpace(before), []byte("{")) &&
		(describeHeading.Match(line) || !bytes.HasSuffix(bytes.TrimRight(before, " \r\n"), []byte(":")) && !indentedKey.Match(following))
}

// yamlItems consumes a block sequence, if one follows.
func (s *scanner) yamlItems(margin int) error {
	var item excerpt
	dash := -1
	for {
		line, err := s.peekYAML(margin)
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		indent := indentOf(line)
		content := bytes.TrimSpace(line)
		blank := err == nil && (len(content) == 0 || content[0] == '#')
		if !blank && (dash < 0 || indent <= dash) {
			if dash >= 0 {
				if err := s.yamlItem(&item); err != nil {
					return err
				}
			}
			if !isToken(content, "-") || indent < dash {
				return nil
			}
			dash, item = indent, excerpt{text: item.text[:0], first: s.at.line}
		}
		if err := s.readYAML(&item, margin); err != nil {
			return err
		}
	}
}

func (s *scanner) yamlItem(item *excerpt) error {
	text, err := s.yaml.item(item)
	if err != nil {
		return err
	}
	start := item.position(1)
	return start.wrap(s.sink.item(text, start, metav1.TypeMeta{}))
}

// peekYAML returns the start of the next line, without the margin.
func (s *scanner) peekYAML(margin int) ([]byte, error) {
	ahead, err := s.peek()
	return outdent(firstLine(ahead), margin), err
}

// readYAML moves the next line to e.
func (s *scanner) readYAML(e *excerpt, margin int) error {
	line, err := s.readLine()
	if e.text = append(e.text, outdent(line, margin)...); len(e.text) > maxObjectSize {
		return e.position(1).wrap(errObjectSize)
	}
	return err
}

func outdent(line []byte, margin int) []byte { return line[min(margin, indentOf(line)):] }
