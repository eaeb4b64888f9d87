package dump

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"path"
	"strings"
)

// An archive is read once, in its own order. Nothing is written to disk, so the names
// of its entries are only labels, and its links are not followed.

func isTar(content *bufio.Reader) bool { return startsWith(content, 256, "\x00ustar") }
func isZip(content *bufio.Reader) bool { return startsWith(content, 0, "PK\x03\x04", "PK\x05\x06") }

func (c *collector) readTar(f file, content io.Reader) error {
	for entries := tar.NewReader(content); ; {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			_, err = io.Copy(io.Discard, content) // The checksum of a compressed file comes last.
			return err
		} else if err != nil {
			return cutShort(err)
		}
		mode := header.FileInfo().Mode()
		switch header.Typeflag {
		case tar.TypeLink:
			mode = fs.ModeSymlink
		case tar.TypeXGlobalHeader:
			mode = fs.ModeDir
		}
		if err := c.readEntry(f, header.Name, mode, header.Size, func() (io.ReadCloser, error) { return io.NopCloser(entries), nil }); err != nil {
			return err
		}
	}
}

// readZip needs all of a zip at hand, as its index comes last. One that is not a file
// on disk is held in memory.
func (c *collector) readZip(f file, content io.Reader) error {
	whole, size := f.onDisk, f.size
	if whole == nil {
		held, err := io.ReadAll(limit(content, maxHeldZip, errHeldZip))
		if err != nil {
			return err
		}
		whole, size = bytes.NewReader(held), int64(len(held))
	}
	entries, err := zip.NewReader(whole, size)
	if err != nil {
		return errZipIndex
	}
	for _, entry := range entries.File {
		open := func() (io.ReadCloser, error) {
			if entry.Flags&1 != 0 {
				return nil, errEncrypted
			}
			if f.onDisk != nil { // Entries may overlap, so together they count for no more than the file.
				f.budget.stored = min(f.budget.stored+int64(min(entry.CompressedSize64, maxArchiveSize)), size)
			}
			return entry.Open()
		}
		if err := c.readEntry(f, entry.Name, entry.Mode(), entry.FileInfo().Size(), open); err != nil {
			return err
		}
	}
	return nil
}

// readEntry returns an error only if the rest of the archive is not to be read.
func (c *collector) readEntry(archive file, name string, mode fs.FileMode, size int64, open func() (io.ReadCloser, error)) error {
	b := archive.budget
	b.entries++
	name = path.Clean("/" + strings.ReplaceAll(name, `\`, "/")) // Some zips from Windows have backslashes.
	switch f := (file{name: archive.name + name, size: size, depth: archive.depth + 1, budget: b}); {
	case len(name) > maxEntryName:
		c.passOver(f.name[:maxEntryName]+"...", "its name is too long")
	case mode.IsDir(), strings.Contains(name, "/."):
	case !mode.IsRegular():
		c.passOver(f.name, notRegular)
	default:
		c.readFound(f, func(f file) error {
			r, err := open()
			if err != nil {
				return f.wrap(err)
			}
			defer r.Close()
			return c.readContent(f, b.meter(r, &b.extracted))
		})
	}
	return b.check()
}
