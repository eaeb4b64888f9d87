package cli

import (
	"io"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// watchOutput writes changes to the log or as JSON, and to the recorder if any. It is safe
// for concurrent use.
type watchOutput struct {
	mu       sync.Mutex
	log      *render.ChangeLog
	json     io.Writer
	recorder *recorder
	started  []*member
}

// start writes the first changes of a member.
func (w *watchOutput) start(m *member, namespaces bool, changes []history.Change) error {
	w.mu.Lock()
	if w.started = append(w.started, m); w.log != nil {
		w.log.Namespaces = w.log.Namespaces || namespaces
		w.log.Fit(changes...)
	}
	w.mu.Unlock()
	return w.write(changes...)
}

func (w *watchOutput) write(changes ...history.Change) (err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, c := range changes {
		// The recording comes first, since a closed pipe ends the process.
		if w.recorder != nil {
			err = w.recorder.write(c)
		}
		switch {
		case err != nil:
		case w.json != nil:
			err = render.JSONLine(w.json, report.NewChange(c))
		case c.Type == history.Stopped, c.Type == history.Unreadable:
			// The user has just stopped it, or was warned on standard error.
		default:
			err = w.log.Write(c)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// stop tells a timeline up to when nothing else happened. The monitors must have ended.
func (w *watchOutput) stop() error {
	var changes []history.Change
	for _, m := range w.started {
		changes = append(changes, history.Change{Context: m.name, Time: m.client.Now().Truncate(time.Millisecond), Type: history.Stopped, Message: "the watch was interrupted"})
	}
	return w.write(changes...)
}
