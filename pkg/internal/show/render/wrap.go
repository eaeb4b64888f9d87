package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// A word is what no line may end within. It includes the spaces after it.
var (
	word = regexp.MustCompile(`[^ ]* *`)
	// cellWord also ends at a comma, which parts the values of an election's locks.
	cellWord = regexp.MustCompile(`[^ ,]*,? *`)
	// namePart is for a name that has to be shown whole in a narrow column.
	namePart = regexp.MustCompile(`[^-.]*[-.]?`)
	// shellWord keeps a flag with the word after it.
	shellWord = regexp.MustCompile(`(?:--?[a-z-]+ )*(?:'[^']*'|\\.|[^ ])* *`)
	// lastCommand finds a command that ends a text, and not a sentence about one.
	lastCommand = regexp.MustCompile(`(?:^|: )(kubectl (?:[^,;:]|[,;:][^ ])*[^.,;:])$`)
)

// fill puts words on lines. The first has room for first columns, and each other for rest.
func fill(words []string, first, rest int) []string {
	var lines []string
	line, used, room := "", 0, first
	for _, w := range words {
		if used > 0 && used+twwidth.Width(strings.TrimRight(w, " ")) > room {
			lines, line, used, room = append(lines, strings.TrimRight(line, " ")), "", 0, rest
		}
		line, used = line+w, used+twwidth.Width(w)
	}
	return append(lines, strings.TrimRight(line, " "))
}

// Wrap writes text after prefix, escaped, in lines that fit the terminal. Later lines
// are indented as far as the prefix goes. A word is never split, and a command at the
// end of the text can still be pasted. The prefix may be painted.
func (p Palette) Wrap(w io.Writer, prefix, text string) { p.wrap(w, prefix, Plain, text) }

func (p Palette) wrap(w io.Writer, prefix string, tone Tone, text string) {
	var out strings.Builder // One write, which lines from elsewhere cannot part.
	indent := twwidth.Width(prefix)
	for i, line := range p.lines(Text(text), p.Width-indent) {
		if i > 0 { // A word that does not fit after the indent begins further left.
			prefix = strings.Repeat(" ", max(min(indent, p.Width-twwidth.Width(line)), 0))
		}
		out.WriteString(prefix + p.Paint(tone, line) + "\n")
	}
	fmt.Fprint(w, out.String())
}

func (p Palette) lines(text string, room int) []string {
	if p.Width == 0 || twwidth.Width(text) <= room {
		return []string{text}
	}
	var command []string
	if at := lastCommand.FindStringSubmatchIndex(text); at != nil {
		text, command = text[:at[2]], commandLines(text[at[2]:], room)
	}
	if text == "" {
		return command
	}
	lines := fill(word.FindAllString(text, -1), room, room)
	if twwidth.Width(lines[0]) > room {
		lines = append([]string{""}, lines...)
	}
	return append(lines, command...)
}

// commandLines continues a command as a shell does.
func commandLines(command string, room int) []string {
	const more, indent = ` \`, "  "
	if twwidth.Width(command) <= room {
		return []string{command}
	}
	lines := fill(shellWord.FindAllString(command, -1), room-len(more), room-len(more+indent))
	for i := range len(lines) - 1 {
		lines[i], lines[i+1] = lines[i]+more, indent+lines[i+1]
	}
	return lines
}
