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

// mark is how a holder or a phase appears in a chart, as text and as a picture.
// The symbol is enough without the colour.
type mark struct {
	symbol  byte
	meaning string
	// tone is for a phase in a terminal, and hue for a holder there.
	tone Tone
	hue  int
	// fill is a CSS colour.
	fill string
}

func phaseMark(p history.Phase) mark {
	return []mark{
		history.PhaseUnknown:    {symbol: '#', meaning: "unknown: nothing shows the state", tone: Faint, fill: "#dcdcdc"},
		history.PhaseUnrecorded: {symbol: ' ', meaning: "(blank) not recorded", fill: "#ffffff"},
		history.PhaseBlind:      {symbol: '?', meaning: "not watched: no connection, or watch was suspended", tone: Faint, fill: "#a8a8a8"},
		history.PhaseDisputed:   {symbol: '~', meaning: "disputed: two holders, not both renewing", tone: Caution, fill: "#e8c3a8"},
		history.PhaseEnded:      {symbol: ',', meaning: "no leader (inferred): between one term and the next", tone: Caution, fill: "#f8d0a0"},
		history.PhaseNotRenewed: {symbol: '-', meaning: "not renewed: the leader may have stopped", tone: Caution, fill: "#fbe3a1"},
		history.PhaseDeleted:    {symbol: '/', meaning: "no lock: it was deleted", tone: Caution, fill: "#c9b8a0"},
		history.PhaseYielding:   {symbol: '>', meaning: "yielding: the leader was made to step down", tone: Caution, fill: "#f5d63d"},
		history.PhaseStuck:      {symbol: '=', meaning: "no leader: the lock was stuck", tone: Bad, fill: "#c98a4b"},
		history.PhaseExpired:    {symbol: '.', meaning: "no leader: expired", tone: Bad, fill: "#f28e2b"},
		history.PhaseReleased:   {symbol: '_', meaning: "no leader: released", tone: Bad, fill: "#e8590c"},
		history.PhaseSplitBrain: {symbol: '!', meaning: "split brain: two leaders", tone: Bad, fill: "#ff2b2b"},
	}[p]
}

// holderMark returns the mark of the nth holder of a lane. Warm colours are left
// to trouble.
func holderMark(n int, name string) mark {
	fills := []string{"#8fd19e", "#8ab8f0", "#c9a7eb", "#7fdbda"}
	return mark{symbol: byte('A' + n%26), meaning: name, hue: n%len(fills) + 1, fill: fills[n%len(fills)]}
}

// legend is a lane with its figures and marks.
type legend struct {
	history.Lane
	history.Stats
	holders map[string]mark
}

func newLegends(chart history.Chart) []legend {
	legends := make([]legend, len(chart.Lanes))
	for i, lane := range chart.Lanes {
		legends[i] = legend{Lane: lane, Stats: lane.Stats(), holders: map[string]mark{}}
		named := sets.New[string]()
		for n, total := range legends[i].Totals {
			if total.Phase == history.PhaseLed {
				name := lane.Pods.Name(total.Holder)
				if named.Has(name) {
					name += " (a new process in the same pod)"
				}
				named.Insert(name)
				legends[i].holders[total.Holder] = holderMark(n, name)
			}
		}
	}
	return legends
}

func (l legend) mark(phase history.Phase, holder string) mark {
	if phase == history.PhaseLed {
		return l.holders[holder]
	}
	return phaseMark(phase)
}

// markOf returns the mark of a span. A term that is inferred has a small letter.
func (l legend) markOf(s history.Span) mark {
	m := l.mark(s.Phase, s.Holder)
	if s.Inferred && s.Phase == history.PhaseLed {
		m.symbol, m.meaning, m.hue, m.fill = m.symbol+'a'-'A', m.meaning+" (inferred)", 0, m.fill+"60"
	}
	return m
}

// ends returns a line for each of the last terms whose end is known.
func (l legend) ends() (lines []string) {
	const most = 20
	if n := len(l.Ends) - most; n > 0 {
		lines = append(lines, fmt.Sprintf("%s not shown here; -o json has all", Count(n, "earlier term")))
	}
	for _, c := range l.Ends[max(0, len(l.Ends)-most):] {
		lines = append(lines, c.Time.UTC().Format(time.RFC3339)+"  "+c.Message)
	}
	return lines
}

// times returns the time of each of the Totals, padded to one width.
func (l legend) times() []string {
	times, width := make([]string, len(l.Totals)), 0
	for i, total := range l.Totals {
		times[i] = fullSpan(total.Time)
		width = max(width, len(times[i]))
	}
	for i := range times {
		times[i] = fmt.Sprintf("%*s", width, times[i])
	}
	return times
}

// name leaves out a namespace that the recording did.
func (l legend) name() string {
	name := strings.TrimPrefix(l.String(), "/")
	if l.Context != "" {
		return l.Context + ": " + name
	}
	return name
}

func (l legend) longestGap() string {
	switch gap := l.LongestGap; {
	case gap == nil && (l.Unmeasured || l.Known == 0):
		return unknown
	case gap == nil:
		return none
	case gap.MayBeShorter && gap.MayBeLonger:
		return "up to " + fullSpan(gap.Length) + "*"
	case gap.MayBeShorter:
		return "up to " + fullSpan(gap.Length)
	case gap.MayBeLonger:
		return "at least " + fullSpan(gap.Length)
	}
	return fullSpan(l.LongestGap.Length)
}

// share is rounded down, so that only a lane without a gap reaches 100%.
func (l legend) share() string {
	switch l.Known {
	case 0:
		return unknown
	case l.Led:
		return "100%"
	}
	return fmt.Sprintf("%.1f%%", min(math.Floor(1000*float64(l.Led)/float64(l.Known)), 999)/10)
}

// summary has the figures as a sentence, where there is no table.
func (l legend) summary() string {
	return fmt.Sprintf("Handovers: %d. Longest gap: %s. Time with one leader: %s.", l.Handovers, l.longestGap(), l.share())
}

// fullSpan keeps the seconds of a long time, since a bound must not be cut short.
func fullSpan(d time.Duration) string {
	if d < time.Minute {
		return election.FineSpan(d)
	}
	return d.Round(time.Second).String()
}

// caveats says what the figures of legends do not.
func caveats(chart history.Chart, legends []legend) []string {
	var notes []string
	note := func(applies func(legend) bool, text string) {
		if slices.ContainsFunc(legends, applies) {
			notes = append(notes, text)
		}
	}
	note(func(l legend) bool {
		return l.LongestGap != nil && l.LongestGap.MayBeShorter && l.LongestGap.MayBeLonger
	}, "* Only a part of this gap was recorded, so it may have been longer.")
	note(func(l legend) bool {
		return slices.ContainsFunc(l.Totals, func(t history.Total) bool { return t.Phase != history.PhaseLed && !t.Phase.Known() })
	}, "The figures leave out the time in which the state was not known: there may have been more handovers, and longer gaps.")
	note(func(l legend) bool { return len(l.holders) > 26 }, "After Z the letters begin again.")
	const most = 10
	for i, u := range chart.Unread {
		if i == most {
			notes = append(notes, fmt.Sprintf("The recording names %d more like these.", len(chart.Unread)-most))
			break
		}
		notes = append(notes, fmt.Sprintf("The watch could not read %.150s, so such locks and their split brains may be missing.", u))
	}
	if chart.Inferred {
		notes = append(notes, "A small letter is inferred: the times before and after suggest that leader, but nothing shows it.")
	}
	if chart.Rebuilt {
		notes = append(notes, "This was not watched, but rebuilt from locks, Events, container statuses and logs. Events are usually kept for an hour, so older terms may be missing.")
	}
	if chart.Unfinished {
		notes = append(notes, "The recording does not say when the watch stopped, so the chart ends at its last line.")
	}
	return notes
}

func period(chart history.Chart) string {
	return fmt.Sprintf("%s to %s (%s)", chart.Start.Format(time.RFC3339), chart.End.Format(time.RFC3339), fullSpan(chart.End.Sub(chart.Start)))
}
