package render

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"strings"
	"sync"
	"time"
)

// StatusLine is a line that a terminal shows below what is written through it. It
// is safe for concurrent use.
type StatusLine struct {
	out   io.Writer
	width int

	mu     sync.Mutex
	text   string
	hidden bool
	// While a step runs, bar gives the text, and tick draws it again.
	bar  func() string
	tick *time.Timer
	// shown is set while the line is on the screen.
	shown bool
}

// NewStatusLine takes the width of the terminal. With zero, it shows no line.
func NewStatusLine(w io.Writer, width int) *StatusLine {
	s := &StatusLine{out: w, width: width}
	s.tick = time.AfterFunc(math.MaxInt64, func() { s.redraw(func() {}) })
	return s
}

// Set changes the line. An empty text removes it.
func (s *StatusLine) Set(text string) { s.redraw(func() { s.text, s.bar = Text(text), nil }) }

// Step writes a line about something slow, and keeps a bar below it until the next Step or Set.
// expected is zero if it is not known.
func (s *StatusLine) Step(text string, expected time.Duration) {
	Line(s, "%s", text)
	began := time.Now()
	s.redraw(func() { s.bar = func() string { return bar(time.Since(began), expected) } })
}

// Hide leaves the terminal to another program, until show is called.
func (s *StatusLine) Hide() (show func()) {
	s.redraw(func() { s.hidden = true })
	return func() { s.redraw(func() { s.hidden = false }) }
}

// Write takes whole lines.
func (s *StatusLine) Write(p []byte) (n int, err error) {
	s.redraw(func() { n, err = s.out.Write(p) })
	return n, err
}

func (s *StatusLine) redraw(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.shown {
		fmt.Fprint(s.out, "\r\x1b[K")
	}
	change()
	if s.bar != nil {
		s.text = s.bar()
		s.tick.Reset(100 * time.Millisecond)
	}
	if s.shown = s.width > 1 && !s.hidden && s.text != ""; s.shown {
		fmt.Fprintf(s.out, "%.*s", s.width-1, s.text)
	}
}

// bar fills up over the expected time. Without one, or past it, a marker moves back
// and forth.
func bar(elapsed, expected time.Duration) string {
	const width = 30
	seconds := elapsed.Truncate(time.Second)
	if elapsed < expected {
		return fmt.Sprintf("[%-*s] %s of %s", width, strings.Repeat("=", int(width*elapsed/expected))+">", seconds, expected.Round(time.Second))
	}
	const marker, room = "<=>", width - 3
	at := int(elapsed/(100*time.Millisecond)) % (2 * room)
	return fmt.Sprintf("[%-*s] %s", width, strings.Repeat(" ", min(at, 2*room-at))+marker, seconds)
}

// Prefixed returns a writer of whole lines, which puts prefix before each.
func Prefixed(w io.Writer, prefix string) io.Writer { return prefixed{w, Text(prefix)} }

type prefixed struct {
	out    io.Writer
	prefix string
}

func (p prefixed) Write(text []byte) (int, error) {
	var lines []byte
	for line := range bytes.Lines(text) {
		lines = append(append(lines, p.prefix...), line...)
	}
	_, err := p.out.Write(lines)
	return len(text), err
}
