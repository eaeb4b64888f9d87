package lab

import (
	"context"
	"slices"
	"strings"
	"sync"
)

// containerLog keeps what one run of a container prints, as a runtime does.
type containerLog struct {
	// alive ends with the container. A goroutine may outlive that, but not its output.
	alive context.Context

	mu   sync.Mutex
	text strings.Builder
}

func (l *containerLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.alive.Err() != nil {
		return len(p), nil
	}
	return l.text.Write(p)
}

// lines returns them with their line breaks.
func (l *containerLog) lines() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(strings.Lines(l.text.String()))
}
