package render

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// Progress shows the steps of something slow, a line for each. On a terminal it
// also keeps a bar below them. It is safe for concurrent use.
type Progress struct {
	status *StatusLine

	mu     sync.Mutex
	redraw *time.Timer // nil while there is no bar
}

// NewProgress writes through status.
func NewProgress(status *StatusLine) *Progress { return &Progress{status: status} }

// Step begins a step that is expected to take so long; zero if that is not known.
func (p *Progress) Step(text string, expected time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	Line(p.status, "%s", text)
	p.draw(time.Now(), expected)
}

// Pause removes the bar until the next Step, so that something else can be written.
func (p *Progress) Pause() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.redraw = nil
	p.status.Set("")
}

func (p *Progress) draw(began time.Time, expected time.Duration) {
	p.status.Set(bar(time.Since(began), expected))
	var timer *time.Timer
	timer = time.AfterFunc(100*time.Millisecond, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.redraw == timer {
			p.draw(began, expected)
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
