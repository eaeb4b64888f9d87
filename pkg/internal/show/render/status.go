package render

import (
	"bytes"
	"fmt"
	"io"
	"sync"
)

// StatusLine is a line that a terminal shows below what is written through it. It
// is safe for concurrent use.
type StatusLine struct {
	out   io.Writer
	width int

	mu     sync.Mutex
	text   string
	hidden bool
	// shown is set while the line is on the screen.
	shown bool
}

// NewStatusLine takes the width of the terminal. With zero, it shows no line.
func NewStatusLine(w io.Writer, width int) *StatusLine { return &StatusLine{out: w, width: width} }

// Set changes the line. An empty text removes it.
func (s *StatusLine) Set(text string) { s.redraw(func() { s.text = Text(text) }) }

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
	if s.shown = s.width > 1 && !s.hidden && s.text != ""; s.shown {
		fmt.Fprintf(s.out, "%.*s", s.width-1, s.text)
	}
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
