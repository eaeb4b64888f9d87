package snapshot

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
)

// Flag is a command-line flag that configures an election.
type Flag struct {
	// Name has no leading dashes.
	Name string
	// Value is "true" for a bare switch. A value that is not known, such as one
	// from the environment, begins with "$".
	Value string
}

// unknownValue stands for a value that is not kept.
const unknownValue = "$(UNKNOWN)"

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

// Timing returns the duration that a flag gives, or zero.
func (c Container) Timing(setting product.Setting) time.Duration {
	value, _ := c.Flag(setting)
	d, _ := time.ParseDuration(value) // It may come from the environment.
	return d
}

// newContainer finds flags written as --name=value or --name value, also inside a
// script given to a shell.
func newContainer(in *corev1.Container) Container {
	c := Container{Name: in.Name, Image: in.Image}
	words := strings.Fields(strings.Join(slices.Concat(in.Command, in.Args), " "))
	for i, word := range words {
		if word = strings.TrimLeft(word, `"'`); !strings.HasPrefix(word, "-") {
			continue
		}
		name, value, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		bare := shellWord(name)
		setting := product.SettingOf(strings.ReplaceAll(bare, "_", "-"))
		switch ended := strings.TrimRight(name, `"'`) != bare; {
		case setting == product.NoSetting:
			continue
		case ended:
			value, joined = "", false
		case !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-"):
			value = words[i+1]
		}
		value = checkedValue(setting, shellWord(value))
		if !joined && value != "false" && (setting == product.Enabled || setting == product.Disabled) {
			value = "true" // The next word is no part of this switch.
		}
		// Clones, so that a whole script is not kept in memory.
		if setting != product.Driver {
			c.Flags = append(c.Flags, Flag{strings.Clone(strings.ReplaceAll(bare, "_", "-")), strings.Clone(value)})
		} else if !strings.HasPrefix(value, "$") {
			c.Driver = strings.Clone(value)
		}
	}
	if !slices.ContainsFunc(c.Flags, func(f Flag) bool { return f.Setting() != product.Kubeconfig }) {
		c.Flags = nil
	}
	return c
}

// shellWord returns text without its quotes, up to where a shell, or a list, would
// end it.
func shellWord(text string) string {
	text = strings.TrimLeft(text, `"'\`)
	if i := strings.IndexAny(text, `"'\;&|<>,]#`); i >= 0 {
		if rest := strings.TrimLeft(text[i:], `"'`); strings.HasPrefix(rest, "$") {
			return unknownValue // The word goes on, with a variable.
		}
		return text[:i]
	}
	return text
}

var variable = regexp.MustCompile(`^\$(\([A-Z_]+\)|\{[A-Z_]+\}|[A-Z_]+)$`)

// checkedValue returns value only if the whole of it is valid for the setting, or is
// the name of a variable. Any other text may be a secret.
func checkedValue(setting product.Setting, value string) string {
	valid := false
	switch setting {
	case product.Enabled, product.Disabled:
		if on, err := strconv.ParseBool(value); err == nil {
			return strconv.FormatBool(on)
		}
	case product.LockName, product.LockNamespace, product.Driver:
		valid = len(validation.IsDNS1123Subdomain(value)) == 0
	case product.LockKind:
		valid = slices.Contains([]string{"leases", "lease", "configmaps", "configmap", "endpoints", "configmapsleases", "endpointsleases"}, strings.ToLower(value))
	case product.LeaseDuration, product.RenewDeadline, product.RetryPeriod:
		_, err := time.ParseDuration(value)
		valid = err == nil
	default:
		return ""
	}
	if valid || value == "" || variable.MatchString(value) {
		return value
	}
	return unknownValue
}

// HasElectionFlags reports whether a Container made from in would have Flags or a Driver.
func HasElectionFlags(in *corev1.Container) bool {
	c := newContainer(in)
	return len(c.Flags) > 0 || c.Driver != ""
}
