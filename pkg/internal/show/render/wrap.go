package render

import (
	"fmt"
	"io"
	"strings"

	"github.com/olekukonko/tablewriter/pkg/twwidth"
)

// Wrap writes text after prefix, escaped, in lines that fit the terminal. Later lines
// are indented as far as the prefix goes. A word is never split.
func (p Palette) Wrap(w io.Writer, prefix, text string) {
	var line []string
	used := len(prefix)
	for word := range strings.SplitSeq(Text(text), " ") {
		width := twwidth.Width(word)
		if p.Width > 0 && used+width > p.Width && len(line) > 0 {
			fmt.Fprintln(w, prefix+strings.Join(line, " "))
			prefix, line, used = strings.Repeat(" ", len(prefix)), nil, len(prefix)
		}
		line, used = append(line, word), used+width+1
	}
	fmt.Fprintln(w, prefix+strings.Join(line, " "))
}
