package lab

import (
	"bytes"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
)

// containerLog keeps what one run of a container prints, as a runtime does.
type containerLog struct {
	// alive ends with the container. A goroutine may outlive that, but not its output.
	alive context.Context

	mu   sync.Mutex
	text strings.Builder
	// ended has the time at which each line was complete.
	ended []time.Time
}

func (l *containerLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.alive.Err() != nil {
		return len(p), nil
	}
	l.ended = append(l.ended, slices.Repeat([]time.Time{time.Now().UTC()}, bytes.Count(p, []byte("\n")))...)
	return l.text.Write(p)
}

// lines returns them with their line breaks. One that is not complete has no timestamp.
func (l *containerLog) lines(timestamps bool) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	lines := slices.Collect(strings.Lines(l.text.String()))
	for i, at := range l.ended {
		if timestamps {
			lines[i] = at.Format(time.RFC3339Nano) + " " + lines[i]
		}
	}
	return lines
}
