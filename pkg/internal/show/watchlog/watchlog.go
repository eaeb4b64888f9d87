// Package watchlog writes the changes that watch sees: as lines or JSON, and to a recording.
package watchlog

import (
	"cmp"
	"io"
	"os"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// Log is safe for concurrent use.
type Log struct {
	mu    sync.Mutex
	out   *lineQueue
	lines *render.ChangeLog
	// recording buffers nothing, so a watch that is killed loses nothing. It may be nil.
	recording *os.File
}

// Open returns a Log, which has to be closed. It writes to out in the layout of lines or,
// if that is nil, as JSON, and calls fail if that fails. It also appends to the file record,
// unless that is "".
func Open(out io.Writer, lines *render.ChangeLog, record string, fail func(error)) (*Log, error) {
	w := &Log{lines: lines}
	if record != "" {
		var err error
		if w.recording, err = openRecording(record); err != nil {
			return nil, recordingError(record, err)
		}
	}
	w.out = newLineQueue(out, record != "", fail)
	return w, nil
}

// Close waits until all is written.
func (w *Log) Close() (err error) {
	if w.recording != nil {
		err = recordingError(w.recording.Name(), w.recording.Close())
	}
	return cmp.Or(w.out.close(), err)
}

// Start writes the first changes of a context, lined up. With namespaces, every line
// names its namespace from now on.
func (w *Log) Start(context string, namespaces bool, changes []history.Change) error {
	w.mu.Lock()
	if w.lines != nil {
		w.lines.Namespaces = w.lines.Namespaces || namespaces
		w.lines.Fit(changes...)
	}
	w.mu.Unlock()
	return w.Write(context, changes...)
}

// Write writes later changes. context is empty unless several are watched.
func (w *Log) Write(context string, changes ...history.Change) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range changes {
		if err := w.write(c.InContext(context)); err != nil {
			return err
		}
	}
	return nil
}

// write records first, since a closed pipe ends the process.
func (w *Log) write(c history.Change) error {
	if w.recording != nil {
		if err := render.JSONLine(w.recording, report.NewChange(c)); err != nil {
			return recordingError(w.recording.Name(), err)
		}
	}
	switch {
	case w.lines == nil:
		return render.JSONLine(w.out, report.NewChange(c))
	case c.Type == history.Stopped, c.Type == history.Unreadable:
		return nil // The user has just stopped it, or was warned on standard error.
	}
	return w.lines.Write(w.out, c)
}
