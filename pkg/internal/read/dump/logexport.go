package dump

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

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
)

// exportReader passes on the entries of an export.
type exportReader func(r io.Reader, add func(logEntry)) error

// exportOf returns the reader for a file that begins so, or nil if it is no export. Above it
// may be a prompt, a code fence, or a spreadsheet's title.
func exportOf(head []byte) exportReader {
	const mostAbove = 5
	for above, lines := 0, 0; lines <= mostAbove && above < len(head); lines++ {
		rest := head[above:]
		start := exportStart.FindSubmatch(rest)
		read := csvExportOf(firstLine(rest))
		if start != nil && !slices.Contains(objectKeys, string(start[1])) {
			read = jsonExportOf(bytes.TrimSpace(rest))
		}
		if read != nil {
			return func(r io.Reader, add func(logEntry)) error {
				_, _ = io.CopyN(io.Discard, r, int64(above)) // These were peeked at.
				return read(r, add)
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
		if storeKey.Match(first) || likelyKey.Match(first) && !isLoggers(first) || len(entriesOfLine(first)) > 1 {
			return readJSONLines
		}
	case storeKey.Match(head):
		return readJSONExport
	case errors.As(json.NewDecoder(bytes.NewReader(head)).Decode(new(json.RawMessage)), new(*json.SyntaxError)):
		// It is a log whose first line was cut or edited.
	case (likelyKey.Match(head) || messageKey.Match(head)) && !bytes.Contains(head, []byte(`"apiVersion"`)):
		return readJSONExport
	}
	return nil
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
	err = read(limited, func(e logEntry) { entries = append(entries, e) })
	if err == nil && !errors.Is(limited.err, io.EOF) {
		err = limited.err // A decoder may take it for the end.
	}
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(entries, func(e logEntry) bool { return e.at.At.IsZero() }) {
		return entries, nil // The times in the messages will show the order.
	}
	if len(entries) > 1 && entries[0].at.At.After(entries[len(entries)-1].at.At) {
		slices.Reverse(entries) // Entries of one instant are newest first too.
	}
	slices.SortStableFunc(entries, func(a, b logEntry) int { return a.at.At.Compare(b.at.At) })
	return entries, nil
}

func readJSONLines(r io.Reader, add func(logEntry)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxObjectSize)
	for lines.Scan() {
		for _, e := range entriesOfLine(lines.Bytes()) {
			add(e)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return errObjectSize
	}
	return lines.Err()
}

// entriesOfLine returns none for a line that is not JSON, such as a prompt.
func entriesOfLine(line []byte) (entries []logEntry) {
	_ = readJSONExport(bytes.NewReader(line), func(e logEntry) { entries = append(entries, e) })
	return entries
}

// readJSONExport takes documents one after the other, and an array an element at a time.
func readJSONExport(r io.Reader, add func(logEntry)) error {
	text := bufio.NewReader(r)
	head, _ := text.Peek(lookahead) // A failure comes again with the next read.
	decoder := json.NewDecoder(text)
	decoder.UseNumber()
	if bytes.HasPrefix(bytes.TrimSpace(head), []byte("[")) {
		_, _ = decoder.Token() // It is the bracket.
		if err := decodeEntries(decoder, add); err != nil {
			return err
		}
		if _, err := decoder.Token(); err != nil {
			return damagedExport(err, decoder.InputOffset())
		}
	}
	return decodeEntries(decoder, add)
}

// decodeEntries takes values up to the end of an array, of the text, or of a fenced block.
func decodeEntries(decoder *json.Decoder, add func(logEntry)) error {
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
		findEntries(value, add)
	}
	return nil
}

func damagedExport(err error, offset int64) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) || errors.As(err, new(*json.SyntaxError)) {
		return fmt.Errorf("the JSON of this export is damaged or cut short after byte %d; export it again", offset)
	}
	return err
}

// csvExportOf takes a line that may be a heading with a column of messages.
func csvExportOf(line []byte) exportReader {
	const longestName = 100
	for _, separator := range ",;\t" {
		columns, err := newCSVReader(bytes.NewReader(line), separator).Read()
		named := err == nil && !slices.ContainsFunc(columns, func(name string) bool { return len(name) > longestName })
		if named && slices.ContainsFunc(columns, isMessageColumn) {
			return func(r io.Reader, add func(logEntry)) error { return readCSV(r, separator, add) }
		}
	}
	return nil
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return rows
}

func readCSV(r io.Reader, separator rune, add func(logEntry)) error {
	rows := newCSVReader(r, separator)
	columns, err := rows.Read()
	for err == nil {
		var row []string
		row, err = rows.Read()
		var fields entryFields
		for i, value := range row[:min(len(row), len(columns))] {
			fields.add(columns[i], value)
		}
		if e, ok := fields.entry(); ok {
			add(e)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
