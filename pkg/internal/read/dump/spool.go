package dump

import (
	"bytes"
	"compress/flate"
	"io"
)

// spool holds items until their list ends. The items of a typed list have no
// kind, and the list's own may come after them. They are compressed, not put in
// a temporary file, where their secrets could be left behind.
type spool struct {
	packed  bytes.Buffer
	writer  *flate.Writer
	entries []spooled
}

type spooled struct {
	at   position
	size int
}

func (s *spool) add(text []byte, at position) error {
	if s.writer == nil {
		s.writer, _ = flate.NewWriter(&s.packed, flate.BestSpeed) // Only a wrong level fails.
	}
	s.entries = append(s.entries, spooled{at, len(text)})
	_, err := s.writer.Write(text)
	return err
}

func (s *spool) drain(visit func(text []byte, at position) error) error {
	if s.writer == nil {
		return nil
	}
	if err := s.writer.Close(); err != nil {
		return err
	}
	r := flate.NewReader(&s.packed)
	for _, entry := range s.entries {
		text := make([]byte, entry.size)
		if _, err := io.ReadFull(r, text); err != nil {
			return err
		}
		if err := visit(text, entry.at); err != nil {
			return err
		}
	}
	return nil
}
