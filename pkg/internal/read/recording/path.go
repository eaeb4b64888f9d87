package recording

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
)

// IsPath reports whether an argument is meant as a recording, and not as the name of an
// election. A file that could be either, such as a program, has to begin like a recording.
func IsPath(ctx context.Context, arg string) (is bool) {
	info, err := os.Stat(arg)
	switch {
	case arg == "-", slices.Contains([]string{".jsonl", ".ndjson", ".json", ".gz"}, filepath.Ext(arg)):
		return true
	case err != nil || info.IsDir():
		return false
	case strings.ContainsAny(arg, `./\`) || !info.Mode().IsRegular():
		return true
	}
	_ = dump.OpenText(ctx, arg, nil, func(_ string, text io.Reader) error { // What cannot be read is a name.
		head, err := io.ReadAll(io.LimitReader(text, 64<<10))
		is = dump.IsRecording(head)
		return err
	})
	return is
}
