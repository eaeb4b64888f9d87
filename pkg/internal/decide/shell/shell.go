// Package shell writes the commands that the tool suggests.
package shell

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Kubectl writes kubectl commands for one cluster. The zero value is for the
// current context.
type Kubectl struct {
	// Flags select the cluster, so that a pasted command cannot hit another.
	Flags []string
}

// Line returns "kubectl ARGS -n NAMESPACE". The namespace may be empty.
func (k Kubectl) Line(namespace string, args ...string) string {
	end := slices.Index(args, "--")
	if end < 0 {
		end = len(args)
	}
	var scope []string
	if namespace != "" {
		scope = []string{"-n", namespace}
	}
	return Join(slices.Concat([]string{"kubectl"}, args[:end], scope, k.Flags, args[end:])...)
}

// Join joins words into a line that can be pasted into a shell. Names from a
// cluster are untrusted: each word stays one word, and expands to nothing else.
func Join(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = shellQuote(word)
	}
	return strings.Join(quoted, " ")
}

func shellQuote(word string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-./:,=@%+"
	if word != "" && word[0] != '=' && strings.Trim(word, plain) == "" {
		return word
	}
	if !strings.ContainsFunc(word, func(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }) {
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	// Control characters must not be printed, so spell out every special byte.
	var b strings.Builder
	for _, c := range []byte(word) {
		if strings.IndexByte(plain, c) >= 0 {
			b.WriteByte(c)
		} else {
			fmt.Fprintf(&b, `\%03o`, c)
		}
	}
	return "$'" + b.String() + "'"
}
