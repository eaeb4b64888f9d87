// Package unwrap turns the text of a log into records of time, writer and message,
// whatever program wrote it and whatever tool has added to its lines. It knows no
// elector, does no I/O and reads no clock.
package unwrap

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
)

// Writer is one process among those of a log. It is zero if the lines do not name one.
type Writer struct {
	// Name is pod/POD/CONTAINER, or HOST UNIT[PID] in a journal.
	Name      string
	Pod       types.NamespacedName
	Container string
}

// PodWriter returns the writer of a container's lines. It is zero without the pod's name.
func PodWriter(pod types.NamespacedName, container string) Writer {
	if pod.Name == "" {
		return Writer{}
	}
	return Writer{Name: strings.TrimSuffix("pod/"+pod.Name+"/"+container, "/"), Pod: pod, Container: container}
}

// Record is one message of a program.
type Record struct {
	Writer Writer
	// Time is zero if the record has none.
	Time Time
	// Bare is set if the line is text alone, as no logger writes it.
	Bare bool
	// Row is set if the line looks like a row of CSV, so that other cells may follow the message.
	Row bool
	// Caller is the source file that a klog header names.
	Caller string
	// Message is the text. In a format without a field for it, it begins with the level
	// and the logger's name.
	Message string
	Fields  []Field
	// Exceptions has the headings of the stack trace, the outermost first.
	Exceptions []string
	// Loose has the first lines after the record that have no header. Each may be the rest
	// of a wrapped line, or something else that the program printed.
	Loose []string
}

// Field is a key and value of a structured record.
type Field struct{ Key, Value string }

// Field returns the value of the first of the keys that the record has.
func (r Record) Field(keys ...string) string {
	for _, key := range keys {
		if i := slices.IndexFunc(r.Fields, func(f Field) bool { return f.Key == key }); i >= 0 {
			return r.Fields[i].Value
		}
	}
	return ""
}

// Readings returns the record, and then the record with one more Loose line joined each time.
func (r Record) Readings() []Record {
	readings := []Record{r}
	for _, line := range r.Loose {
		r.Message += " " + line
		r.Fields = slices.Concat(r.Fields, fieldsOf(line))
		readings = append(readings, r)
	}
	return readings
}

// Quotes reports whether the text at an offset of Message is a quotation: it is within
// quotation marks, or follows the header of another log's line.
func (r Record) Quotes(offset int) bool {
	before := r.Message[:offset]
	return openQuote(before) || klogHeader.MatchString(before)
}

func openQuote(text string) bool {
	return (strings.Count(text, `"`)-strings.Count(text, `\"`))%2 == 1
}
