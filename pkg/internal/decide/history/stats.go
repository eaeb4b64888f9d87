package history

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Stats sum a lane up.
type Stats struct {
	Counts
	// LongestGap is nil if no gap was seen.
	LongestGap *Gap
	// Unmeasured is set if a handover, or the end of a term, shows nothing of the gap that went with it.
	Unmeasured bool
	// Led is the time with exactly one leader, and Known the time in which the
	// state was known. That leaves out the time after the lock was deleted for good.
	Led, Known time.Duration
	// Totals has the time of each holder, in order of appearance, and then of each
	// other phase that occurs.
	Totals []Total
}

// Total is all the time of one holder, or of a Phase other than PhaseLed.
type Total struct {
	Phase  Phase
	Holder string
	Time   time.Duration
	// Holders are those of all its spans, sorted.
	Holders []string
}

// Gap is a time without a leader. Its Length is exact unless a flag is set.
type Gap struct {
	Length time.Duration
	// MayBeShorter is set if the leader may have worked on for a part of it.
	MayBeShorter bool
	// MayBeLonger is set if its start or its end was not seen.
	MayBeLonger bool
}

func (p Phase) leaderless() bool {
	return slices.Contains([]Phase{PhaseEnded, PhaseNotRenewed, PhaseDeleted, PhaseYielding, PhaseStuck, PhaseExpired, PhaseReleased}, p)
}

// Known reports whether the state of the election was.
func (p Phase) Known() bool { return p != PhaseUnknown && p != PhaseUnrecorded && p != PhaseBlind }

// Stats returns the figures of the lane.
func (l Lane) Stats() Stats {
	spans := l.Spans()
	stats := Stats{Totals: totals(spans), Unmeasured: len(l.Ends) > 0}
	for i, s := range slices.Backward(spans) {
		if s.Phase == PhaseDeleted {
			spans = spans[:i]
		} else if s.Phase.Known() {
			break
		}
	}

	var count counter
	for i, s := range spans {
		if s.Phase.Known() {
			stats.Known += s.Length()
		}
		if s.Phase == PhaseLed {
			stats.Led += s.Length()
		}
		if count.add(s) && s.lastLed.IsZero() && (i == 0 || spans[i-1].Phase == PhaseLed || !spans[i-1].Phase.Known()) {
			stats.Unmeasured = true
		}
		if s.Phase.leaderless() && (i == 0 || !spans[i-1].Phase.leaderless()) {
			if gap := gapAt(spans[i:]); stats.LongestGap == nil || gap.Length > stats.LongestGap.Length {
				stats.LongestGap = &gap
			}
		}
	}
	stats.Counts = count.Counts
	return stats
}

// gapAt measures the gap with which spans begin. The lock may tell that it began
// earlier than was seen.
func gapAt(spans []Span) Gap {
	var gap Gap
	first, count := spans[0], len(spans)
	if i := slices.IndexFunc(spans, func(s Span) bool { return !s.Phase.leaderless() }); i >= 0 {
		count = i
	}
	start, dated := first.Start, false
	for _, s := range spans[:min(count+1, len(spans))] {
		if !s.lastLed.IsZero() {
			start, dated = snapshot.Earliest(start, s.lastLed), true
		}
		gap.MayBeShorter = gap.MayBeShorter || s.Phase == PhaseNotRenewed || s.Phase == PhaseEnded || s.Phase == PhaseYielding || s.Phase == PhaseDeleted
	}
	if first.Phase == PhaseExpired && start.Before(first.Start) {
		gap.MayBeShorter = true
	}
	// A lock is seen to be expired or stuck only some time after its holder stopped.
	late := first.startUnseen || first.Phase == PhaseExpired || first.Phase == PhaseStuck
	ended := count < len(spans) && spans[count].Phase.Known()
	gap.Length, gap.MayBeLonger = spans[count-1].End.Sub(start), late && !dated || !ended
	return gap
}

func totals(spans []Span) []Total {
	var list []Total
	type key struct {
		phase  Phase
		holder string
	}
	index := map[key]int{}
	for _, s := range spans {
		i, listed := index[key{s.Phase, s.Holder}]
		if !listed {
			i, list = len(list), append(list, Total{Phase: s.Phase, Holder: s.Holder})
			index[key{s.Phase, s.Holder}] = i
		}
		list[i].Time += s.Length()
		list[i].Holders = append(list[i].Holders, s.Holders...)
	}
	for i := range list {
		slices.Sort(list[i].Holders)
		list[i].Holders = slices.Compact(list[i].Holders)
	}
	slices.SortStableFunc(list, func(a, b Total) int { return int(a.Phase - b.Phase) })
	return list
}
