// Package dump reads dumps of a cluster into a snapshot, and saves a snapshot as
// one such dump.
//
// Reading is a pipeline that holds one object at a time: files are found (files.go,
// archive.go, layout), bytes become text (unpack.go, paste.go), text is cut into
// objects as JSON (scan.go, json.go, yaml.go, printed.go), and these are decoded
// (document.go, repair.go, decode.go) and merged (collect.go). Last, each lock gets a
// time (batch.go, writes.go, times.go).
//
// A dump may hold secrets, so no error or warning quotes a value from one.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/manifest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Input says what to read.
type Input struct {
	// Paths are files, archives and folders. "-" stands for Stdin.
	Paths []string
	// Recursive includes the folders within folders.
	Recursive bool
	Stdin     io.Reader
	// At, if set, is the time at which all locks are judged.
	At time.Time
	// Today dates the logs that state no year, if neither At nor a dump does.
	Today time.Time
	// Namespace is for objects that state none. Empty means "default".
	Namespace string
	// Manifests takes files with nothing from a cluster in them to be complete.
	Manifests bool
	// Recording, if set, is given each file that is a recording of watch.
	Recording func(name string, text io.Reader) error
}

// Dump is what was read.
type Dump struct {
	Snapshot *snapshot.Snapshot
	// OnlyOf has the NAMEs that saved snapshots were limited to.
	OnlyOf []string
	// Incidental has the locks that a saved snapshot came across, but was not
	// taken of. Their holders were not traced, so they allow no answer.
	Incidental sets.Set[snapshot.LockKey]
	// Used counts the files in folders and archives that added to the Snapshot, and
	// Unused has the others.
	Used   int
	Unused []Unused
	// Warnings are sentences on what was left out or assumed.
	Warnings []string
}

// Read reads all of the input. A file that was named must be a whole dump. In a
// folder or an archive, other files are passed over, and a damaged dump is a warning and a gap.
func Read(ctx context.Context, in Input) (*Dump, error) {
	c := newCollector(in)
	if in.Manifests {
		c.manifests = &manifest.Set{}
	}
	for i, path := range in.Paths {
		if slices.Contains(in.Paths[:i], path) {
			continue
		}
		if err := c.readPath(ctx, path); err != nil {
			return nil, err
		}
	}
	for _, p := range c.logOrder {
		c.endLog(p)
	}
	if c.quietLog != nil && len(c.snap.Runs) == 0 && len(c.dumped) == 0 {
		return nil, c.quietLog
	}
	return c.finish(), nil
}

func (c *collector) readPath(ctx context.Context, path string) error {
	if path == "-" {
		return c.readStdin(ctx)
	}
	info, err := os.Stat(path)
	switch {
	case err != nil && strings.Contains(path, "://"):
		return errors.New("-f takes no URL; download the file, or pipe it to -f -")
	case err != nil:
		return unreadable(path, err)
	case !info.IsDir():
		err := c.readFromDisk(file{name: path, origin: layout.Of(filepath.ToSlash(path)), budget: &budget{ctx: ctx}})
		if errors.Is(err, errQuietLog) && len(c.in.Paths) > 1 {
			c.quietLog = err
			c.warn("%v", err)
			return nil
		}
		return err
	}

	before := c.dumps
	switch unopened, err := c.readFolder(ctx, path, path); {
	case err != nil:
		return err
	case c.dumps == before && unopened:
		return fmt.Errorf("%s has no dump at its top; add -R to read the folders in it", path)
	case c.dumps == before:
		return nothingIn(path)
	case unopened:
		c.warn("the folders in %s were not read; add -R to read them", path)
	}
	return nil
}

// nothingIn is the error for a folder or an archive without a file of use.
func nothingIn(name string) error {
	return fmt.Errorf("%s has no .yaml or .json file with Kubernetes objects, and no .log file with lines of a leader election; %s", name, howToDump)
}
