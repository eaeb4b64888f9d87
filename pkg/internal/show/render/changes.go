package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
)

// ChangeLog writes the lines of watch as they come. A table would have to know
// its widths in advance; here the column of names just grows.
type ChangeLog struct {
	Out        io.Writer
	Palette    Palette
	Namespaces bool

	nameWidth int
}

// Fit makes room for changes that are about to be written.
func (l *ChangeLog) Fit(changes ...report.Change) {
	for _, c := range changes {
		l.nameWidth = max(l.nameWidth, utf8.RuneCountInString(Text(l.name(c))))
	}
}

func (l *ChangeLog) name(c report.Change) string {
	if l.Namespaces && c.Metadata.Name != "" {
		return c.Key().String()
	}
	return cmp.Or(c.Metadata.Name, "*")
}

// Write writes one line.
func (l *ChangeLog) Write(c report.Change) error {
	l.Fit(c)
	label, tone := string(c.Type), ToneOf(c.State)
	switch c.Type {
	case report.Observed:
		label = string(c.State)
	case report.Renewed:
		tone = Faint
	case report.Blind, report.Deleted:
		tone = Bad
	case report.Sighted, report.Resolved:
		tone = Good
	}
	if c.Missed {
		c.Message += " [while blind]"
	}
	_, err := fmt.Fprintf(l.Out, "%s  %-*s  %s%s  %s\n",
		c.Time.UTC().Format("2006-01-02T15:04:05.000Z"), l.nameWidth, Text(l.name(c)),
		l.Palette.Paint(tone, label), strings.Repeat(" ", max(len(report.SplitBrain)-len(label), 0)), Text(c.Message))
	return err
}
