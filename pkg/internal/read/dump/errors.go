package dump

import (
	"errors"
	"fmt"
)

// The limits, each well above what real dumps reach. docs/files.md and docs/design/files.md state them.
const (
	// maxFileSize is in bytes, once unpacked.
	maxFileSize = 4 << 30
	// maxObjectSize bounds whatever is held whole: an object, a line, or a
	// document that cannot be streamed. etcd stores at most 1.5 MiB by default.
	maxObjectSize = 32 << 20
	// maxInflation is how many times its own size a file may unpack to, once past
	// maxObjectSize.
	maxInflation = 500
	// maxArchiveSize and maxEntries bound an archive, with those in it.
	maxArchiveSize, maxEntries = 64 << 30, 500_000
	// maxNesting bounds archives in archives, and layers of compression.
	maxNesting = 3
	// maxHeldZip bounds a zip that has to be held in memory.
	maxHeldZip = 256 << 20
	// maxEntryName is the longest path that Linux takes.
	maxEntryName = 4096
	// maxAliased is how many bytes the aliases of one file may stand for.
	maxAliased = 32 << 20
)

const howToDump = "make a dump with: kubectl leader snapshot -A, or: kubectl get leases,configmaps,endpoints,pods -A -o yaml --show-managed-fields"

var (
	errFileSize    = fmt.Errorf("the file is larger than the limit of %d GiB; dump fewer kinds or namespaces", maxFileSize>>30)
	errObjectSize  = fmt.Errorf("one object or line is larger than the limit of %d MiB; dump long lists with -o yaml or -o json", maxObjectSize>>20)
	errInflation   = fmt.Errorf("the file unpacks to more than the limit of %d times its size; if you trust it, unpack it first", maxInflation)
	errArchiveSize = fmt.Errorf("the archive unpacks to more than the limit of %d GiB; unpack the namespaces that matter, and give their folder with -R", maxArchiveSize>>30)
	errEntries     = fmt.Errorf("the archive has more than the limit of %d entries; unpack the namespaces that matter, and give their folder with -R", maxEntries)
	errNesting     = fmt.Errorf("it is packed deeper than the limit of %d levels; unpack the outer ones first", maxNesting)
	errHeldZip     = fmt.Errorf("the zip is larger than the limit of %d MiB for one on standard input or in an archive; save it as a file, and give that", maxHeldZip>>20)
	errZipIndex    = errors.New("the zip is cut short or damaged; copy it again")
	errEncrypted   = errors.New("it needs a password; unpack the zip, and give its folder with -R")
	errPacking     = errors.New("of packed files, only tar, zip, gzip, xz and bzip2 can be read; unpack this one first")
	errDepth       = errors.New("values are nested deeper than the limit of 10,000 levels, as in no Kubernetes object")
	errAliases     = fmt.Errorf("YAML aliases stand for more than the limit of %d MiB; convert the file to JSON", maxAliased>>20)
	errCutShort    = errors.New("the file is cut short here; copy or dump it again")
)

// notDumpError says that a file is something other than a dump.
type notDumpError string

func (e notDumpError) Error() string { return string(e) }

const (
	errEmpty     notDumpError = "it is empty; " + howToDump
	errNoObjects notDumpError = "it has no Kubernetes objects in YAML or JSON; " + howToDump
	errTable     notDumpError = "of kubectl's tables and descriptions, only those of Leases can be read; run kubectl get again with -o yaml"
	errRecording notDumpError = "this is a recording of watch, not a dump; draw it with: kubectl leader timeline FILE"
	errQuietLog  notDumpError = "this log has no lines of a leader election; try the container that elects, and kubectl logs --previous after a restart"
	errReport    notDumpError = "this is a report of kubectl leader, which has results but not the lock objects; " + howToDump
)

// position is a place in a file's text. The column is 0 if it is not known.
type position struct{ line, column int }

// positionError is a fault at a position.
type positionError struct {
	position
	err error
}

func (p position) wrap(err error) error {
	if err == nil || errors.As(err, new(positionError)) {
		return err
	}
	return positionError{p, err}
}

func (e positionError) Unwrap() error { return e.err }

func (e positionError) Error() string {
	if e.column > 0 {
		return fmt.Sprintf("line %d, column %d: %v", e.line, e.column, e.err)
	}
	return fmt.Sprintf("line %d: %v", e.line, e.err)
}
