package dump

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// source is one file that is being read. It is the scanner's sink.
type source struct {
	*collector
	bundle *bundle
	name   string
	// foreign is set if the file does not begin like a dump.
	foreign bool
	// objects and lists count those of any kind.
	objects, lists int
	sawText        bool
	// sawPrinted is set by a table or a description that is not of Leases.
	sawPrinted bool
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

func (c *collector) newSource(name string) *source {
	return &source{collector: c, bundle: c.bundles[len(c.bundles)-1], name: name}
}

func (s *source) readFile(ctx context.Context) error {
	f, err := os.Open(s.name)
	if err != nil {
		return unreadable(s.name, err)
	}
	defer func() { _ = f.Close() }() // It is only read.
	if info, err := f.Stat(); err == nil && info.Size() > maxFileSize {
		return fmt.Errorf("%s: %w", s.name, errFileSize)
	}
	return s.read(ctx, f)
}

func (s *source) read(ctx context.Context, r io.Reader) error {
	if err := s.readText(ctx, r); err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	return nil
}

func (s *source) readText(ctx context.Context, r io.Reader) error {
	text, err := OpenText(ctx, r)
	if err != nil {
		return err
	}
	head, err := text.Peek(bufferSize)
	if isLog(head) {
		return s.readLog(text)
	}
	s.foreign = !bytes.Contains(head, []byte("apiVersion")) && (err == nil || errors.Is(err, io.EOF))

	runs := len(s.snap.Runs)
	s.log = s.newLog(s.name)
	err = scan(text, s)
	switch s.endLog(s.log); {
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
	if s.sawPrinted {
		s.warn("%s also has a table or a description that is not of Leases, which is left out; kubectl get needs -o yaml", s.name)
	}
	s.coverLoose()
	return nil
}

func (s *source) remark(line []byte, at position) {
	s.sawText = true
	if kubectlFailure.Match(line) {
		s.warn("%s: line %d is an error from kubectl, so the dump may be incomplete", s.name, at.line)
	}
}
