package render

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// ErrWrite marks a failure of Log to write, as against one to read.
var ErrWrite = errors.New("cannot print it")

// Log copies a log whose lines begin with the kubelet's timestamp, and returns the time
// of its last line. It leaves out the lines up to after. Tabs stay as they are.
func Log(w io.Writer, log io.Reader, after time.Time, timestamps bool) (last time.Time, err error) {
	in, out := bufio.NewReaderSize(log, 1<<20), bufio.NewWriter(w)
	last = after
	for starts, skips := true, false; ; {
		piece, readErr := in.ReadSlice('\n')
		text, ends := strings.CutSuffix(string(piece), "\n")
		if stamp, rest, _ := strings.Cut(text, " "); starts {
			at, err := time.Parse(time.RFC3339Nano, stamp)
			skips, last = err == nil && !at.After(after), snapshot.Latest(last, at)
			if err == nil && !timestamps {
				text = rest
			}
		}
		long := errors.Is(readErr, bufio.ErrBufferFull)
		if !skips && (len(piece) > 0 || !starts) {
			fmt.Fprint(out, escape(strings.TrimSuffix(text, "\r"), func(r rune) bool { return r != '\t' && unsafe(r) }))
			if !long {
				fmt.Fprintln(out)
			}
		}
		if starts = ends; in.Buffered() == 0 || readErr != nil {
			if err := out.Flush(); err != nil {
				return last, fmt.Errorf("%w: %w", ErrWrite, err)
			}
		}
		switch {
		case errors.Is(readErr, io.EOF):
			return last, nil
		case readErr != nil && !long:
			return last, readErr
		}
	}
}
