package unwrap

import (
	"regexp"
	"strings"
)

var (
	// colour also matches what is left of a code whose escape character a paste has changed.
	colour = regexp.MustCompile(`(?:\x1b|\x{FFFD}|␛|\^\[|\\u001b)\[[\d;]*m`)
	// border is what a table in a web console, or the frame of k9s, leaves around a line.
	border = regexp.MustCompile(`^ *[|│] (.*?) *│?$`)
	// frame is a line of a stack trace that names a function or a file.
	frame = regexp.MustCompile(`^(?:at \S+ ?\(|\.\.\. \d+ |\S+\.go:\d+|\S+\(.*\)$|[\w./-]+\.[\w(*).]+$)`)
)

// HasTime reports whether a line begins as those of logs do.
func HasTime(line []byte) bool {
	prefixTime, _, text := cutWriter(trimLine(line), func([]byte) bool { return false })
	outer, rest := rawLine{text: text, prefixTime: prefixTime}.open()
	r, _ := parse(rest)
	return !better(outer, r.Time).At.IsZero()
}

// open returns the time that a tool gave the line, and what the program wrote.
func (l rawLine) open() (Time, string) {
	text := string(l.text)
	if strings.Contains(text, "m") && strings.Contains(text, "[") {
		text = colour.ReplaceAllString(text, "")
	}
	if match := border.FindStringSubmatch(text); match != nil {
		text = match[1]
	}
	at, text := cutRuntime(text)
	at = better(at, ParseTime(string(l.prefixTime)))
	return better(at, l.at), text
}

// joiner makes records of the lines of one writer.
type joiner struct {
	writer    Writer
	isMessage func(Record) bool
	emit      func(Record)

	// record is open if text, its own line or lines, is not empty.
	record Record
	text   string
	outer  Time
	// following counts the lines after text.
	following int
	// inBlock is set within a value of several lines, which klog puts between < and >.
	inBlock bool
	// width is the length of the longest line, atWidth counts the lines of that length that may
	// have been cut, and lastWidth is the length of the last line.
	width, atWidth, lastWidth int
}

// join takes the next line, and reports whether it is done with the lines before it.
func (j *joiner) join(line rawLine) (done bool) {
	const mostLoose, longestTrace = 4, 300
	outer, text := line.open()
	r, headed := parse(text)
	cut := j.measure(len(line.text), headed)
	trimmed := strings.TrimSpace(text)
	switch {
	case j.inBlock && strings.HasPrefix(text, "\t"):
		j.extend(" " + trimmed)
	case j.text == "", headed:
		j.begin(r, text, outer)
		return true
	case cut && j.following == 0:
		j.extend(text)
	case j.record.noteException(trimmed), frame.MatchString(trimmed):
		j.following++
	case j.isMessage(r):
		j.begin(r, text, outer)
		return true
	case j.following == 0 && openQuote(j.text):
		j.extend(" " + trimmed)
	case !outer.At.IsZero() && outer != j.outer && !strings.HasPrefix(text, "\t") && len(j.record.Exceptions) == 0:
		j.begin(r, text, outer) // The runtime dated it, so it was not wrapped.
		return true
	default:
		if j.following++; j.following <= mostLoose {
			j.record.Loose = append(j.record.Loose, trimmed)
		}
	}
	return j.following > longestTrace || len(j.text) >= maxLine
}

func (j *joiner) begin(r Record, text string, outer Time) {
	j.end()
	j.record, j.text, j.outer, j.inBlock = r, text, outer, strings.HasSuffix(text, "=<")
}

// measure notes the length of a line, and reports whether a terminal cut the line before it.
func (j *joiner) measure(width int, headed bool) (cut bool) {
	const narrowest = 80
	if headed && j.lastWidth == j.width { // The last line was whole, as those of a repeated error are.
		j.atWidth--
	}
	if width > j.width {
		j.width, j.atWidth = width, 0
	}
	if width == j.width {
		j.atWidth++
	}
	cut = j.lastWidth == j.width && (j.width == narrowest || j.width > narrowest && j.atWidth > 1)
	j.lastWidth = width
	return cut
}

func (j *joiner) extend(text string) {
	if len(j.text) < maxLine {
		j.text, j.record = j.text+text, Record{}
	}
}

// end emits the open record.
func (j *joiner) end() {
	if j.text == "" {
		return
	}
	r := j.record
	if r.Message == "" { // It was extended.
		r, _ = parse(j.text)
		r.Exceptions, r.Loose = append(r.Exceptions, j.record.Exceptions...), j.record.Loose
	}
	r.Writer, r.Time = j.writer, better(r.Time, j.outer)
	if j.outer.stated() == r.Time.stated() && !j.outer.NoZone {
		r.Time = j.outer // The runtime's clock is that of the kubelet's times.
	}
	j.record, j.text, j.following, j.inBlock = Record{}, "", 0, false
	j.emit(r)
}
