package render

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
)

// legend is the leaders and the figures of a lane, without its spans.
type legend struct {
	name    string
	leaders []leader
	// index has the place in leaders of each identity.
	index     map[string]int
	handovers int

	longestGap, share string
	// partial is set if there is time of which nothing is known.
	partial bool
	missing int
}

// leader is one identity, and all its time in a lane.
type leader struct {
	name string
	time time.Duration
}

func legendsOf(t *history.Timeline) (legends []legend) {
	for lane := range t.Lanes() {
		legends = append(legends, newLegend(lane))
	}
	return legends
}

func newLegend(lane history.Lane) legend {
	l := legend{name: laneName(lane.Story), index: map[string]int{}, handovers: lane.Handovers, missing: lane.Missing}
	named := sets.New[string]()
	for _, s := range lane.Spans {
		l.partial = l.partial || len(s.Terms) == 0 && !s.Unrenewed()
		for _, t := range s.Terms {
			if _, listed := l.index[t.Identity]; !listed {
				name := t.Name()
				if named.Has(name) {
					name += " (a new process in the same pod)"
				}
				named.Insert(name)
				l.index[t.Identity], l.leaders = len(l.leaders), append(l.leaders, leader{name: name})
			}
			l.leaders[l.index[t.Identity]].time += s.Length()
		}
	}
	l.longestGap, l.share = longestGap(lane, l.partial), share(lane)
	return l
}

// letter returns that of a leader in the chart, or its name if it has none.
func (l legend) letter(t *history.Term) string {
	if i, listed := l.index[t.Identity]; listed {
		return string(rune('A' + i%26))
	}
	return t.Name()
}

// laneName leaves out a namespace that is not known.
func laneName(s *history.Story) string {
	name := strings.TrimPrefix(s.Namespace+"/"+s.Title(), "/")
	if s.Context != "" {
		return strings.TrimSuffix(s.Context+": "+name, ": ")
	}
	return name
}

func longestGap(lane history.Lane, partial bool) string {
	switch {
	case len(lane.Gaps) > 0:
		return lengthText(slices.MaxFunc(lane.Gaps, func(a, b history.Gap) int { return int(a.Length().Most - b.Length().Most) }).Length())
	case partial && lane.Handovers > 0, lane.Time(history.OneLeader) < time.Millisecond:
		return unknown
	}
	return none
}

// share is the part of the known time with one leader. It is rounded down, so that only a
// lane without a gap reaches 100%.
func share(lane history.Lane) string {
	led := lane.Time(history.OneLeader)
	known := led + lane.Leaderless + lane.Time(history.TwoLeaders)
	switch {
	case known < time.Millisecond:
		return unknown
	case known == led:
		return "100%"
	}
	return fmt.Sprintf("%.1f%%", min(math.Floor(1000*float64(led)/float64(known)), 999)/10)
}

// summary has the figures as a sentence, where there is no table.
func (l legend) summary() string {
	return fmt.Sprintf("Handovers: %d. Longest gap: %s. Time with one leader: %s.", l.handovers, l.longestGap, l.share)
}

// lengthText says all that is known of a length, and nothing if that is none.
func lengthText(l history.Length) string {
	least, most := fullSpan(l.Least), fullSpan(l.Most)
	switch {
	case l.Most < time.Millisecond:
		return ""
	case l.Open && l.Least < time.Millisecond:
		return unknown
	case l.Open:
		return least + " or more"
	case least == most:
		return most
	case l.Least < time.Second:
		return "up to " + most
	}
	return least + " to " + most
}

// fullSpan keeps the seconds of a long time, since a bound must not be cut short.
func fullSpan(d time.Duration) string {
	if d < time.Minute {
		return election.FineSpan(d)
	}
	return d.Round(time.Second).String()
}

// caveats says what the chart and the figures do not.
func caveats(t *history.Timeline, legends []legend) (notes []string) {
	if slices.ContainsFunc(legends, func(l legend) bool { return l.partial }) {
		notes = append(notes, "The figures leave out the time of which nothing is known: there may have been more handovers, and longer gaps.")
	}
	if n := t.Len() - len(legends); n > 0 {
		notes = append(notes, fmt.Sprintf("This leaves out %s of which nothing is known in this time. To see other times, use --since and --until.", Count(n, "election")))
	}
	for _, l := range legends {
		if l.missing > 0 {
			notes = append(notes, fmt.Sprintf("The lock of %.150s has counted %s that nothing else shows.", l.name, Count(l.missing, "handover")))
		}
	}
	const most = 10
	for _, u := range t.Unread[:min(len(t.Unread), most)] {
		notes = append(notes, fmt.Sprintf("The watch could not read %.150s, so such locks and their split brains may be missing.", u))
	}
	if len(t.Unread) > most {
		notes = append(notes, fmt.Sprintf("The recording names %d more like these.", len(t.Unread)-most))
	}
	if t.Rebuilt {
		notes = append(notes, "What was not watched is rebuilt from locks, Events, container statuses and logs. Events are usually kept for an hour, so older terms may be missing.")
	}
	if t.Unfinished {
		notes = append(notes, "The recording does not say when the watch stopped, so the chart ends at its last line.")
	}
	return notes
}

func period(t *history.Timeline) string {
	return fmt.Sprintf("%s to %s (%s)", t.Start.UTC().Format(time.RFC3339), t.End.UTC().Format(time.RFC3339), fullSpan(t.End.Sub(t.Start)))
}

// urgency ranks what must not be hidden where there is no room for all.
func urgency(s history.Span) int {
	return slices.Index([]history.Leaders{history.UnknownLeaders, history.OneLeader, history.NoLeader, history.TwoLeaders}, s.Leaders)
}

// drawn returns the spans of a lane, less the differences that a chart does not show.
func drawn(lane history.Lane) []history.Span {
	var spans []history.Span
	for _, s := range lane.Spans {
		if n := len(spans) - 1; n >= 0 && spans[n].Leaders == s.Leaders && (s.Leaders != history.OneLeader || spans[n].Terms[0].Identity == s.Terms[0].Identity) {
			spans[n].End = s.End
		} else {
			spans = append(spans, s)
		}
	}
	return spans
}
