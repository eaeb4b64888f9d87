package render

import (
	"fmt"
	"io"
	"strings"
	"sync"
	"time"
)

// Progress shows the steps of something slow, a line for each. On a terminal it
// also keeps a bar below them. It is safe for concurrent use.
type Progress struct {
	out      io.Writer
	terminal bool

	mu       sync.Mutex
	began    time.Time
	expected time.Duration
	redraw   *time.Timer // nil while there is no bar
}

// NewProgress draws a bar only if w is a terminal.
func NewProgress(w io.Writer, terminal bool) *Progress {
	return &Progress{out: w, terminal: terminal}
}

// Step begins a step that is expected to take so long; zero if that is not known.
func (p *Progress) Step(text string, expected time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	Line(p.out, "%s", text)
	if p.terminal {
		p.began, p.expected = time.Now(), expected
		p.draw()
	}
}

// Pause removes the bar until the next Step, so that something else can be written.
func (p *Progress) Pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
}

func (p *Progress) erase() {
	if p.redraw != nil {
		p.redraw.Stop()
		p.redraw = nil
		fmt.Fprint(p.out, "\r\x1b[K")
	}
}

func (p *Progress) draw() {
	fmt.Fprintf(p.out, "\r%s\x1b[K", bar(time.Since(p.began), p.expected))
	var timer *time.Timer
	timer = time.AfterFunc(100*time.Millisecond, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.redraw == timer {
			p.draw()
		}
	})
	p.redraw = timer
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
