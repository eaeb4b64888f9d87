// Package recording reads the files that watch --record writes.
package recording

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The limits of one recording. A Change may repeat an identity that is as large
// as a whole object.
const (
	maxChangeBytes = 16 << 20
	maxChanges     = 1_000_000 // renewals aside, which are not kept
	maxSkipped     = 10_000    // lines before the first change
)

// Read reads the output of watch -o json, as UTF-8. It skips, with a warning,
// what a crash, a paste or a later release may have put there, but fails on a
// change that is damaged otherwise: without it the history would be false.
// visit, if not nil, gets each change.
func Read(r io.Reader, visit func(history.Change)) (recording *history.Recording, warnings []string, err error) {
	d := decoder{visit: visit}
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, maxChangeBytes)
	for lines.Scan() {
		d.number++
		if err := d.take(lines.Bytes()); err != nil {
			return nil, nil, err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, nil, errTooLong(d.number + 1)
	case err != nil && d.number > 0:
		return nil, nil, fmt.Errorf("line %d: %w", d.number, err)
	case err != nil:
		return nil, nil, err
	}
	if len(d.open) > 0 {
		d.cutOff.add(d.number)
	}
	return d.finish()
}

func errTooLong(line int) error {
	return fmt.Errorf("line %d: over the limit of %d MiB for one change; %s", line, maxChangeBytes>>20, howToRecord)
}

const howToRecord = "make a recording with: kubectl leader watch --record FILE (or -o json)"

var (
	// watchLine matches what watch prints for people.
	watchLine = regexp.MustCompile(`^\d{4}-\d\d-\d\dT[\d:.]+Z\s+\S+\s+\S`)
	// pasted matches what comes along from a terminal or a chat.
	pasted = regexp.MustCompile("^(```|\\^C|.*[$#>%]$|.*kubectl[ -]leader )")
)

// decoder takes a recording line by line.
type decoder struct {
	recording history.Recording
	visit     func(history.Change)
	warnings  []string
	number    int
	// started is set once there has been a change.
	started bool
	// open is the start of a change that is spread over lines, as jq prints it,
	// and closer the line that will end it.
	open, closer []byte

	cutOff, human, foreign, newer skipped
}

// skipped counts the lines that were left out for one reason.
type skipped struct{ count, first int }

func (s *skipped) add(line int) {
	if s.count++; s.count == 1 {
		s.first = line
	}
}

func (d *decoder) take(line []byte) error {
	text := bytes.Trim(line, " \t\r\x00\x1a\ufeff\u00a0")
	switch {
	case len(d.open) > 0 && !bytes.HasPrefix(text, []byte(changeStart)):
		if d.open = append(d.open, text...); len(d.open) > maxChangeBytes {
			return errTooLong(d.number)
		}
		if bytes.Equal(bytes.TrimRight(line, " \t\r,"), d.closer) {
			whole := d.open
			d.open = nil
			return d.object(whole)
		}
	case len(d.open) > 0:
		d.open = nil
		d.cutOff.add(d.number - 1)
		return d.object(text)
	case len(text) == 0:
	case string(text) == "{":
		indent, _, _ := bytes.Cut(line, text)
		d.open, d.closer = bytes.Clone(text), append(bytes.Clone(indent), '}')
	case text[0] == '{' || bytes.Contains(text, []byte(changeStart)):
		return d.object(text[bytes.IndexByte(text, '{'):])
	case watchLine.Match(text):
		d.human.add(d.number)
	case string(text) != "[" && string(text) != "]" && !pasted.Match(text):
		d.foreign.add(d.number)
	}
	if !d.started && d.human.count+d.foreign.count > maxSkipped {
		return d.errEmpty()
	}
	return nil
}

// changeStart begins each line that watch writes. It cannot occur inside one,
// where the quotes would be escaped.
const changeStart = `{"apiVersion":`

// object takes text that begins with a brace. That is one change, unless lines
// were joined, or the shell appended a new run to a line that was cut off.
func (d *decoder) object(text []byte) error {
	for len(text) > 0 {
		var c line
		dec := json.NewDecoder(bytes.NewReader(text))
		err := dec.Decode(&c)
		end := int(dec.InputOffset())
		if err == nil {
			err = d.change(c)
		} else if end = cutOffAt(text); end > 0 {
			d.cutOff.add(d.number)
			err = nil
		} else {
			err = invalid(err)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", d.number, err)
		}
		text = bytes.TrimLeft(text[end:], ",] \t\r")
	}
	return nil
}

// cutOffAt returns the length of the unfinished change that text begins with, or
// 0 if it is wrong in some other way.
func cutOffAt(text []byte) int {
	if i := bytes.Index(text[1:], []byte(changeStart)); i >= 0 {
		text = text[:i+1]
	}
	if err := json.NewDecoder(bytes.NewReader(text)).Decode(&struct{}{}); !errors.Is(err, io.ErrUnexpectedEOF) {
		return 0
	}
	return len(text)
}

func invalid(err error) error {
	var mistyped *json.UnmarshalTypeError
	if errors.As(err, &mistyped) && mistyped.Field != "" {
		err = fmt.Errorf("%s cannot be a JSON %.20s", strings.TrimPrefix(mistyped.Field, "Change."), mistyped.Value)
	}
	var misdated *time.ParseError
	if errors.As(err, &misdated) {
		err = fmt.Errorf("%.50q is not a time such as 2026-03-10T12:00:00Z", misdated.Value)
	}
	return fmt.Errorf("not a valid change: %.200s; correct or delete that line", err.Error())
}

// apiVersion is the version of the format that this release reads.
const apiVersion = "kubectl-leader/v1"

// line is a change as watch writes it.
type line struct {
	APIVersion string       `json:"apiVersion"`
	Kind       string       `json:"kind"`
	Metadata   snapshot.Key `json:"metadata"`
	history.Change
}

func (d *decoder) change(c line) error {
	c.Election = c.Metadata
	switch {
	case c.Kind != "Change":
		d.foreign.add(d.number)
		return nil
	case c.APIVersion != "" && c.APIVersion != apiVersion:
		return fmt.Errorf("a change of %.50q needs a later release of kubectl leader; this one reads %s", c.APIVersion, apiVersion)
	case c.Time.Year() < 1970 || c.Time.Year() > 2200:
		return invalid(errors.New("it has no time between 1970 and 2200"))
	case c.Type == "":
		return invalid(errors.New("it has no type"))
	}
	d.started = true
	switch known := d.recording.Add(c.Change); {
	case !known:
		d.newer.add(d.number)
	case !c.Type.AboutWatch() && c.Election.Name == "":
		return invalid(errors.New("it has no metadata.name"))
	case d.recording.Len() > maxChanges:
		return fmt.Errorf("over the limit of %d changes; split the file", maxChanges)
	case d.visit != nil:
		d.visit(c.Change)
	}
	return nil
}

func (d *decoder) errEmpty() error {
	switch {
	case d.human.count > 0:
		return errors.New("this is what watch prints for people, which cannot be drawn; " + howToRecord)
	case d.cutOff.count > 0:
		return fmt.Errorf("line %d is cut off, and there is no whole change; %s", d.cutOff.first, howToRecord)
	case d.foreign.count > 0:
		return errors.New("not a recording: it has no JSON lines of kind Change; " + howToRecord)
	}
	return errors.New("the recording is empty; " + howToRecord)
}

func (d *decoder) finish() (*history.Recording, []string, error) {
	if !d.started {
		return nil, nil, d.errEmpty()
	}
	d.warn(d.cutOff, "cut off")
	d.warn(d.human, "not JSON")
	d.warn(d.foreign, "not a Change")
	d.warn(d.newer, "of a type that this release does not know")
	return &d.recording, d.warnings, nil
}

func (d *decoder) warn(s skipped, reason string) {
	if s.count == 0 {
		return
	}
	warning := fmt.Sprintf("skipped line %d, which is %s", s.first, reason)
	if s.count > 1 {
		warning += fmt.Sprintf(", and %d more like it", s.count-1)
	}
	d.warnings = append(d.warnings, warning)
}
