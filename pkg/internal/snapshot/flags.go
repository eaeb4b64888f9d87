package snapshot

import (
	"slices"
	"strconv"
	"strings"
)

// Flag is a command-line flag that configures an election.
type Flag struct {
	// Name has no leading dashes.
	Name string
	// Value is "true" for a bare switch. It may refer to the environment, as
	// $(NAME) or $NAME.
	Value string
}

// Setting is what a Flag sets.
type Setting int

// The settings that flags are known to make.
const (
	NoSetting Setting = iota
	Enabled
	Disabled
	LockName
	LockNamespace
	LockKind
	Timing
	// Kubeconfig says that the elector may use other credentials, or another
	// cluster, than its pod's. Its value is not kept.
	Kubeconfig
)

// Setting goes by an exact list of names, never by a pattern, so that a flag
// such as --leader-election-token is not kept.
func (f Flag) Setting() Setting {
	switch f.Name {
	case "leader-elect", "leader-election", "enable-leader-election", "enable-leader-elect", "leader-election-enabled", "enable-ha":
		return Enabled
	case "disable-leader-election", "disable-ha":
		return Disabled
	case "leader-election-id", "leader-elect-id", "election-id", "leader-elect-resource-name", "leader-election-name",
		"leader-election-resource-name", "leader-election-lock-name", "leader-election-lease-name", "lease-lock-name", "lock-object-name":
		return LockName
	case "leader-election-namespace", "leader-elect-namespace", "leader-elect-resource-namespace",
		"leader-election-resource-namespace", "lease-lock-namespace", "lock-object-namespace":
		return LockNamespace
	case "leader-elect-resource-lock", "leader-election-resource-lock", "leader-election-type":
		return LockKind
	case "leader-elect-lease-duration", "leader-elect-renew-deadline", "leader-elect-retry-period",
		"leader-election-lease-duration", "leader-election-renew-deadline", "leader-election-retry-period", "election-ttl":
		return Timing
	case "kubeconfig":
		return Kubeconfig
	}
	return NoSetting
}

// Flag returns the value of the last flag that makes a setting.
func (c Container) Flag(setting Setting) (value string, found bool) {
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
		if setting == NoSetting {
			continue
		}
		if !joined && i+1 < len(words) && !strings.HasPrefix(words[i+1], "-") {
			value = words[i+1]
		}
		value = strings.Trim(value, `"';\`)
		if _, err := strconv.ParseBool(value); !joined && err != nil && (setting == Enabled || setting == Disabled) {
			value = "true" // The next word is no part of this switch.
		}
		if setting != Kubeconfig {
			flag.Value = strings.Clone(value) // Do not pin a whole script in memory.
		}
		flags = append(flags, flag)
	}
	if !slices.ContainsFunc(flags, func(f Flag) bool { return f.Setting() != Kubeconfig }) {
		return nil
	}
	return flags
}
