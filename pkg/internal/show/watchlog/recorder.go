package watchlog

import (
	"fmt"
	"os"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// recorder appends changes to a file. It buffers nothing, so a watch that is
// killed loses nothing.
type recorder struct{ file *os.File }

func openRecorder(path string) (*recorder, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, recordingError(path, err)
	}
	if endsInMidLine(path) {
		if _, err := file.WriteString("\n"); err != nil {
			_ = file.Close() // The first error says more.
			return nil, recordingError(path, err)
		}
	}
	return &recorder{file}, nil
}

// endsInMidLine is false for what cannot be read back, such as a pipe.
func endsInMidLine(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // It was only read.
	var last [1]byte
	_, err = file.ReadAt(last[:], info.Size()-1)
	return err == nil && last[0] != '\n'
}

func (r *recorder) write(c history.Change) error {
	return recordingError(r.file.Name(), render.JSONLine(r.file, report.NewChange(c)))
}

func (r *recorder) close() error { return recordingError(r.file.Name(), r.file.Close()) }

func recordingError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot record to %s: %w; give --record another file", path, dump.WithoutPath(err))
}
