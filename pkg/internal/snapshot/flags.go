package snapshot

import (
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// Flag is a command-line flag that configures an election.
type Flag struct {
	// Name has no leading dashes.
	Name string
	// Value is "true" for a bare switch. It may refer to the environment, as
	// $(NAME) or $NAME.
	Value string
}

// Setting returns what the flag sets.
func (f Flag) Setting() product.Setting { return product.SettingOf(f.Name) }

// Flag returns the value of the last flag that makes a setting.
func (c Container) Flag(setting product.Setting) (value string, found bool) {
	for _, f := range c.Flags {
		if f.Setting() == setting {
			value, found = f.Value, true
		}
	}
	return value, found
}

// electionFlags finds flags written as --name=value or --name value, also inside
// a script given to a shell.
func electionFlags(args []string) []Flag {
	var words []string
	for _, arg := range args {
		words = append(words, strings.Fields(arg)...)
	}
	var flags []Flag
	for i, word := range words {
		word = strings.Trim(word, `"'`)
		if !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		flag := Flag{Name: strings.ReplaceAll(name, "_", "-")}
		setting := flag.Setting()
		if setting == product.NoSetting {
			continue
		}
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			value = words[i+1]
		}
		value = strings.Trim(value, `"';\`)
		if _, err := strconv.ParseBool(value); !joined && err != nil && (setting == product.Enabled || setting == product.Disabled) {
			value = "true" // The next word is no part of this switch.
		}
		if setting != product.Kubeconfig {
			flag.Value = strings.Clone(value) // Do not pin a whole script in memory.
		}
		flags = append(flags, flag)
	}
	if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Setting() != product.Kubeconfig }) {
		return nil
	}
	return flags
}
