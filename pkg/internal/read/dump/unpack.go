package dump

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/mikelolasagasti/xz"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

const bufferSize = 64 << 10

// OpenText gives read the name and the content of a file, or of stdin if path is "-". The
// content is in UTF-8, and within the limits of size.
func OpenText(ctx context.Context, path string, stdin io.Reader, read func(name string, text io.Reader) error) error {
	f, in := file{name: path}, stdin
	if path == "-" {
		f.name = "standard input"
	} else {
		opened, err := os.Open(path)
		if err != nil {
			return f.wrap(err)
		}
		defer opened.Close() //nolint:errcheck // It was only read.
		in = opened
	}
	b := &budget{ctx: ctx}
	content, _, err := b.decompress(b.meter(in, &b.stored))
	if err != nil {
		return f.wrap(err)
	}
	return f.wrap(read(f.name, asText(content)))
}

// asText takes content that is not compressed. Its lines may end in a bare CR.
func asText(content io.Reader) *bufio.Reader {
	decoded := transform.NewReader(limit(content, maxFileSize, errFileSize), unicode.BOMOverride(transform.Nop))
	text := bufio.NewReaderSize(decoded, bufferSize)
	head, _ := text.Peek(bufferSize) // A failure comes again with the next read.
	if bareCRs := bytes.Count(head, []byte("\r")) - bytes.Count(head, []byte("\r\n")); bareCRs <= bytes.Count(head, []byte("\n")) {
		return text
	}
	return bufio.NewReaderSize(transform.NewReader(text, runes.Map(crToLF)), bufferSize)
}

func crToLF(r rune) rune {
	if r == '\r' {
		return '\n'
	}
	return r
}

// limit fails with tooLarge once more than most bytes were read.
func limit(r io.Reader, most int64, tooLarge error) *meter {
	return &meter{r: r, count: func(n int) error {
		if most -= int64(n); most < 0 {
			return tooLarge
		}
		return nil
	}}
}

// budget bounds the work for one file, with all that is packed in it.
type budget struct {
	ctx context.Context
	// stored counts the bytes of the file that were read, decompressed those that came
	// of them at any depth, and extracted those of the entries of archives.
	stored, decompressed, extracted int64
	entries                         int
	// err is set once a limit is passed.
	err error
}

// check returns the reason to stop, if there is one.
func (b *budget) check() error {
	switch unpacked := max(b.decompressed, b.extracted); {
	case b.err != nil:
	case unpacked > maxObjectSize && unpacked/maxInflation > b.stored:
		b.err = errInflation
	case unpacked > maxArchiveSize:
		b.err = errArchiveSize
	case b.entries > maxEntries:
		b.err = errEntries
	default:
		b.err = context.Cause(b.ctx)
	}
	return b.err
}

// meter adds what is read from r to one of the counts of b.
func (b *budget) meter(r io.Reader, count *int64) io.Reader {
	return &meter{r: r, count: func(n int) error {
		*count += int64(n)
		return b.check()
	}}
}

// decompress removes all layers of compression, and reports whether there were any.
func (b *budget) decompress(r io.Reader) (content *bufio.Reader, compressed bool, err error) {
	for layers := 0; layers <= maxNesting; layers++ {
		content = bufio.NewReaderSize(r, bufferSize)
		switch {
		case startsWith(content, 0, "\x1f\x8b"):
			r, err = gzip.NewReader(content)
		case startsWith(content, 0, "\xfd7zXZ\x00"):
			r, err = xz.NewReader(content, xz.DefaultDictMax)
		case startsWith(content, 0, "BZh") && startsWith(content, 4, "1AY&SY"):
			r = bzip2.NewReader(content)
		case startsWith(content, 0, "\x28\xb5\x2f\xfd", "7z\xbc\xaf", "Rar!\x1a"):
			return nil, false, errPacking
		default:
			return content, layers > 0, nil
		}
		if err != nil {
			return nil, false, fmt.Errorf("it cannot be unpacked: %w", cutShort(err))
		}
		r = b.meter(r, &b.decompressed)
	}
	return nil, false, errNesting
}

// startsWith reports whether one of the marks is offset bytes ahead in r. A failure to
// read comes again with the next read.
func startsWith(r *bufio.Reader, offset int, marks ...string) bool {
	for _, mark := range marks {
		if head, _ := r.Peek(offset + len(mark)); len(head) > offset && string(head[offset:]) == mark {
			return true
		}
	}
	return false
}

// meter ends a stream once count objects. It repeats its first error for ever.
type meter struct {
	r     io.Reader
	count func(n int) error
	err   error
}

func (m *meter) Read(p []byte) (n int, err error) {
	if m.err != nil {
		return 0, m.err
	}
	n, err = m.r.Read(p)
	if m.err = m.count(n); m.err == nil {
		m.err = cutShort(err)
	}
	return n, m.err
}

// cutShort restates the errors with which libraries meet an early end.
func cutShort(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, xz.ErrBuf) {
		return errCutShort
	}
	return err
}
