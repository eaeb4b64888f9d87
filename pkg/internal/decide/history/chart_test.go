package history_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func second(s float64) time.Time {
	return time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC).Add(time.Duration(s * float64(time.Second)))
}

// recorded turns such as "0 Observed to=a; 9 Elected to=b gap=2" into changes
// of shop/cart, which have no other fields than those given.
func recorded(t *testing.T, script string) *history.Recording {
	t.Helper()
	out := &history.Recording{}
	number := func(text string) float64 {
		n, err := strconv.ParseFloat(text, 64)
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
	for step := range strings.SplitSeq(script, ";") {
		words := strings.Fields(step)
		c := history.Change{Time: second(number(words[0])), Type: history.ChangeType(words[1])}
		if !c.Type.AboutWatch() {
			c.Election = snapshot.Key{Namespace: "shop", Name: "cart"}
		}
		for _, word := range words[2:] {
			switch field, value, _ := strings.Cut(word, "="); field {
			case "to":
				c.To = value
			case "from":
				c.From = value
			case "name":
				c.Election.Name = value
			case "state":
				c.State = election.State(value)
			case "gap":
				c.LeaderlessSeconds = ptr.To(number(value))
			case "missed":
				c.Missed = true
			}
		}
		out.Add(c)
	}
	return out
}

func chartOf(t *testing.T, files ...string) history.Chart {
	t.Helper()
	var recordings []*history.Recording
	for _, text := range files {
		recordings = append(recordings, recorded(t, text))
	}
	return history.NewChart(recordings, history.Filter{})
}

// spansOf gives each span as its holder or phase, and its length in seconds.
func spansOf(lane history.Lane) string {
	phases := map[history.Phase]string{
		history.PhaseUnknown: "unclear", history.PhaseUnrecorded: "unrecorded", history.PhaseBlind: "blind", history.PhaseDisputed: "disputed",
		history.PhaseNotRenewed: "silent", history.PhaseDeleted: "deleted", history.PhaseYielding: "yielding", history.PhaseStuck: "stuck",
		history.PhaseExpired: "expired", history.PhaseReleased: "released", history.PhaseSplitBrain: "split",
	}
	var words []string
	for _, s := range lane.Spans() {
		words = append(words, fmt.Sprintf("%s%s:%g", s.Holder, phases[s.Phase], s.Length().Round(time.Millisecond).Seconds()))
	}
	return strings.Join(words, " ")
}

func figuresOf(s history.Stats) string {
	text := fmt.Sprintf("%d handovers, led %.0f/%.0f", s.Handovers, s.Led.Seconds(), s.Known.Seconds())
	if g := s.LongestGap; g != nil {
		text += fmt.Sprintf(", gap %g", g.Length.Round(time.Millisecond).Seconds())
		if g.MayBeShorter {
			text += " or less"
		}
		if g.MayBeLonger {
			text += " or more"
		}
	}
	if s.Unmeasured {
		text += ", unmeasured"
	}
	return text
}

func TestLanesAndTheirFigures(t *testing.T) {
	for _, test := range []struct{ name, files, spans, figures string }{
		{"quiet", "0 Observed to=a; 5 Renewed to=a; 60 Stopped", "a:60", "0 handovers, led 60/60"},
		{
			"a release gives an exact gap", "0 Observed to=a; 10 Released gap=0; 12 Elected to=b gap=2; 20 Stopped",
			"a:10 released:2 b:8", "1 handovers, led 18/20, gap 2",
		},
		{
			"an expiry is dated from the last renewal", "0 Observed to=a; 25 Expired gap=15; 27 Elected to=b gap=17; 30 Stopped",
			"a:10 silent:15 expired:2 b:3", "1 handovers, led 13/30, gap 17 or less",
		},
		{
			"a takeover before the expiry was seen", "0 Observed to=a; 25 Elected to=b gap=15; 30 Stopped",
			"a:10 silent:15 b:5", "1 handovers, led 15/30, gap 15 or less",
		},
		{
			"a yield", "0 Observed to=a; 10 Yielding; 20 Elected to=b gap=11; 30 Stopped",
			"a:9 silent:1 yielding:10 b:10", "1 handovers, led 19/30, gap 11 or less",
		},
		{
			"the same identity again", "0 Observed to=a; 10 Released; 11 Elected to=a; 20 Stopped",
			"a:10 released:1 a:9", "0 handovers, led 19/20, gap 1",
		},
		{
			"a gap from before the watch", "0 Observed state=Expired gap=100; 5 Elected to=a gap=105; 10 Stopped",
			"expired:5 a:5", "0 handovers, led 5/10, gap 105 or less",
		},
		{"a gap that has not ended", "0 Observed to=a; 10 Released; 20 Stopped", "a:10 released:10", "0 handovers, led 10/20, gap 10 or more"},
		{
			"an expiry without its last renewal", "0 Observed to=a; 10 Expired; 12 Elected to=b",
			"a:10 expired:2 b:0", "1 handovers, led 10/12, gap 2 or more",
		},
		{"a handover without its gap", "0 Observed to=a; 10 Elected to=b; 20 Stopped", "a:10 b:10", "1 handovers, led 20/20, unmeasured"},
		{
			"a split brain is no gap, and not led", "0 Observed to=a; 10 SplitBrain; 15 Resolved; 15 Elected to=b; 20 Stopped",
			"a:10 split:5 b:5", "1 handovers, led 15/20",
		},
		{"a blind spell", "0 Observed to=a; 10 Blind; 20 Sighted; 30 Stopped", "a:10 blind:10 a:10", "0 handovers, led 20/20"},
		{
			"a handover while blind", "0 Observed to=a; 10 Blind; 20 Sighted; 20.001 Elected to=b missed; 30 Stopped",
			"a:10 blind:10 b:10", "1 handovers, led 20/20, unmeasured",
		},
		{
			"an expiry while blind", "0 Observed to=a; 10 Blind; 30 Sighted; 30 Expired missed gap=22; 32 Elected to=b gap=24; 40 Stopped",
			"a:8 silent:2 blind:20 expired:2 b:8", "1 handovers, led 16/20, gap 24 or less",
		},
		{"a lock deleted for good", "0 Observed to=a; 10 Deleted; 99 Stopped", "a:10 deleted:89", "0 handovers, led 10/10"},
		{
			"a lock for life", "0 Observed to=a; 10 Stuck; 20 Deleted; 21 Elected to=b; 30 Stopped",
			"a:10 stuck:10 deleted:1 b:9", "1 handovers, led 19/30, gap 11 or less or more",
		},
		{
			"between runs", "0 Observed to=a; 10 Stopped; 50 Observed to=a; 60 Stopped",
			"a:10 unrecorded:40 a:10", "0 handovers, led 20/20",
		},
		{
			"after a run that was killed", "0 Observed to=a; 10 Renewed to=a; 50 Observed name=other to=x; 50 Observed to=b; 60 Stopped",
			"a:10 unrecorded:40 b:10", "1 handovers, led 20/20, unmeasured",
		},
		{"a later run of other elections", "0 Observed to=a; 50 Observed name=other to=x; 60 Stopped", "a:0", "0 handovers, led 0/0"},
		{
			"files in any order", "50 Observed to=a; 60 Stopped | 0 Observed to=a; 10 Stopped",
			"a:10 unrecorded:40 a:10", "0 handovers, led 20/20",
		},
		{
			"one watch sees what another missed", "0 Observed to=a; 10 Blind; 30 Sighted; 30 Elected to=b missed; 40 Stopped | 5 Observed to=a; 15 Released; 16 Elected to=b; 25 Stopped",
			"a:15 released:1 b:9 blind:5 b:10", "1 handovers, led 34/35, gap 1",
		},
		{
			"only one watch sees a split brain", "0 Observed to=a; 30 Stopped | 1 Observed to=a; 10 SplitBrain; 20 Resolved to=a; 25 Stopped",
			"a:10 split:10 a:10", "0 handovers, led 20/30",
		},
		{
			"the clock is put back", "0 Observed to=a; 10 Released; 9.5 Elected to=b; 20 Stopped",
			"a:10 released:0 b:10", "1 handovers, led 20/20, gap 0",
		},
		{
			"types and states of a later release", "0 Observed to=a; 5 Pinged; 10 Adopted state=Held to=b; 15 Paused state=Paused; 20 Stopped",
			"a:10 b:5 unclear:5", "1 handovers, led 15/15, unmeasured",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			var files []string
			for script := range strings.SplitSeq(test.files, "|") {
				files = append(files, script)
			}
			lane := chartOf(t, files...).Lanes[0]
			if got := spansOf(lane); got != test.spans {
				t.Errorf("spans: %s\nwant:  %s", got, test.spans)
			}
			if got := figuresOf(lane.Stats()); got != test.figures {
				t.Errorf("figures: %s\nwant:    %s", got, test.figures)
			}
		})
	}
}

func TestAnyChangesMakeUnbrokenLanes(t *testing.T) {
	steps := []string{
		"Observed to=a", "Observed state=Expired gap=7", "Elected to=a", "Elected to=b gap=3", "Elected to=c missed", "Renewed to=a", "Released gap=0",
		"Expired gap=9", "Expired missed gap=1e300", "Yielding", "SplitBrain", "Resolved", "Stuck", "Unknown", "Deleted", "Blind", "Sighted", "Stopped",
	}
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		files := make([]string, 1+random.IntN(3))
		for i := range files {
			var script []string
			for now := random.IntN(30); len(script) < 12; now += max(random.IntN(16)-7, 0) - 5*(random.IntN(20)/19) {
				script = append(script, fmt.Sprint(now, " ", steps[random.IntN(len(steps))]))
			}
			files[i] = strings.Join(script, ";")
		}
		for _, lane := range chartOf(t, files...).Lanes {
			spans := lane.Spans()
			for i, s := range spans {
				if s.Length() <= 0 || i > 0 && !s.Start.Equal(spans[i-1].End) {
					t.Fatalf("span %d of %s is empty or apart, from:\n%s", i, spansOf(lane), strings.Join(files, "\n"))
				}
			}
			if s := lane.Stats(); s.Led > s.Known || s.LongestGap != nil && s.LongestGap.Length <= 0 {
				t.Fatalf("%s, from:\n%s", figuresOf(s), strings.Join(files, "\n"))
			}
		}
	}
}

func TestAFileGivenTwiceCountsOnce(t *testing.T) {
	text := "0 Observed to=a; 25 Expired gap=15; 27 Elected to=b gap=17; 30 Blind; 35 Sighted; 40 Stopped"
	if diff := cmp.Diff(chartOf(t, text).Lanes[0].Stats(), chartOf(t, text, text).Lanes[0].Stats()); diff != "" {
		t.Error(diff)
	}
}
