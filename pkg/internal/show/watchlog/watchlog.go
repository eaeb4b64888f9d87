// Package watchlog writes the changes that watch sees: as lines or JSON, and to a recording.
package watchlog

import (
	"cmp"
	"io"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// Options say where and how to write.
type Options struct {
	Out io.Writer
	// Lines is the layout of the lines, without its Out. If it is nil, Out gets JSON.
	Lines *render.ChangeLog
	// Record is the path of a recording to append to, or "".
	Record string
	// Fail is told if a write to Out fails.
	Fail func(error)
}

// Log is safe for concurrent use.
type Log struct {
	mu       sync.Mutex
	out      *lineQueue
	lines    *render.ChangeLog
	recorder *recorder
}

// Open returns a Log, which has to be closed.
func Open(options Options) (*Log, error) {
	w := &Log{lines: options.Lines}
	if options.Record != "" {
		var err error
		if w.recorder, err = openRecorder(options.Record); err != nil {
			return nil, err
		}
	}
	w.out = newLineQueue(options.Out, w.recorder != nil, options.Fail)
	if w.lines != nil {
		w.lines.Out = w.out
	}
	return w, nil
}

// Close waits until all is written.
func (w *Log) Close() (err error) {
	if w.recorder != nil {
		err = w.recorder.close()
	}
	return cmp.Or(w.out.close(), err)
}

// Start writes the first changes of a cluster, lined up. With namespaces, every line
// names its namespace from now on.
func (w *Log) Start(namespaces bool, changes []history.Change) error {
	w.mu.Lock()
	if w.lines != nil {
		w.lines.Namespaces = w.lines.Namespaces || namespaces
		w.lines.Fit(changes...)
	}
	w.mu.Unlock()
	return w.Write(changes...)
}

// Write writes later changes.
func (w *Log) Write(changes ...history.Change) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range changes {
		// The recording comes first, since a closed pipe ends the process.
		if w.recorder != nil {
			err = w.recorder.write(c)
		}
		switch {
		case err != nil:
		case w.lines == nil:
			err = render.JSONLine(w.out, report.NewChange(c))
		case c.Type == history.Stopped, c.Type == history.Unreadable:
			// The user has just stopped it, or was warned on standard error.
		default:
			err = w.lines.Write(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
