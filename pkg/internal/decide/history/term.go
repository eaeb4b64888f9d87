package history

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Source is a kind of evidence from which the past is rebuilt.
type Source string

// The sources. Their values are part of the JSON output.
const (
	FromLock   Source = "lock"
	FromEvent  Source = "event"
	FromLog    Source = "log"
	FromStatus Source = "containerStatus"
)

// Term is one leader's time with the lock, as far as the evidence shows it.
type Term struct {
	// Holder has, where no source gives the identity, the name of the pod or else of
	// the log in its place.
	Holder election.Holder
	// First and Last are the first and the last time at which it is known to have led.
	First, Last time.Time
	// Began is set if First is its election, and Ended if Last is its end.
	Began, Ended bool
	// Current is set if it held the lock when that was read.
	Current bool
	// Inferred is set if only the time of a container's exit suggests that it led.
	Inferred bool

	// Lost is set if the elector says that it lost the lock, and Yielded if kubectl
	// leader yield ended the term.
	Lost, Yielded bool
	Cause         electorlog.Cause
	// Exit is the end of its container, if that came with the end of the term.
	Exit *snapshot.Exit

	// beginSources show that it led, and endSources that it stopped.
	beginSources, endSources []Source
	naming                   naming
}

// naming says what stands in Holder.Identity.
type naming int

const (
	byLog naming = iota
	byPod
	byIdentity
)

func (t *Term) shownBy(s Source) bool { return slices.Contains(t.beginSources, s) }

// mayShareHolder reports whether nothing speaks against t and other being of one holder.
// A log that names no pod may be of any holder that has no log yet.
func (t *Term) mayShareHolder(other *Term) bool {
	switch least := min(t.naming, other.naming); {
	case t.Holder.Identity == other.Holder.Identity:
		return true
	case least == byLog:
		return !t.shownBy(FromLog) || !other.shownBy(FromLog) || t.Began && t.First.Equal(other.First)
	default:
		return least == byPod && t.host() == other.host()
	}
}

func (t *Term) host() string { return cmp.Or(t.Holder.PodKey.Name, election.Host(t.Holder.Identity)) }

// takeHolder keeps the better of two names for the holder.
func (t *Term) takeHolder(other *Term) {
	if other.naming > t.naming {
		t.Holder, t.naming = other.Holder, other.naming
	}
}

// takeEnd adds what other knows of the end of t.
func (t *Term) takeEnd(other *Term) {
	t.takeHolder(other)
	// The Event of a yield has the time of the request, and an exit comes after the loss.
	if !t.Ended || t.Yielded && t.Exit == nil && !t.Lost || other.Lost {
		t.Last = snapshot.Latest(t.First, other.Last)
	}
	t.Ended, t.Current = true, false
	t.Lost, t.Yielded = t.Lost || other.Lost, t.Yielded || other.Yielded
	t.Cause, t.Exit = cmp.Or(other.Cause, t.Cause), cmp.Or(other.Exit, t.Exit)
	if other.Yielded && other.Lost {
		t.Cause = "" // The conflict in its log was the yield.
	}
	t.endSources = withSources(t.endSources, other.endSources...)
}

func withSources(sources []Source, more ...Source) []Source {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(sources, more))))
}

// Outcome says how the term ended, in words that can follow the holder's name.
func (t *Term) Outcome() string {
	var text string
	switch {
	case t.Current:
		return "holds the lock"
	case !t.Ended:
		return "no end is known"
	case t.Yielded:
		return "stepped down for kubectl leader yield"
	case t.Lost:
		text = "lost the lock"
	case t.Exit != nil:
		text = fmt.Sprintf("exited with status %d", t.Exit.Code)
	default:
		text = "stopped leading"
	}
	return text + " (cause: " + cmp.Or(string(t.Cause), "not known") + ")"
}

// LogRun says which run of a container has the log of a term.
type LogRun int

// The runs. The kubelet keeps the logs of the last two.
const (
	LatestRun LogRun = iota
	PreviousRun
	OlderRun
)

// RunIn returns the run in which the term was served, given its container's status.
func (t *Term) RunIn(status snapshot.ContainerStatus) LogRun {
	exit, running := status.LastExit, !status.Started.IsZero()
	switch {
	case exit == nil, running && t.Exit == nil && !t.Last.Before(status.Started):
		return LatestRun
	case t.Exit == nil && t.Last.Before(exit.Started):
		return OlderRun
	case running:
		return PreviousRun
	}
	return LatestRun
}
