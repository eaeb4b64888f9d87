package history

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Phase is what a recording says of an election for some time.
type Phase int

// The phases, in rising order of what must not be hidden where there is no room
// for all.
const (
	PhaseLed        Phase = iota // one holder
	PhaseUnknown                 // the lock did not show the state
	PhaseUnrecorded              // no watch was running
	PhaseBlind                   // the watch had no connection, or was suspended
	PhaseDisputed                // two holders, not both renewing
	PhaseEnded                   // between the end of one term and the next, in a rebuilt past
	PhaseNotRenewed              // between a holder's last renewal and the end of its term
	PhaseDeleted                 // there was no lock
	PhaseYielding                // blocked by yield, or asked to step down
	PhaseStuck                   // held for life by a pod that cannot work
	PhaseExpired                 // run out, and not taken
	PhaseReleased                // given up, and not taken
	PhaseSplitBrain              // two holders, both renewing
)

// Span is a stretch of one Phase. It is never empty.
type Span struct {
	Phase      Phase
	Start, End time.Time
	// Holder is the identity that PhaseLed.
	Holder string
	// Holders are the identities that were PhaseSplitBrain or PhaseDisputed.
	Holders []string

	// Inferred is as in Change.
	Inferred bool

	// former, if known, is the last identity that led before Start.
	former string
	// lastLed, if known, is the last sign of a leader before Start.
	lastLed time.Time
	// startUnseen is set if the phase may have begun before Start.
	startUnseen bool
}

// Length returns how long s lasted.
func (s Span) Length() time.Duration { return s.End.Sub(s.Start) }

func (s Span) like(other Span) bool {
	return s.Phase == other.Phase && s.Holder == other.Holder && s.Inferred == other.Inferred && slices.Equal(s.Holders, other.Holders)
}

// Lane is the history of one election.
type Lane struct {
	// Context is empty unless the watch was of several clusters.
	Context string
	snapshot.Key
	Pods Pods
	// Ends has the changes that tell how terms ended, in a rebuilt past.
	Ends []Change

	runs []*run
}

// Spans follow one another without holes, from the first mention of the election
// to the end of the last watch of it. They are made anew for each call: every lane
// repeats each loss of connection, so all lanes together would take quadratic memory.
func (l Lane) Spans() (spans []Span) {
	for _, r := range l.runs {
		spans = overlay(spans, r.spans(l.Key))
	}
	return spans
}

// Chart is the lanes of some recordings, by namespace and name.
type Chart struct {
	Start, End time.Time
	Lanes      []Lane
	// Unfinished is set if the last watch did not say when it stopped.
	Unfinished bool
	// Unread has the kinds of lock that some watch could not follow.
	Unread []Unread
	// Rebuilt is set if the changes were not watched, and Inferred if any is inferred.
	Rebuilt, Inferred bool
}

// laneKey tells apart the elections of several clusters.
type laneKey struct {
	context string
	snapshot.Key
}

// Filter picks elections. A field that is empty picks all.
type Filter struct {
	Namespace string
	Names     []string
}

// Keeps reports whether f picks an election. The name of an object picks all its roles.
func (f Filter) Keeps(key snapshot.Key) bool {
	object, _, _ := strings.Cut(key.Name, ":")
	return agree(f.Namespace, key.Namespace) && (len(f.Names) == 0 || slices.Contains(f.Names, key.Name) || slices.Contains(f.Names, object))
}

// NewChart merges recordings. Where they overlap, one fills in what another missed.
func NewChart(recordings []*Recording, filter Filter) Chart {
	var (
		chart Chart
		runs  []*run
	)
	for _, r := range recordings {
		runs, chart.Rebuilt, chart.Inferred = append(runs, r.runs...), chart.Rebuilt || r.rebuilt, chart.Inferred || r.inferred
	}
	slices.SortStableFunc(runs, func(a, b *run) int { return a.start.Compare(b.start) })

	lanes, unread := map[laneKey][]*run{}, sets.New[Unread]()
	for _, r := range runs {
		for _, u := range r.unread {
			if agree(u.Namespace, filter.Namespace) && !unread.Has(u) {
				unread.Insert(u)
				chart.Unread = append(chart.Unread, u)
			}
		}
		drawn := false
		for key, events := range r.events {
			slices.SortFunc(events, compareEvents)
			if filter.Keeps(key) && slices.ContainsFunc(events, func(e event) bool { return !e.kind.AboutWatch() }) {
				lane := laneKey{r.context, key}
				lanes[lane], drawn = append(lanes[lane], r), true
			}
		}
		if drawn && chart.Start.IsZero() {
			chart.Start = r.start
		}
		if drawn && r.end.After(chart.End) {
			chart.End, chart.Unfinished = r.end, !r.stopped
		}
	}
	for _, key := range slices.SortedFunc(maps.Keys(lanes), func(a, b laneKey) int {
		return cmp.Or(cmp.Compare(a.context, b.context), election.CompareKeys(a.Key, b.Key))
	}) {
		lane := Lane{Context: key.context, Key: key.Key, Pods: Pods{}, runs: lanes[key]}
		for _, r := range recordings {
			maps.Copy(lane.Pods, r.pods[key])
			lane.Ends = append(lane.Ends, r.ends[key]...)
		}
		chart.Lanes = append(chart.Lanes, lane)
	}
	return chart
}

// overlay merges two histories of one election, and may change both.
func overlay(a, b []Span) []Span {
	if len(a) == 0 {
		return b
	}
	// What ends before b begins stays as it is.
	settled, _ := slices.BinarySearchFunc(a, b[0].Start, func(s Span, t time.Time) int { return s.End.Compare(t) })
	settled = min(settled, len(a)-1)
	merged, a := a[:settled], slices.Clone(a[settled:])

	for now := snapshot.Earliest(a[0].Start, b[0].Start); len(a)+len(b) > 0; {
		next, other := at(a, now), at(b, now)
		end := snapshot.Earliest(next.End, other.End)
		if priority(other.Phase) > priority(next.Phase) {
			next = other
		}
		next.startUnseen = next.startUnseen || next.Start.Before(now)
		next.Start, next.End, now = now, end, end
		if n := len(merged); n > 0 && merged[n-1].like(next) {
			merged[n-1].End = end
		} else {
			merged = append(merged, next)
		}
		a, b = after(a, now), after(b, now)
	}
	return merged
}

// at returns the first of spans if that has begun by now, and else the time
// without a recording that comes before it.
func at(spans []Span, now time.Time) Span {
	switch {
	case len(spans) == 0:
		return Span{Phase: PhaseUnrecorded, Start: now, End: now.AddDate(1000, 0, 0)}
	case spans[0].Start.After(now):
		return Span{Phase: PhaseUnrecorded, Start: now, End: spans[0].Start}
	}
	return spans[0]
}

func after(spans []Span, now time.Time) []Span {
	if len(spans) > 0 && !spans[0].End.After(now) {
		return spans[1:]
	}
	return spans
}

// priority ranks two accounts of the same time. One that saw two holders wins, since
// the other may have lacked the right to read one of the locks.
func priority(p Phase) int {
	switch p {
	case PhaseUnrecorded:
		return 0
	case PhaseBlind:
		return 1
	case PhaseUnknown:
		return 2
	case PhaseDisputed, PhaseSplitBrain:
		return 4
	}
	return 3
}
