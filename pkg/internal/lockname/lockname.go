// Package lockname knows how authors usually name their locks.
package lockname

import (
	"slices"
	"strings"
)

// Suggests reports whether a name has a word such as "lock" or "leader".
func Suggests(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(name, func(r rune) bool { return r == '-' || r == '.' }), func(word string) bool {
		return slices.Contains([]string{"lock", "leader", "lease", "election", "leaderelection", "leaderlock"}, word)
	})
}

// Stems returns the names of the programs that a lock may be named after: its own
// name first, and then that without each usual ending.
func Stems(name string) []string {
	stems := []string{name}
	for _, ending := range []string{
		"-lock", "-leader", "-lease", "-election", "-leader-election", "-leader-lock", "-leader-lease", "-leader-election-lock", "-cluster-leader",
	} {
		if stem, ok := strings.CutSuffix(name, ending); ok {
			stems = append(stems, stem)
		}
	}
	return stems
}
