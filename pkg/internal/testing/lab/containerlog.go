package lab

import (
	"bytes"
	"context"
	"sync"
	"time"
)

// logLine is a line of a container's output, with its line break if it had one.
type logLine struct {
	at   time.Time
	text []byte
}

// containerLog keeps what one run of a container prints, as a runtime does.
type containerLog struct {
	// alive ends with the container. A goroutine may outlive that, but not its output.
	alive context.Context

	mu      sync.Mutex
	lines   []logLine
	partial []byte
	ended   bool
	grown   chan struct{} // closed, and replaced, at each change
}

func newContainerLog(alive context.Context) *containerLog {
	return &containerLog{alive: alive, grown: make(chan struct{})}
}

func (l *containerLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.alive.Err() != nil || l.ended {
		return len(p), nil
	}
	for piece := range bytes.Lines(p) {
		l.partial = append(l.partial, piece...)
		if bytes.HasSuffix(piece, []byte("\n")) {
			l.flush()
		}
	}
	return len(p), nil
}

// end marks the log as complete.
func (l *containerLog) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.flush()
}

func (l *containerLog) flush() {
	if len(l.partial) > 0 {
		l.lines, l.partial = append(l.lines, logLine{at: time.Now(), text: l.partial}), nil
	}
	close(l.grown)
	l.grown = make(chan struct{})
}

// after returns the lines that follow the first n, and a channel that is closed
// when there may be more. The channel is nil if the log is complete.
func (l *containerLog) after(n int) (lines []logLine, grown <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.ended {
		return l.lines[n:], nil
	}
	return l.lines[n:], l.grown
}
