// Package steer reads and writes the annotations with which yield tells the policy in
// plugins/steering who may take a Lease next. It has the same rules as that policy.
//
// The policy only delays some candidates. Keeping two leaders apart is still the job of
// the fence.
package steer

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Version 1 of the format. Only toKey and untilKey are required. A change that an
// installed policy would misread needs another version.
const (
	version = "1"

	versionKey     = "kubectl-leader.io/steer-version"
	toKey          = "kubectl-leader.io/steer-to"
	untilKey       = "kubectl-leader.io/steer-until"
	transitionsKey = "kubectl-leader.io/steer-transitions"

	// ProbeKey, in a dry run, makes the policy deny the write with ProbeAnswer.
	ProbeKey    = "kubectl-leader.io/steer-probe"
	ProbeAnswer = "kubectl-leader steering v" + version + " is in force"
)

// Keys returns the keys of the annotations that hold a Steer.
func Keys() []string { return []string{versionKey, toKey, untilKey, transitionsKey} }

// Names are the chosen candidates. Each stands for the identities NAME and NAME_ANYTHING.
type Names []string

// Admits reports whether an identity is among the chosen.
func (n Names) Admits(identity string) bool {
	return slices.ContainsFunc(n, func(name string) bool { return identity == name || strings.HasPrefix(identity, name+"_") })
}

func (n Names) String() string { return strings.Join(n, " or ") }

// Steer says who may fill one vacancy.
type Steer struct {
	To Names
	// Until is the last second, on the API server's clock, in which it applies.
	Until time.Time
	// Transitions is the Lease's count of them. The next leader raises that, so what a
	// killed yield leaves behind does not apply to a later vacancy.
	Transitions int
}

// Of returns the Steer in the annotations of l, whether it applies or not.
func Of(l lock.Lock) (s Steer, found bool) {
	if l.Kind != lock.Lease || l.Object == nil || l.Err != nil {
		return Steer{}, false
	}
	annotations := l.Object.GetAnnotations()
	if v, stated := annotations[versionKey]; annotations[toKey] == "" || stated && v != version {
		return Steer{}, false
	}
	until, err := time.Parse(time.RFC3339, annotations[untilKey])
	s = Steer{To: strings.Split(annotations[toKey], ","), Until: until, Transitions: l.Transitions}
	if count, stated := annotations[transitionsKey]; stated && err == nil {
		s.Transitions, err = strconv.Atoi(count)
	}
	return s, err == nil
}

// Live returns the Steer that applies to l at now, on the API server's clock.
func Live(l lock.Lock, now time.Time) (s Steer, live bool) {
	if l.Holder != "" && !lock.IsPlaceholder(l.Holder) || now.IsZero() {
		return Steer{}, false
	}
	s, found := Of(l)
	return s, found && s.Transitions == l.Transitions && s.Remaining(now) > 0
}

// Remaining returns the time from now until s lapses.
func (s Steer) Remaining(now time.Time) time.Duration { return s.Until.Add(time.Second).Sub(now) }

// Set puts s in the annotations of obj.
func (s Steer) Set(obj lock.Object) {
	annotations := map[string]string{}
	maps.Copy(annotations, obj.GetAnnotations())
	annotations[versionKey], annotations[toKey] = version, strings.Join(s.To, ",")
	annotations[untilKey], annotations[transitionsKey] = s.Until.UTC().Format(time.RFC3339), strconv.Itoa(s.Transitions)
	obj.SetAnnotations(annotations)
}

// Remove takes any Steer out of the annotations of obj.
func Remove(obj lock.Object) {
	for _, key := range Keys() {
		delete(obj.GetAnnotations(), key)
	}
}
