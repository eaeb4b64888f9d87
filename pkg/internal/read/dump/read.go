// Package dump reads dumps of a cluster into a snapshot, and saves a snapshot as
// one such dump.
//
// Reading is a pipeline that holds one object at a time: bytes become text
// (text.go, paste.go), text is cut into objects as JSON (scan.go, json.go,
// yaml.go, printed.go), and these are decoded (document.go, decode.go) and merged
// (collect.go). Last, each lock gets a time (batch.go, writes.go, times.go).
//
// A dump may hold secrets, so no error or warning quotes a value from one.
package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Input says what to read.
type Input struct {
	// Paths are files and folders. "-" stands for Stdin.
	Paths []string
	// Recursive includes the folders within folders.
	Recursive bool
	Stdin     io.Reader
	// At, if set, is the time at which all locks are judged.
	At time.Time
	// Logs includes logs. Those that state no year are taken to be from the one
	// before At, the time of the dumps, or else Today.
	Logs  bool
	Today time.Time
	// Namespace is for objects that state none. Empty means "default".
	Namespace string
}

// Dump is what was read.
type Dump struct {
	Snapshot *snapshot.Snapshot
	// OnlyOf has the NAMEs that saved snapshots were limited to.
	OnlyOf []string
	// Incidental has the locks that a saved snapshot came across, but was not
	// taken of. Their holders were not traced, so they allow no answer.
	Incidental sets.Set[snapshot.LockKey]
	// Warnings are sentences on what was left out or assumed.
	Warnings []string
}

// Read reads all of the input. A file that was named must be a whole dump. In a
// folder, other files are passed over, and a damaged dump is a warning and a gap.
func Read(ctx context.Context, in Input) (*Dump, error) {
	c := newCollector(in)
	for i, path := range in.Paths {
		if slices.Contains(in.Paths[:i], path) {
			continue
		}
		c.bundles = append(c.bundles, &bundle{})
		if err := c.readPath(ctx, path); err != nil {
			return nil, err
		}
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
		err := c.newSource(path).readFile(ctx)
		if errors.Is(err, errQuietLog) && len(c.in.Paths) > 1 {
			c.quietLog = err
			c.warn("%v", err)
			return nil
		}
		return err
	}

	found, err := c.readFolder(ctx, path)
	switch {
	case err != nil:
		return err
	case found.dumps == 0 && found.unopened > 0:
		return fmt.Errorf("%s has no dump at its top; add -R to read the folders in it", path)
	case found.dumps == 0 && c.in.Logs:
		return fmt.Errorf("%s has no .yaml or .json file with Kubernetes objects, and no .log file with lines of a leader election; %s", path, howToDump)
	case found.dumps == 0:
		return fmt.Errorf("%s has no .yaml or .json file with Kubernetes objects; %s", path, howToDump)
	case found.unopened > 0:
		c.warn("the folders in %s were not read; add -R to read them", path)
	}
	return nil
}

// readStdin goes through a pipe, since a read from a terminal cannot be interrupted.
func (c *collector) readStdin(ctx context.Context) error {
	r, w := io.Pipe()
	defer r.CloseWithError(nil)
	defer context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })()
	stdin := c.in.Stdin
	go func() {
		_, err := io.Copy(w, stdin)
		w.CloseWithError(err)
	}()
	return c.newSource("standard input").read(ctx, r)
}

// contents counts what a folder holds.
type contents struct{ dumps, unopened int }

// readFolder follows links to files, but not to folders, which could loop.
func (c *collector) readFolder(ctx context.Context, dir string) (found contents, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return found, unreadable(dir, err)
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		switch {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && !c.in.Recursive:
			found.unopened++
		case entry.IsDir():
			within, err := c.readFolder(ctx, path)
			if err != nil {
				c.warn("%v", err)
			}
			found.dumps += within.dumps
		case (hasDumpName(path) || c.in.Logs && logName.MatchString(path)) && c.readFound(ctx, path):
			found.dumps++
		}
		if ctx.Err() != nil {
			return found, context.Cause(ctx)
		}
	}
	return found, nil
}

// readFound reads a file that nobody named, and reports whether it is a dump.
func (c *collector) readFound(ctx context.Context, path string) bool {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return false // A pipe would block.
	}
	s := c.newSource(path)
	err := s.readFile(ctx)
	switch {
	case err == nil:
	case errors.As(err, new(notDumpError)), s.foreign && s.objects == 0:
		return false
	default:
		c.warn("%v; the rest of this file is left out", err)
		s.abandon()
	}
	return true
}

func hasDumpName(path string) bool {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	return slices.Contains([]string{".yaml", ".yml", ".json", ".jsonl", ".ndjson"}, extension)
}

func unreadable(path string, err error) error {
	return fmt.Errorf("cannot read %s: %w", path, WithoutPath(err))
}

// WithoutPath returns the cause alone, for a message that names the file itself.
func WithoutPath(err error) error {
	if failure := (*fs.PathError)(nil); errors.As(err, &failure) {
		return failure.Err
	}
	return err
}
