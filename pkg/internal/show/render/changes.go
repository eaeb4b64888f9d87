package render

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/olekukonko/tablewriter/pkg/twwidth"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

const (
	// wideTerminal is the width from which a line has room for the date.
	wideTerminal = 120
	// leastMessageRoom is the width below which a message moves to a line of its own.
	leastMessageRoom = 36
)

// ChangeLog writes the lines of watch as they come. A table would have to know
// its widths in advance; here the column of names just grows.
type ChangeLog struct {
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
func (l *ChangeLog) Write(w io.Writer, c history.Change) error {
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
	context, clock := "", "2006-01-02T15:04:05.000Z"
	if l.ContextWidth > 0 {
		context = fmt.Sprintf("%-*s  ", l.ContextWidth, Text(c.Context))
	}
	width := l.Palette.Width
	if width > 0 && width < wideTerminal {
		clock = "15:04:05.0"
	}
	name, nameWidth := Text(l.name(c)), l.nameWidth
	if width > 0 {
		nameWidth = min(nameWidth, max(width-len(context+clock+string(history.SplitBrain))-4, narrowestColumn))
		name = abridge(name, nameWidth)
	}
	head := fmt.Sprintf("%s%s  %-*s  %s", context, c.Time.UTC().Format(clock), nameWidth, name, l.Palette.Paint(tone, label))
	padded := head + strings.Repeat(" ", max(len(history.SplitBrain)-len(label), 0)+2)

	var line strings.Builder
	if room := width - twwidth.Width(padded); width > 0 && room < leastMessageRoom && twwidth.Width(Text(c.Message)) > room {
		line.WriteString(head + "\n")
		padded = "    "
	}
	l.Palette.Wrap(&line, padded, c.Message)
	_, err := io.WriteString(w, line.String())
	return err
}
