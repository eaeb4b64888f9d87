package unwrap

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
)

// This file takes apart what a program's logger writes.

const (
	levels = `(?i:trace|debug?|dbg|info(?:rmation)?|inf|notice|warn(?:ing)?|wrn|error?|err|fail|severe|fatal?|crit(?:ical)?)`
	quoted = `"(?:[^"\\]|\\.)*"`
)

var (
	klogHeader = regexp.MustCompile(`(?:[IWEF]|\b)(\d{4} \d\d:\d\d:\d\d(?:\.\d+)?) +\d+ +(?:[\w./@-]*/)?([\w.-]+):\d+\] ?`)
	// textHeader is a time after nothing but a level, things in brackets, and one name.
	textHeader = regexp.MustCompile(`^(?:[a-z][\w./-]* +)?(?:\[[^\]]*\] *|` + levels + `\b:? *)*?\[?(` + anyTime + `)`)
	// undatedHeader begins a record that has no date.
	undatedHeader = regexp.MustCompile(`^\[?(?:` + levels + `(?:[\[\]:\t]|  )|(?:INFO|WARN|ERROR|DEBUG) |\d\d:\d\d:\d\d)`)
	leadingTime   = regexp.MustCompile(`^` + isoTime)
	// messageKey begins the line with the message, where a viewer prints a field on each.
	messageKey   = regexp.MustCompile(`^"?(?:msg|message|textPayload)"?: "`)
	keyedMessage = regexp.MustCompile(`(?:^|\s)"?(?:msg|message)"?=`)
	field        = regexp.MustCompile(`(?:^|[\s{,])(?:"([\w@.]+)"[=:] ?|([\w@.]+)=)(` + quoted + `|[^\s,}]+)`)
)

// rowSigns matches what a row of CSV has.
var rowSigns = regexp.MustCompile(strings.Join([]string{
	`^(?:"[^"]*"|` + anyTime + `|[\w./@:-]*)(?:;|,\D|,\S*[,;])`, // A first cell of one word. Milliseconds are no cell.
	`^(?:[^,;:"{=\]]|:\d)*[,;][^\s\d]`,                          // One of several words, with no space after its separator.
	`[,;]` + isoTime + `(?:[,;]|$)`,                             // A later cell with a time.
}, "|"))

// IsRow reports whether a line looks like a row of CSV, and like no logger's line.
func IsRow(line string) bool { return strings.ContainsAny(line, ",;") && rowSigns.MatchString(line) }

// parse returns the record in a text, and whether that begins as a record does.
func parse(text string) (r Record, headed bool) {
	text = strings.Trim(text, " \t\r\n`")
	if fields, ok := jsonFields(text); ok {
		return structured(fields), true
	}
	r.Message, r.Row = text, IsRow(text)
	if at := klogHeader.FindStringSubmatchIndex(text); at != nil && isPrefix(text[:at[0]]) {
		r.Time, r.Caller, r.Message = ParseTime(text[at[2]:at[3]]), text[at[4]:at[5]], text[at[1]:]
		if outer := textHeader.FindStringSubmatch(text[:at[0]]); outer != nil {
			r.Time = better(r.Time, ParseTime(outer[1]))
		}
		headed = true
	} else if header := textHeader.FindStringSubmatch(text); header != nil {
		r.Time, r.Message, headed = ParseTime(header[1]), strings.TrimLeft(text[len(header[0]):], "] \t"), true
	}

	if key := messageKey.FindString(text); key != "" {
		r.Message = strings.TrimRight(strings.ReplaceAll(text[len(key):], `\"`, `"`), `",`)
	}
	if inner, ok := parseBody(r.Message); ok {
		inner.Time, inner.Caller = better(inner.Time, r.Time), cmp.Or(inner.Caller, r.Caller)
		return inner, true
	}
	headed = headed || undatedHeader.MatchString(text)
	r.Fields, r.Bare = fieldsOf(r.Message), !headed
	return r, headed
}

// isPrefix reports whether the text before a klog header was added by a tool or another
// logger. If it is a message, that quotes the line.
func isPrefix(text string) bool {
	const mostWords = 8
	return !strings.Contains(text, `"`) && len(strings.Fields(text)) <= mostWords
}

// parseBody takes what follows a header, if that sets the message apart from the fields.
func parseBody(text string) (Record, bool) {
	if leadingTime.MatchString(text) { // A tool has put its own before it.
		return parse(text)
	}
	if fields, ok := jsonFields(text); ok {
		return structured(fields), true
	}
	if message, ok := quotedMessage(text); ok {
		return Record{Message: unquote(message), Fields: fieldsOf(text[len(message):])}, true
	}
	if hasKeyedMessage(text) || strings.HasPrefix(text, `{"`) { // The latter is JSON that was cut short.
		return structured(fieldsOf(text)), true
	}
	return Record{}, false
}

// hasKeyedMessage reports whether a text is all fields, as logfmt is.
func hasKeyedMessage(text string) bool {
	if !strings.Contains(text, "msg") && !strings.Contains(text, "message") {
		return false
	}
	at := keyedMessage.FindStringIndex(text)
	return at != nil && !openQuote(text[:at[0]])
}

// quotedMessage returns the start of a text that is a quoted message and then fields, as klog writes.
func quotedMessage(text string) (message string, ok bool) {
	message, err := strconv.QuotedPrefix(text)
	if err != nil || text[0] != '"' {
		return "", false
	}
	next, _, _ := strings.Cut(strings.TrimPrefix(text[len(message):], " "), " ")
	return message, next == "" || strings.Index(next, "=") > 0
}

// structured returns the record that has these fields. Its message may be a whole line of
// another logger, as in Docker's files.
func structured(fields []Field) Record {
	r := Record{Fields: fields}
	r.Message = strings.TrimSpace(r.Field("msg", "message", "Message", "MESSAGE", "log", "M", "@m", "event"))
	r.Time = ParseTime(r.Field("ts", "time", "timestamp", "@timestamp", "Timestamp", "T", "@t", "asctime"))
	for line := range strings.Lines(r.Field("stack_trace", "exception", "Exception", "error.stack_trace")) {
		r.noteException(strings.TrimSpace(line))
	}
	if r.Field("log") == "" && !klogHeader.MatchString(r.Message) {
		return r
	}
	inner, _ := parse(r.Message)
	inner.Time, inner.Fields, inner.Exceptions = better(r.Time, inner.Time), append(inner.Fields, fields...), r.Exceptions
	return inner
}

// jsonFields returns the strings and numbers of an object, and of its "fields", where
// Rust's tracing has them.
func jsonFields(text string) (fields []Field, ok bool) {
	var object map[string]json.RawMessage
	if !strings.HasPrefix(text, "{") || json.Unmarshal([]byte(text), &object) != nil {
		return nil, false
	}
	for key, value := range object {
		if value[0] != '{' && value[0] != '[' && string(value) != "null" {
			fields = append(fields, Field{key, unquote(string(value))})
		}
	}
	nested, _ := jsonFields(string(object["fields"]))
	return append(fields, nested...), true
}

// fieldsOf returns the pairs in a text that are written key=value or "key": value.
func fieldsOf(text string) (fields []Field) {
	if !strings.Contains(text, "=") && !strings.Contains(text, "{") {
		return nil
	}
	for _, match := range field.FindAllStringSubmatch(text, -1) {
		fields = append(fields, Field{match[1] + match[2], unquote(match[3])})
	}
	return fields
}

// unquote takes the quoting of Go and of JSON, and text without any.
func unquote(text string) string {
	plain, err := strconv.Unquote(text)
	if err != nil && json.Unmarshal([]byte(text), &plain) != nil {
		return text
	}
	return plain
}

var exceptionHeading = regexp.MustCompile(`^(?:Caused by: |---> )?((?:[\w$]+\.)+[\w$]*(?:Exception|Error)\b.*)`)

// noteException keeps a line if it is a heading of a stack trace, and reports whether it is.
func (r *Record) noteException(line string) bool {
	const most = 8
	match := exceptionHeading.FindStringSubmatch(line)
	if match != nil && len(r.Exceptions) < most {
		r.Exceptions = append(r.Exceptions, match[1])
	}
	return match != nil
}
