package cli

import (
	"errors"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
)

// choice is the value of a flag that takes its default, or one of some words. Tab
// completion offers those.
type choice struct {
	value *string
	unset string
	words []string
	// advice follows the words in an error.
	advice string
}

// newChoice takes the default from value.
func newChoice(value *string, words ...string) choice {
	return choice{value: value, unset: *value, words: words}
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(word string) error {
	if *c.value = word; word != c.unset && !slices.Contains(c.words, word) {
		return errors.New("use " + election.Series(c.words, "or") + c.advice)
	}
	return nil
}
