// Package render writes what the commands show. Whatever passes through it is
// safe for a terminal: text from a cluster stays text.
package render

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The placeholders that kubectl uses.
const (
	none    = "<none>"
	unknown = "<unknown>"
)

// Text spells out, as Go would, every character that could move the cursor,
// break the line, reorder it or hide in it.
func Text(s string) string { return escape(s, unsafe) }

func unsafe(r rune) bool { return r < ' ' || r > '~' && (!unicode.IsPrint(r) || r == utf8.RuneError) }

func escape(s string, needed func(rune) bool) string {
	if !strings.ContainsFunc(s, needed) {
		return s
	}
	var b strings.Builder
	for _, r := range s {
		if needed(r) {
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}

// Line writes one line of formatted text, all of it escaped.
func Line(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, Text(fmt.Sprintf(format, args...)))
}

// Count returns such as "1 lock" or "2 locks".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// groupBy returns the items that have the same key, in the order of the first of each.
func groupBy[Item any, Key comparable](items []Item, keyOf func(Item) Key) (groups [][]Item) {
	index := map[Key]int{}
	for _, item := range items {
		key := keyOf(item)
		if _, known := index[key]; !known {
			index[key], groups = len(groups), append(groups, nil)
		}
		groups[index[key]] = append(groups[index[key]], item)
	}
	return groups
}
