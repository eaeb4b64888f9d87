package dump

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog/unwrap"
)

// This file reads exports in CSV. One that is taken for a plain log would have its other cells
// printed as a part of the message, so it is enough that a file has the shape of a table.

const separators = ",;\t"

var (
	// columnName is a few words, and neither a sentence nor a line of a log.
	columnName = regexp.MustCompile(`^(?:\S{1,100} ){0,3}\S{0,100}[^\s:.?!] *$`)
	// ownCommas begins a line whose commas separate no cells: JSON, or a time with milliseconds.
	ownCommas = regexp.MustCompile(`^[^,;]*(?:\{\s*"[^"]|\d\d:\d\d,\d+[ \]])`)
)

// namedCSVOf takes text that may begin with a heading that has a known name for the message.
func namedCSVOf(text []byte) exportReader {
	const longestName = 100
	for _, separator := range separators {
		columns, err := newCSVReader(bytes.NewReader(firstLine(text)), separator).Read()
		named := err == nil && !slices.ContainsFunc(columns, func(name string) bool { return len(name) > longestName })
		if named && slices.ContainsFunc(columns, isMessageColumn) {
			return csvReader(separator)
		}
	}
	return nil
}

// unnamedCSVOf takes text that may begin with any other heading, or with rows that have none.
func unnamedCSVOf(text []byte) exportReader {
	first, rest, _ := bytes.Cut(text, []byte("\n"))
	second := firstLine(bytes.TrimSpace(rest))
	if chatter.Match(first) || tableHeading.Match(first) || dumpLine.Match(second) || ownCommas.Match(first) || ownCommas.Match(second) {
		return nil
	}
	for _, separator := range separators {
		heading, _ := newCSVReader(bytes.NewReader(first), separator).Read()
		spaced := separator == '\t' || bytes.Contains(first, []byte{byte(separator), ' '})
		if len(second) > 0 && isHeading(heading, spaced) && mostRowsHave(rest, separator, len(heading)) {
			return csvReader(separator)
		}
	}
	if unwrap.IsRow(strings.TrimRight(string(first), ",;\r")) && (len(second) == 0 || unwrap.IsRow(string(second))) {
		if separator := rune(first[bytes.IndexAny(first, ",;")]); mostRowsHave(text, separator, 2) {
			return csvReader(separator)
		}
	}
	return nil
}

// isHeading allows for columns without a name. A sentence has a space after its comma, so
// without that a name may be of any length.
func isHeading(cells []string, spaced bool) bool {
	names := slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
	return len(names) > 1 && !slices.ContainsFunc(names, func(name string) bool {
		return spaced && !columnName.MatchString(name) || strings.ContainsAny(name, `"{=`) || unwrap.HasTime([]byte(name))
	})
}

// mostRowsHave reports whether at least half of the rows in a text have so many cells.
func mostRowsHave(text []byte, separator rune, cells int) bool {
	rows, _ := newCSVReader(bytes.NewReader(text), separator).ReadAll() // With lazy quotes, any text is valid.
	short := slices.DeleteFunc(rows, func(row []string) bool { return len(row) >= cells })
	return 2*len(short) <= len(rows)
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	rows := csv.NewReader(r)
	rows.Comma, rows.FieldsPerRecord, rows.LazyQuotes, rows.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return rows
}

// csvReader takes the first row for the heading, and for an entry too unless it names the message.
func csvReader(separator rune) exportReader {
	return func(x *export, r io.Reader) error {
		rows := newCSVReader(r, separator)
		row, err := rows.Read()
		columns, add := row, x.addByContent
		if slices.ContainsFunc(columns, isMessageColumn) {
			add = x.addByName
			row, err = rows.Read()
		} else if !isHeading(row, false) {
			columns = make([]string, len(row))
		}
		for ; err == nil; row, err = rows.Read() {
			var fields entryFields
			for i, value := range row[:min(len(row), len(columns))] {
				fields.add(cmp.Or(columns[i], strconv.Itoa(i)), value)
			}
			add(fields)
		}
		return err
	}
}
