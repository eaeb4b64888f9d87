package cli

import (
	"fmt"
	"io"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// checkedWriter is standard output. It keeps the first error, so that a failed write
// fails any command, also one that does not check each line.
type checkedWriter struct {
	io.Writer

	mu  sync.Mutex
	err error
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err == nil {
		return n, nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.err == nil {
		w.err = fmt.Errorf("cannot write to standard output: %w", dump.WithoutPath(err))
	}
	return n, w.err
}

func (w *checkedWriter) failure() error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.err
}

// underlying returns the stream behind w, to ask whether it is a terminal.
func underlying(w io.Writer) io.Writer {
	if checked, ok := w.(*checkedWriter); ok {
		return checked.Writer
	}
	return w
}
