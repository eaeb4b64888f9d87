package cli

import (
	"fmt"
	"io"
	"sync/atomic"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// checkedWriter is standard output. It keeps the first error, so that a failed write
// fails any command, also one that does not check each line.
type checkedWriter struct {
	io.Writer
	err atomic.Pointer[error]
}

func (w *checkedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	if err == nil {
		return n, nil
	}
	w.err.CompareAndSwap(nil, ptr.To(fmt.Errorf("cannot write to standard output: %w", dump.WithoutPath(err))))
	return n, w.failure()
}

func (w *checkedWriter) failure() error { return ptr.Deref(w.err.Load(), nil) }

// underlying returns the stream behind w, to ask whether it is a terminal.
func underlying(w io.Writer) io.Writer {
	if checked, ok := w.(*checkedWriter); ok {
		return checked.Writer
	}
	return w
}
