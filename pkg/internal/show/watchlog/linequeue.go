package watchlog

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

// queueLength is how many lines wait for a standard output that is blocked.
const queueLength = 50_000

// ErrDropped says that lines were left out of standard output, and only of that.
var ErrDropped = errors.New("standard output was blocked")

// lineQueue writes lines from a goroutine of its own, so that a pager or a stopped
// terminal does not hold up a watch.
type lineQueue struct {
	lines chan []byte
	done  chan struct{}
	// lossy makes Write drop lines when the queue is full. Otherwise it waits.
	lossy   bool
	dropped int
}

// newLineQueue calls fail if a write to out fails.
func newLineQueue(out io.Writer, lossy bool, fail func(error)) *lineQueue {
	q := &lineQueue{lines: make(chan []byte, queueLength), done: make(chan struct{}), lossy: lossy}
	go func() {
		defer close(q.done)
		for line := range q.lines {
			if _, err := out.Write(line); err != nil {
				fail(err)
			}
		}
	}()
	return q
}

func (q *lineQueue) Write(line []byte) (int, error) {
	if q.lossy && len(q.lines) == cap(q.lines) {
		q.dropped++
	} else {
		q.lines <- bytes.Clone(line)
	}
	return len(line), nil
}

// close waits until the lines are written. It fails if any was dropped.
func (q *lineQueue) close() error {
	close(q.lines)
	<-q.done
	if q.dropped > 0 {
		return fmt.Errorf("%w, so it is missing %s; the --record file has all lines", ErrDropped, render.Count(q.dropped, "line"))
	}
	return nil
}
