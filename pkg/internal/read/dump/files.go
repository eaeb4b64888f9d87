package dump

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// file is one on disk, on standard input, or in an archive.
type file struct {
	// name is its path, which may lead through archives.
	name string
	// origin is what its path says.
	origin layout.File
	// found is set if nobody named it.
	found bool
	// size is 0 if it is not known.
	size int64
	// depth counts the archives around it.
	depth  int
	budget *budget
	// onDisk is set if it can be read at any offset.
	onDisk io.ReaderAt
}

// Unused is a file in a folder or an archive that added nothing to the answer.
type Unused struct{ Name, Reason string }

const notRegular = "a link, or not a plain file"

func (f file) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", f.name, WithoutPath(err))
}

func (c *collector) passOver(name, reason string) {
	c.dump.Unused = append(c.dump.Unused, Unused{name, reason})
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
	b := &budget{ctx: ctx}
	return c.readContent(file{name: "standard input", budget: b}, b.meter(r, &b.stored))
}

func (c *collector) readFromDisk(f file) error {
	opened, err := os.Open(f.name)
	if err != nil {
		return unreadable(f.name, err)
	}
	defer func() { _ = opened.Close() }() // It is only read.
	if info, err := opened.Stat(); err == nil && info.Mode().IsRegular() {
		f.size, f.onDisk = info.Size(), opened
	}
	return c.readContent(f, f.budget.meter(opened, &f.budget.stored))
}

// readFolder reads dir, which is root or within it, and reports whether it left folders
// unopened. It follows links to files, but not to folders, which could loop.
func (c *collector) readFolder(ctx context.Context, root, dir string) (unopened bool, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return false, unreadable(dir, err)
	}
	for _, entry := range entries {
		switch path := filepath.Join(dir, entry.Name()); {
		case strings.HasPrefix(entry.Name(), "."):
		case entry.IsDir() && !c.in.Recursive:
			unopened = true
		case entry.IsDir():
			if _, err := c.readFolder(ctx, root, path); err != nil {
				c.warn("%v", err)
			}
		case entry.Type().IsRegular(), entry.Type() == fs.ModeSymlink && c.worthFollowing(root, path):
			c.readFound(file{name: path, budget: &budget{ctx: ctx}}, c.readFromDisk)
		default:
			c.passOver(path, notRegular)
		}
		if ctx.Err() != nil {
			return false, context.Cause(ctx)
		}
	}
	return unopened, nil
}

// worthFollowing reports whether a link leads to a plain file that is not read anyway.
func (c *collector) worthFollowing(root, link string) bool {
	if info, err := os.Stat(link); err != nil || !info.Mode().IsRegular() { // A pipe would block.
		return false
	}
	within, err := filepath.Rel(realPath(root), realPath(link))
	within = "/" + filepath.ToSlash(within)
	return err != nil || !c.in.Recursive || strings.Contains(within, "/.") || layout.Of(within).Content == layout.Other
}

func realPath(path string) string {
	path, _ = filepath.Abs(path)
	path, _ = filepath.EvalSymlinks(path)
	return path
}

// readFound reads a file that nobody named, if its name makes that worthwhile. If it is
// damaged, that is a warning.
func (c *collector) readFound(f file, read func(file) error) {
	f.found, f.origin = true, layout.Of(filepath.ToSlash(f.name))
	if f.origin.Content == layout.Other {
		c.passOver(f.name, "by its name, not about elections")
		return
	}
	switch err := read(f); {
	case err == nil:
	case errors.Is(err, errQuietLog):
		c.passOver(f.name, "a log without lines of an election")
	case errors.As(err, new(notDumpError)):
		c.passOver(f.name, "no objects, and no lines of an election")
	case f.depth > 0 && f.budget.err != nil: // The archive reports it.
	default:
		c.warn("%v; the rest of this file is left out", err)
		c.passOver(f.name, "damaged, or past a limit")
		c.dumps++
	}
}

// readContent goes by what a file is, whatever its name.
func (c *collector) readContent(f file, r io.Reader) error {
	content, compressed, err := f.budget.decompress(r)
	if err != nil {
		return f.wrap(err)
	}
	if compressed {
		f.onDisk = nil
	}
	var readArchive func(file, io.Reader) error
	switch {
	case isTar(content):
		readArchive = c.readTar
	case isZip(content):
		readArchive = c.readZip
	case f.size > maxFileSize:
		return f.wrap(errFileSize)
	default:
		return c.readPlain(f, content)
	}
	if f.depth >= maxNesting {
		return f.wrap(errNesting)
	}

	before := c.dumps
	switch err := readArchive(f, content); {
	case err == nil && c.dumps == before && !f.found:
		return nothingIn(f.name)
	case err == nil:
		return nil
	case c.dumps == before || f.budget.err != nil:
		return f.wrap(err)
	default:
		c.warn("%v; the rest of this archive is left out", f.wrap(err))
		c.snap.Miss(snapshot.Leases, "", snapshot.Because("an archive is damaged"))
		return nil
	}
}

// readPlain reads a file that is neither compressed nor an archive.
func (c *collector) readPlain(f file, content io.Reader) error {
	s := &source{collector: c, file: f, loose: listing{}, list: newList()}
	switch err := f.wrap(s.read(asText(content))); {
	case !f.found:
		return err
	case err != nil && s.foreign && s.objects == 0 && s.origin.Content != layout.Objects:
		return errNoObjects
	case errors.Is(err, errNoKind) && s.objects == 0:
		return errNoObjects
	case err != nil:
		s.miss(s.loose.Union(s.list.listing), "a file is damaged")
		return err
	case s.objects+s.lists > 0 && !s.relevant:
		c.passOver(f.name, "objects of other kinds")
	default:
		c.dump.Used++
	}
	if s.origin.Content != layout.Times {
		c.dumps++
	}
	return nil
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
