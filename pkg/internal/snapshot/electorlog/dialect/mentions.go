package dialect

import (
	"bytes"
	"strings"
	"sync"
)

// phrase is a fixed part of a message, which has a keyword at an offset.
type phrase struct {
	text   []byte
	offset int
}

// keywords is a constant table of the words by which a message is found in a long log.
var keywords = []string{"leader", "leading", "lease", "lock", "panic", "fatal error", "exception in thread", "sigterm"}

// toLower is the bit that makes a letter lower case.
const toLower = 'a' - 'A'

// initials has the letters with which logs begin the keywords.
const initials = "lLpfES"

var phrases = sync.OnceValue(func() (all []phrase) {
	// The first are for recogniseFailure, and for a message that is wrapped after its file's name.
	texts := []string{"leadership", "leaderelect", "leader elect", "leader-elect", "leader_elect", "leader lease", "leader lock"}
	for _, p := range patterns() {
		texts = append(texts, p.phrase)
	}
	for _, text := range texts {
		if offset := keywordIn(text); offset >= 0 {
			all = append(all, phrase{[]byte(text), offset})
		}
	}
	return all
})

// keywordIn returns the offset of a word that begins with a keyword, or -1.
func keywordIn(text string) int {
	for i := range len(text) {
		if isKeywordAt([]byte(text), i) {
			return i
		}
	}
	return -1
}

// Mentions reports whether a line may have a message of an elector. It sees every line of
// a log, so it compares phrases only where it has found a keyword.
func Mentions(line []byte) bool {
	for _, initial := range []byte(initials) {
		for i := 0; ; i++ {
			skipped := bytes.IndexByte(line[i:], initial)
			if skipped < 0 {
				break
			}
			i += skipped
			if isKeywordAt(line, i) && hasPhraseAt(line, i) {
				return true
			}
		}
	}
	return false
}

func isKeywordAt(line []byte, i int) bool {
	// As in "release" and "block". A colour code ends in m.
	withinWord := i > 0 && line[i] >= 'a' && line[i-1] >= 'a' && line[i-1] <= 'z' && line[i-1] != 'm'
	if withinWord {
		return false
	}
	for _, word := range keywords {
		if end := i + len(word); end <= len(line) && line[i+1]|toLower == word[1] && strings.EqualFold(string(line[i:end]), word) {
			return true
		}
	}
	return false
}

func hasPhraseAt(line []byte, i int) bool {
	for _, p := range phrases() {
		start, end := i-p.offset, i-p.offset+len(p.text)
		if start < 0 || end > len(line) || line[start]|toLower != p.text[0]|toLower || line[end-1]|toLower != p.text[len(p.text)-1]|toLower {
			continue
		}
		if bytes.EqualFold(line[start:end], p.text) {
			return true
		}
	}
	return false
}
