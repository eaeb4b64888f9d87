package elect

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"syscall"

	"k8s.io/klog/v2"
)

const (
	identityFileVersion = 1
	// maxPredecessors covers a crash loop in which some starts die before they
	// have released the lock.
	maxPredecessors = 16
	// maxIdentityFileSize is far above what maxPredecessors need.
	maxIdentityFileSize = 64 << 10
)

// identityRecord is the content of [Options.IdentityFile]. A process adds its
// identity only while it holds the file's flock, and keeps that flock until it
// dies or has removed its identity. So whoever gets the flock knows that none of
// the identities in the file will work again.
type identityRecord struct {
	Version int `json:"identityFileVersion"`
	// FileID names the kernel and the inode whose flock is that proof. A copy of
	// the file, or the file on another node, proves nothing.
	FileID     string   `json:"fileID"`
	Identities []string `json:"identities"`
}

// identityFile is the file while this process holds its flock.
type identityFile struct {
	file *os.File
	id   string
	// predecessors are dead, the latest last.
	predecessors []string
}

// errNotIdentityFile keeps a mistyped path from destroying another file.
var errNotIdentityFile = errors.New("it holds something else: name a file that only this elector uses")

// recordIdentity returns the identities that are proven dead, and a function to
// call once this replica's last term has ended. A wrong path is an error.
// Other failures only cost the fast restart, and must not cost the leader.
func (e *Elector) recordIdentity(logger klog.Logger) (predecessors []string, done func(), err error) {
	path := e.options.IdentityFile
	if path == "" {
		return nil, func() {}, nil
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	var f *identityFile
	if err == nil {
		if f, err = lockIdentityFile(file); err != nil {
			_ = file.Close() // Nothing was written.
		} else {
			err = f.write(append(f.predecessors, e.identity))
		}
	}
	switch {
	case isWrongPath(err):
		return nil, nil, invalid(fmt.Errorf("IdentityFile is %q, but must be a file on a writable emptyDir: %w", path, err))
	case err != nil:
		logger.Error(err, "Cannot use IdentityFile, so a restarted leader waits for its old term to expire", "path", path)
	}
	if f == nil {
		return nil, func() {}, nil
	}
	return f.predecessors, func() {
		// This elector may run again, so its identity must go before the flock does.
		if f.write(f.predecessors) == nil || f.file.Truncate(0) == nil {
			_ = f.file.Close() // The write has been checked.
		} else {
			e.stillLocked = f.file
		}
	}, nil
}

// isWrongPath tells an error of configuration from one that the node may cause,
// such as a disk that is full or has become read-only.
func isWrongPath(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, syscall.EISDIR) || errors.Is(err, errNotIdentityFile)
}

func lockIdentityFile(file *os.File) (*identityFile, error) {
	if info, err := file.Stat(); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errNotIdentityFile
	}
	id, err := flock(file)
	if err != nil {
		return nil, err
	}
	text, err := io.ReadAll(io.LimitReader(file, maxIdentityFileSize))
	if err != nil {
		return nil, err
	}
	f := &identityFile{file: file, id: id}
	var record identityRecord
	switch err := json.Unmarshal(text, &record); {
	case err == nil && record.Version == identityFileVersion && record.FileID == id:
		f.predecessors = record.Identities[max(0, len(record.Identities)-maxPredecessors):]
	case !startsLikeIdentityRecord(text):
		return nil, errNotIdentityFile
	}
	return f, nil
}

// startsLikeIdentityRecord also accepts a record of another version, and one
// that a crash has cut short or left as zeros.
func startsLikeIdentityRecord(text []byte) bool {
	const start = `{"identityFileVersion":`
	n := min(len(text), len(start))
	return string(text[:n]) == start[:n] || text[0] == 0
}

// write replaces the content in place, since the flock belongs to the inode.
func (f *identityFile) write(identities []string) error {
	text, err := json.Marshal(identityRecord{Version: identityFileVersion, FileID: f.id, Identities: identities})
	if err == nil {
		err = f.file.Truncate(0)
	}
	if err == nil {
		_, err = f.file.WriteAt(text, 0)
	}
	return err
}
