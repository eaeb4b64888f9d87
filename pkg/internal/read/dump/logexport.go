package dump

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/dialect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// This file reads what log stores export: Loki, Grafana, Kibana, CloudWatch, Datadog and
// Google Cloud. logentry.go knows their fields.

// maxExportSize is lower than the limit for a log, since an export is held to be sorted.
const maxExportSize = 128 << 20

var errExportSize = fmt.Errorf("the export is larger than the limit of %d MiB; export a shorter time, or only the lines with lease, lock or leader", maxExportSize>>20)

var (
	// exportStart is JSON that does not begin as Kubernetes objects do.
	exportStart = regexp.MustCompile(`^\s*(?:\[\s*)?\{\s*"([^"]*)"`)
	objectKeys  = []string{"apiVersion", "kind", "items", "metadata", "type"}
	// storeKey is a key that only a log store writes. Programs may write a likelyKey too.
	storeKey   = regexp.MustCompile(`"(textPayload|jsonPayload|_source|@message|logStreamName|resultType)"`)
	likelyKey  = regexp.MustCompile(`"(pod_name|kubernetes\.pod\.name)"|"line"\s*:\s*"\d*[^"\d]|"(kubernetes|labels)"\s*:\s*\{`)
	messageKey = regexp.MustCompile(`"(message|msg|log)"\s*:\s*"`)
	// loggerKey is a key for the message that only programs write.
	loggerKey = regexp.MustCompile(`"(M|@m|event)"\s*:\s*"`)
)

// exportReader adds the entries in r to an export. io.EOF from it is no failure.
type exportReader func(x *export, r io.Reader) error

// exportOf returns the reader for a file that begins so, or nil if it is no export. Names that
// are known count for more than the shape of the text.
func exportOf(head []byte) exportReader {
	if read := findExport(head, namedCSVOf, jsonExportOf); read != nil {
		return read
	}
	return findExport(head, unnamedCSVOf, unnamedJSONOf)
}

// findExport tries the first lines. Above an export may be a prompt, a code fence, or a
// spreadsheet's title.
func findExport(head []byte, csvOf, jsonOf func([]byte) exportReader) exportReader {
	const mostAbove = 5
	for above, lines := 0, 0; lines <= mostAbove && above < len(head); lines++ {
		rest := head[above:]
		start := exportStart.FindSubmatch(rest)
		read := csvOf(rest)
		if start != nil && !slices.Contains(objectKeys, string(start[1])) {
			read = jsonOf(bytes.TrimSpace(rest))
		}
		if read != nil {
			return func(x *export, r io.Reader) error {
				_, _ = io.CopyN(io.Discard, r, int64(above)) // These were peeked at.
				return read(x, r)
			}
		}
		if start != nil || unwrap.HasTime(firstLine(rest)) || dumpLine.Match(firstLine(rest)) {
			break
		}
		above += len(firstLine(rest)) + 1
	}
	return nil
}

func jsonExportOf(head []byte) exportReader {
	switch first := firstLine(head); {
	case first[0] == '{' && json.Valid(first):
		// Programs log lines of JSON too, and those stream.
		if storeKey.Match(first) || likelyKey.Match(first) && !isLoggers(first) || len(entriesIn(first)) > 1 {
			return (*export).readJSONLines
		}
	case storeKey.Match(head):
		return (*export).readJSON
	case errors.As(json.NewDecoder(bytes.NewReader(head)).Decode(new(json.RawMessage)), new(*json.SyntaxError)):
		// It is a log whose first line was cut or edited.
	case (likelyKey.Match(head) || messageKey.Match(head)) && !bytes.Contains(head, []byte(`"apiVersion"`)):
		return (*export).readJSON
	}
	return nil
}

// unnamedJSONOf takes JSON in which an elector's message is under a key that is not known.
func unnamedJSONOf(head []byte) exportReader {
	if !dialect.Mentions(head) || bytes.Contains(head, []byte(`"apiVersion"`)) || loggerKey.Match(head) || isElectors(string(head)) {
		return nil
	}
	switch first := firstLine(head); {
	case !slices.ContainsFunc(entriesIn(head), func(e logEntry) bool { return isElectors(e.message) }):
		return nil
	case first[0] == '{' && json.Valid(first):
		return (*export).readJSONLines
	}
	return (*export).readJSON
}

// isLoggers reports whether an object has the fields of a program's own logger.
func isLoggers(object []byte) bool {
	var fields struct{ Msg, Level, Severity json.RawMessage }
	_ = json.Unmarshal(object, &fields) // It is valid.
	return fields.Msg != nil || fields.Level != nil || fields.Severity != nil
}

// readExport returns the entries oldest first.
func readExport(read exportReader, r io.Reader) (entries []logEntry, err error) {
	limited := limit(r, maxExportSize, errExportSize)
	var x export
	err = read(&x, limited)
	err = cmp.Or(err, limited.err) // A decoder may take a failure to read for the end.
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	entries = x.entries
	if slices.ContainsFunc(entries, func(e logEntry) bool { return e.at.At.IsZero() }) {
		return entries, nil // The times in the messages will show the order.
	}
	if len(entries) > 1 && entries[0].at.At.After(entries[len(entries)-1].at.At) {
		slices.Reverse(entries) // Entries of one instant are newest first too.
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int { return a.at.At.Compare(b.at.At) })
	return entries, nil
}

func (x *export) readJSONLines(r io.Reader) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxObjectSize)
	for lines.Scan() {
		_ = x.readJSON(bytes.NewReader(lines.Bytes())) // A line may be a prompt.
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errObjectSize
	}
	return lines.Err()
}

// entriesIn returns those of JSON, as far as it is whole.
func entriesIn(text []byte) []logEntry {
	var x export
	_ = x.readJSON(bytes.NewReader(text))
	return x.entries
}

// readJSON takes documents one after the other, and an array an element at a time.
func (x *export) readJSON(r io.Reader) error {
	text := bufio.NewReader(r)
	head, _ := text.Peek(lookahead) // A failure comes again with the next read.
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		_, _ = decoder.Token() // It is the bracket.
		if err := x.decodeEntries(decoder); err != nil {
			return err
		}
		if _, err := decoder.Token(); err != nil {
			return damagedExport(err, decoder.InputOffset())
		}
	}
	return x.decodeEntries(decoder)
}

// decodeEntries takes values up to the end of an array, of the text, or of a fenced block.
func (x *export) decodeEntries(decoder *json.Decoder) error {
	for decoder.More() {
		var next [1]byte
		_, _ = decoder.Buffered().Read(next[:]) // More has buffered it.
		if next[0] == '`' {
			break
		}
		var value any
		if err := decoder.Decode(&value); err != nil {
			return damagedExport(err, decoder.InputOffset())
		}
		before := len(x.entries)
		x.findByName(value)
		if len(x.entries) == before {
			x.findByContent(value)
		}
	}
	return nil
}

func damagedExport(err error, offset int64) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.As(err, new(*json.SyntaxError)) {
		return fmt.Errorf("the JSON of this export is damaged or cut short after byte %d; export it again", offset)
	}
	return err
}
