package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/pflag"
)

// choice is the value of a flag that takes its default, or one of some words. Tab
// completion offers those.
type choice struct {
	value *string
	unset string
	words []string
}

// newChoice takes the default from value.
func newChoice(value *string, words ...string) pflag.Value { return choice{value, *value, words} }

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return "string" }

func (c choice) Set(word string) error {
	if *c.value = word; word != c.unset && !slices.Contains(c.words, word) {
		return errors.New("use " + strings.Join(c.words, " or "))
	}
	return nil
}
