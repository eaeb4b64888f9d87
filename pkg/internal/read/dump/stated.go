package dump

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// statedTimes has, for the folder of each bundle, when its collector says that it ran.
type statedTimes map[string][]time.Time

// readTimes takes a file in which a collector says when it ran.
func (s *source) readTimes(ctx context.Context, r io.Reader) error {
	text, err := OpenText(ctx, r)
	if err != nil {
		return err
	}
	head, _ := text.Peek(bufferSize)
	times := s.origin.Clock.Times(head)
	if len(times) == 0 { // Its name is a common one.
		s.origin = layout.File{Content: layout.Text}
		return s.read(ctx, text)
	}
	s.stated[filepath.Dir(s.name)] = times
	return nil
}

// startOf returns when the bundle with a file was begun, or zero. An archive in a bundle
// may be older than it.
func (t statedTimes) startOf(name string) (start time.Time) {
	for dir := filepath.Dir(name); dir != name; name, dir = dir, filepath.Dir(dir) {
		for _, stated := range t[dir] {
			start = snapshot.Earliest(cmp.Or(start, stated), stated)
		}
		if len(t) == 0 || layout.Of(filepath.ToSlash(dir)).Content == layout.Archive {
			break
		}
	}
	return start
}
