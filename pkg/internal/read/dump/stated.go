package dump

import (
	"cmp"
	"path/filepath"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// statedTimes has, for the folder of each bundle, when its collector says that it ran.
type statedTimes map[string][]time.Time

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
