package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// ChangeLog writes the lines of watch as they come. A table would have to know
// its widths in advance; here the column of names just grows.
type ChangeLog struct {
	Out        io.Writer
	Palette    Palette
	Namespaces bool
	// ContextWidth is that of a first column with the context; 0 for none.
	ContextWidth int

	nameWidth int
}

// Fit makes room for changes that are about to be written.
func (l *ChangeLog) Fit(changes ...history.Change) {
	for _, c := range changes {
		if width := utf8.RuneCountInString(Text(l.name(c))); width <= widestColumn {
			l.nameWidth = max(l.nameWidth, width)
		}
	}
}

func (l *ChangeLog) name(c history.Change) string {
	if l.Namespaces && c.Election.Name != "" {
		return c.Election.String()
	}
	return cmp.Or(c.Election.Name, "*")
}

// Write writes one line.
func (l *ChangeLog) Write(c history.Change) error {
	l.Fit(c)
	label, tone := string(c.Type), ToneOf(c.State)
	switch c.Type {
	case history.Observed:
		label = string(c.State)
	case history.Renewed:
		tone = Faint
	case history.Blind, history.Deleted:
		tone = Bad
	case history.Sighted, history.Resolved:
		tone = Good
	}
	if c.Missed {
		c.Message += " [while not watching]"
	}
	context := ""
	if l.ContextWidth > 0 {
		context = fmt.Sprintf("%-*s  ", l.ContextWidth, Text(c.Context))
	}
	_, err := fmt.Fprintf(l.Out, "%s%s  %-*s  %s%s  %s\n", context,
		c.Time.UTC().Format("2006-01-02T15:04:05.000Z"), l.nameWidth, Text(l.name(c)),
		l.Palette.Paint(tone, label), strings.Repeat(" ", max(len(history.SplitBrain)-len(label), 0)), Text(c.Message))
	return err
}
