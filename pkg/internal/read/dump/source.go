package dump

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"regexp"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// source is one file that is being read. It is the scanner's sink.
type source struct {
	*collector
	file
	// relevant is set once it has a kind that a snapshot holds.
	relevant bool
	// foreign is set if the file does not begin like a dump.
	foreign bool
	// objects and lists count those of any kind.
	objects, lists int
	sawText        bool
	// sawPrinted is set by a table or a description that is not of Leases.
	sawPrinted bool
	// failedAt is the line of the first error that kubectl printed, or 0.
	failedAt int
	// watching is set once there is a watch event.
	watching bool
	// deleting is set while the object of a DELETED event is read.
	deleting bool
	// ended counts the documents with items, of any kind.
	ended int

	// log takes the lines between the documents.
	log *electorlog.Parser

	// list is the document that is being scanned, and loose has the objects that
	// are in no list.
	list  list
	loose listing
}

var kubectlFailure = regexp.MustCompile(`^(Error from server|error: )`)

var recordedChange = regexp.MustCompile(`"kind": ?"Change",\s*"metadata"`)

// IsRecording reports whether the head of a file has a line of watch -o json.
func IsRecording(head []byte) bool { return recordedChange.Match(head) }

func (s *source) read(text *bufio.Reader) error {
	head, err := text.Peek(bufferSize)
	if s.found && s.origin.Content == layout.Times {
		if times := s.origin.Clock.Times(head); len(times) > 0 {
			s.stated[filepath.Dir(s.name)] = times
			return nil
		}
		s.origin = layout.File{Content: layout.Text} // Its name is a common one.
	}
	if s.in.Recording != nil && IsRecording(head) {
		return s.in.Recording(s.name, text)
	}
	if s.found && s.origin.Content == layout.Log || isLog(head) {
		return s.readLog(text)
	}
	s.foreign = !bytes.Contains(head, []byte("apiVersion")) && (err == nil || errors.Is(err, io.EOF))

	runs := len(s.snap.Runs)
	s.log = s.newLog("")
	err = scan(text, s)
	s.endLog(s.log)
	switch {
	case err != nil:
		return err
	case s.objects+s.lists > 0, len(s.snap.Runs) > runs:
	case s.sawPrinted:
		return errTable
	case s.sawText:
		return errNoObjects
	default:
		return errEmpty
	}
	if s.sawPrinted && s.relevant {
		s.warn("%s also has a table or a description that is not of Leases, which is left out; kubectl get needs -o yaml", s.name)
	}
	if s.failedAt > 0 && s.relevant {
		s.warn("%s: line %d is an error from kubectl, so the dump may be incomplete", s.name, s.failedAt)
	}
	s.coverLoose()
	return nil
}
