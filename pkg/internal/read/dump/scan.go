package dump

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"regexp"
)

// shape is what the scanner knows of a document.
type shape struct {
	start position
	// listed is set if its items were passed one by one.
	listed bool
	// openEnd is its last line if its syntax does not show whether it is complete, or else 0.
	openEnd int
}

// scanner cuts text into JSON and YAML documents, and their lists into items. It
// finds only the bounds; the libraries parse what is between them, which they
// could not do for a whole dump without holding all of it.
type scanner struct {
	r *bufio.Reader
	// sink receives JSON that may be malformed, and is valid only during the call.
	sink *source
	// at is the position of the next byte.
	at     position
	buffer []byte
	// table is that of the last heading of kubectl get.
	table table
	yaml  yamlConverter
}

// lookahead is enough of a line to tell what it is.
const lookahead = 512

var (
	jsonStart = regexp.MustCompile(`^[ \t]*(\{\s*("|\}|$)|\[\s*(\{\s*("|\}|$)|\]|$))`)
	yamlStart = regexp.MustCompile(`^ *(\{\s*($|#|["']?\w+["']?:\s)|- +\S+:(\s|$)|-\s*$|["']?[a-z][\w./-]*["']?:(\s|$))`)
	// sentence looks like YAML, but no object begins with a value of several words.
	sentence = regexp.MustCompile(`^ *(- +)?[\w./-]+: +[^\s{[#&!]\S* +[^\s#]`)
	// chatter is what gets copied along with a dump: prompts, with or without a
	// command, Markdown's fences, and what kubectl prints to standard error.
	chatter = regexp.MustCompile("^(```|~~~|Warning: |[Ee]rror( from server.*?)?: |No resources found|[IWE]\\d{4} |" +
		`[$%❯➜](\s|$)|(\(\S+\) )?(PS |[A-Z]:\\|\[?[\w.-]+@[\w.-]+|\w*sh-\d).*[$#%>](\s|$)|(kubectl|oc) )`)
	// Between these, kubectl cluster-info dump prints the logs of a container.
	logsStart, logsEnd = []byte("==== START logs for container "), []byte("==== END logs for container ")
)

func scan(r *bufio.Reader, to *source) error {
	s := &scanner{r: bufio.NewReaderSize(&unquoter{r: r}, bufferSize), sink: to, at: position{1, 1}}
	for {
		if err := s.scanNext(); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return s.at.wrap(err)
		}
	}
}

// scanNext consumes a document, or a line between documents.
func (s *scanner) scanNext() error {
	ahead, err := s.peek()
	if err != nil {
		return err
	}
	line := firstLine(ahead)
	switch {
	case len(bytes.TrimSpace(line)) == 0:
		_, err = s.readLine()
		return err
	case isSeparator(line):
		s.consume(line[:min(len(line), len("--- "))])
		return nil
	case jsonStart.Match(ahead):
		return s.jsonDocument()
	case bytes.HasPrefix(line, logsStart):
		return s.containerLog(string(line))
	case describeHeading.Match(line):
		return s.description()
	case tableHeading.Match(line):
		s.table = tableOf(string(line))
		s.sink.sawPrinted = s.sink.sawPrinted || s.table.holder == 0
	case yamlStart.Match(line) && !chatter.Match(line) && !sentence.Match(line):
		return s.yamlDocument(indentOf(line))
	}
	s.sink.sawText = true
	if s.sink.failedAt == 0 && kubectlFailure.Match(line) {
		s.sink.failedAt = s.at.line
	}
	if line, err = s.readLine(); err == nil {
		_, err = s.sink.log.Write(line)
	}
	if s.table.holder > 0 {
		if lease, deleted := s.table.row(string(line)); lease != nil {
			s.sink.row(lease, deleted)
		}
	}
	return err
}

// containerLog consumes the log of one container in kubectl cluster-info dump.
func (s *scanner) containerLog(heading string) (err error) {
	log := s.sink.newLog(heading)
	defer s.sink.endLog(log)
	for line := []byte(nil); err == nil && !bytes.Contains(line, logsEnd); {
		if line, err = s.readLine(); err == nil {
			_, err = log.Write(line)
		}
	}
	return err
}

// description consumes the output of kubectl describe for one object.
func (s *scanner) description() error {
	start, size := position{line: s.at.line}, 0
	var lines []string
	for {
		ahead, err := s.peek()
		next := firstLine(ahead)
		if err != nil || len(lines) > 0 && (len(bytes.TrimSpace(next)) == 0 || chatter.Match(next) || fenceLine.Match(next) || isSeparator(next) || jsonStart.Match(ahead) ||
			indentOf(next) <= indentOf([]byte(lines[0])) && (describeHeading.Match(next) || bytes.HasPrefix(next, []byte("apiVersion:")))) {
			break
		}
		line, err := s.readLine()
		if size += len(line); size > maxObjectSize {
			err = errObjectSize
		}
		if err != nil {
			return err
		}
		lines = append(lines, string(line))
	}
	text, isLease := describedLease(lines)
	if !isLease {
		s.sink.sawPrinted = true
		return nil
	}
	return start.wrap(s.sink.document(text, shape{start: start}))
}

// peek returns the next few bytes, or an error if there are none.
func (s *scanner) peek() ([]byte, error) {
	ahead, err := s.r.Peek(lookahead)
	if len(ahead) == 0 {
		return nil, err
	}
	return ahead, nil
}

// consume moves past bytes that were peeked at.
func (s *scanner) consume(peeked []byte) {
	s.advance(peeked)
	_, _ = s.r.Discard(len(peeked)) // They are in the buffer.
}

func (s *scanner) advance(text []byte) {
	if last := bytes.LastIndexByte(text, '\n'); last >= 0 {
		s.at = position{s.at.line + bytes.Count(text, []byte("\n")), len(text) - last}
	} else {
		s.at.column += len(text)
	}
}

// readLine returns a line with its end, which is valid until the next read.
func (s *scanner) readLine() ([]byte, error) {
	line, err := s.r.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		s.buffer = append(s.buffer[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			if line, err = s.r.ReadSlice('\n'); len(s.buffer)+len(line) > maxObjectSize {
				return nil, errObjectSize
			}
			s.buffer = append(s.buffer, line...)
		}
		line = s.buffer
	}
	s.advance(line)
	if errors.Is(err, io.EOF) && len(line) > 0 {
		err = nil
	}
	return line, err
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return line
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " ")) }

func isSeparator(line []byte) bool { return isToken(line, "---") || isToken(line, "...") }

// isToken reports whether token is the first word of line.
func isToken(line []byte, token string) bool {
	rest, found := bytes.CutPrefix(line, []byte(token))
	return found && (len(rest) == 0 || isSpace(rest[0]))
}

func isSpace(b byte) bool { return b == ' ' || b == '\n' || b == '\r' || b == '\t' }
