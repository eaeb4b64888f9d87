package watchlog

import (
	"fmt"
	"os"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// openRecording ends a last line that was cut off, so that the next is whole.
func openRecording(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil && endsInMidLine(path) {
		if _, err = file.WriteString("\n"); err != nil {
			_ = file.Close() // The first error says more.
		}
	}
	return file, err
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

func recordingError(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot record to %s: %w; give --record another file", path, dump.WithoutPath(err))
}
