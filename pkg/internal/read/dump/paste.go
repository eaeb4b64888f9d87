package dump

import (
	"bufio"
	"bytes"
	"errors"
	"regexp"
	"slices"
)

const (
	byteOrderMark = "\uFEFF"
	noBreakSpace  = "\u00A0"
	codeFence     = "```"
)

var (
	// fenceLine is a code fence with at most the name of a language.
	fenceLine = regexp.MustCompile("^\\s*```+\\w*\\s*$")
	firstKey  = regexp.MustCompile(`^(apiVersion|kind): `)
	colorCode = regexp.MustCompile(`\x1b\[[\d;]*m`)
)

// unquoter removes from each line what terminals, mail and chat programs add to it, and
// keeps the number of lines.
type unquoter struct {
	r *bufio.Reader
	// rest is what is left of a line, and midLine is set if the line goes on.
	rest    []byte
	midLine bool
	// fenced is set within a fenced block.
	fenced bool
	err    error
}

func (u *unquoter) Read(p []byte) (n int, err error) {
	for n < len(p) {
		if len(u.rest) == 0 {
			if u.err != nil || n > 0 && u.r.Buffered() == 0 {
				break
			}
			u.nextLine()
		}
		copied := copy(p[n:], u.rest)
		u.rest, n = u.rest[copied:], n+copied
	}
	if n == 0 {
		return 0, u.err
	}
	return n, nil
}

func (u *unquoter) nextLine() {
	first := !u.midLine
	u.rest, u.err = u.r.ReadSlice('\n')
	if u.midLine = errors.Is(u.err, bufio.ErrBufferFull); u.midLine {
		u.err = nil
	}
	if first {
		u.rest = u.unfence(unquote(u.rest))
	}
}

func unquote(line []byte) []byte {
	line = bytes.TrimPrefix(line, []byte(byteOrderMark)) // Files that were joined have several.
	if bytes.IndexByte(line, 0x1b) >= 0 {
		line = colorCode.ReplaceAll(line, nil)
	}
	for bytes.HasPrefix(line, []byte(">")) {
		line = bytes.TrimPrefix(line[1:], []byte(" "))
	}
	if bytes.Contains(line, []byte(noBreakSpace)) {
		line = bytes.ReplaceAll(line, []byte(noBreakSpace), []byte(" "))
	}
	return line
}

// unfence removes a fence that touches the first or the last line of a dump. A
// separator takes its place, so that the sentences around it stay apart.
func (u *unquoter) unfence(line []byte) []byte {
	const separator = "--- "
	if !bytes.Contains(line, []byte(codeFence)) {
		return line
	}
	if fenceLine.Match(line) {
		u.fenced = u.fenced != (indentOf(line) == 0) // An indented one may be in a string.
		return line
	}
	text, closes := bytes.CutSuffix(bytes.TrimRight(line, " \r\n"), []byte(codeFence))
	if closes {
		line = slices.Concat(text, []byte("\n"))
	}
	switch before, text, found := bytes.Cut(line, []byte(codeFence)); {
	case found && indentOf(line) == 0 && firstKey.Match(text):
		line, u.fenced = slices.Concat([]byte(separator), text), !closes
	case found && len(before) == 0:
		line, u.fenced = text, !closes
	case !found && closes && u.fenced:
		line, u.fenced = append(line, separator...), false
	}
	return line
}
