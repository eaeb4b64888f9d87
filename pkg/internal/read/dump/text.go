package dump

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// OpenText returns the content of r in UTF-8, within the limits of size.
func OpenText(ctx context.Context, r io.Reader) (*bufio.Reader, error) {
	stored := &meter{r: r, check: func(n int64) error {
		if n > maxFileSize {
			return errFileSize
		}
		return context.Cause(ctx)
	}}
	text := bufio.NewReaderSize(stored, bufferSize)

	// Here and below, a failure to peek comes again with the next read.
	if head, _ := text.Peek(2); string(head) == "\x1f\x8b" {
		unpacked, err := gzip.NewReader(text)
		if err != nil {
			return nil, fmt.Errorf("the gzip header is damaged: %w", err)
		}
		text = bufio.NewReaderSize(&meter{r: unpacked, check: func(n int64) error {
			if n > maxObjectSize && n/maxInflation > stored.n {
				return errInflation
			}
			return stored.check(n)
		}}, bufferSize)
	}

	const tarMagicAt = 257
	head, _ := text.Peek(tarMagicAt + len("ustar"))
	if bytes.HasPrefix(head, []byte("PK\x03\x04")) || len(head) > tarMagicAt && string(head[tarMagicAt-1:]) == "\x00ustar" {
		return nil, errArchive
	}
	return bufio.NewReaderSize(transform.NewReader(text, unicode.BOMOverride(transform.Nop)), bufferSize), nil
}

// meter ends a stream once check objects to the number of bytes so far. It
// repeats its first error for ever.
type meter struct {
	r     io.Reader
	check func(n int64) error
	n     int64
	err   error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err == nil {
		m.err = m.check(m.n)
	}
	if m.err != nil {
		return 0, m.err
	}
	n, m.err = m.r.Read(p)
	m.n += int64(n)
	if errors.Is(m.err, io.ErrUnexpectedEOF) {
		m.err = errCutShort
	}
	return n, m.err
}
