package history_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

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
			case "lease":
				c.LeaseSeconds = number(value)
			case "renewed":
				c.LastRenewal = second(number(value))
			case "condition":
				c.Condition = election.Condition(value)
			case "holders":
				c.Holders = strings.Split(value, ",")
			case "missed":
				c.Missed = true
			}
		}
		out.Add(c)
	}
	return out
}

func laneOf(t *testing.T, files ...string) history.Lane {
	t.Helper()
	var recordings []*history.Recording
	for _, text := range files {
		recordings = append(recordings, recorded(t, text))
	}
	return firstLane(history.NewTimeline(nil, recordings, history.Filter{Names: []string{"cart"}}))
}

// spansOf gives each stretch as its leaders, _ for none or ? for unknown, and its length in seconds.
func spansOf(lane history.Lane) string {
	var (
		words []string
		last  string
		start time.Time
	)
	for _, s := range lane.Spans {
		var names []string
		for _, term := range s.Terms {
			names = append(names, election.Host(term.Name()))
		}
		name := cmp.Or(map[history.Leaders]string{history.NoLeader: "_", history.UnknownLeaders: "?"}[s.Leaders], strings.Join(names, "+"))
		if name != last {
			words, last, start = append(words, ""), name, s.Start
		}
		words[len(words)-1] = fmt.Sprintf("%s:%g", name, s.End.Sub(start).Round(100*time.Millisecond).Seconds())
	}
	return strings.Join(words, " ")
}

func figuresOf(lane history.Lane) string {
	text := fmt.Sprint(lane.Handovers, " handovers")
	for _, gap := range lane.Gaps {
		length := gap.Length()
		text += fmt.Sprintf(", gap %.0f-%.0f", length.Least.Seconds(), length.Most.Seconds())
		if length.Open {
			text += "+"
		}
	}
	return text
}

func TestRecordedLanes(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ name, files, spans, figures string }{
		{"quiet", "0 Observed to=a; 5 Renewed to=a; 60 Stopped", "a:60", "0 handovers"},
		{"a release gives an exact gap", "0 Observed to=a; 10 Released gap=0; 12 Elected to=b gap=2; 20 Stopped", "a:10 _:2 b:8", "1 handovers, gap 2-2"},
		{"a release long after the last renewal", "0 Observed to=a lease=15; 20 Released gap=10; 22 Elected to=b gap=12; 30 Stopped", "a:10 ?:10 _:2 b:8", "1 handovers, gap 2-12"},
		{"an expiry", "0 Observed to=a; 25 Expired gap=15; 27 Elected to=b gap=17; 30 Stopped", "a:10 ?:15 _:2 b:3", "1 handovers, gap 2-17"},
		{"a takeover before the expiry was seen", "0 Observed to=a; 25 Elected to=b gap=15; 30 Stopped", "a:10 ?:15 b:5", "1 handovers, gap 0-15"},
		{
			"the holder's pod shows its exit", "0 Observed to=a lease=15; 14 Ended state=Held from=a condition=exited renewed=10; 26 Elected to=b gap=16; 30 Stopped",
			"a:10 ?:4 _:12 b:4", "1 handovers, gap 12-16",
		},
		{
			"a pod that is gone may run on", "0 Observed to=a lease=15; 14 Ended state=Held from=a condition=gone renewed=10; 26 Elected to=b gap=16; 30 Stopped",
			"a:10 ?:15 _:1 b:4", "1 handovers, gap 1-16",
		},
		{"a yield", "0 Observed to=a; 10 Yielding; 20 Elected to=b gap=11; 30 Stopped", "a:10 ?:10 b:10", "1 handovers, gap 0-10"},
		{"a yield long after the last renewal", "0 Observed to=a lease=15; 26 Yielding renewed=10; 40 Elected to=b gap=30; 50 Stopped", "a:10 ?:15 _:15 b:10", "1 handovers, gap 15-30"},
		{"a deletion long after the last renewal", "0 Observed to=a lease=15; 24 Deleted renewed=10; 30 Elected to=b gap=20; 40 Stopped", "a:10 ?:15 _:5 b:10", "1 handovers, gap 5-20"},
		{"a hold", "0 Observed to=a lease=15; 10 Yielding; 100 Elected to=b gap=91; 110 Stopped", "a:10 ?:15 _:75 b:10", "1 handovers, gap 75-90"},
		{"the same identity again", "0 Observed to=a; 10 Released; 11 Elected to=a; 20 Stopped", "a:10 _:1 a:9", "0 handovers, gap 1-1"},
		{"a gap from before the watch", "0 Observed state=Expired from=x gap=100; 5 Elected to=a gap=105; 10 Stopped", "_:5 a:5", "1 handovers, gap 5-105"},
		{"a gap that has not ended", "0 Observed to=a; 10 Released; 20 Stopped", "a:10 _:10", "0 handovers, gap 10-10+"},
		{"a handover without its gap", "0 Observed to=a; 10 Elected to=b; 20 Stopped", "a:10 b:10", "1 handovers"},
		{"a split brain", "0 Observed to=a; 10 SplitBrain holders=a,b; 15 Resolved to=b; 20 Stopped", "a:10 a+b:5 b:5", "1 handovers"},
		{
			"a split brain ends before its lock expires", "0 Observed to=a lease=15; 10 SplitBrain holders=a,b; 80 Resolved to=a renewed=65; 90 Stopped",
			"a:10 a+b:55 ?:15 a:10", "0 handovers",
		},
		{"a dispute that was one", "0 Observed to=a; 8 Disputed; 10 SplitBrain holders=a,b; 15 Resolved to=a; 20 Stopped", "a:8 a+b:7 a:5", "0 handovers"},
		{"a holder that had stopped before the watch saw again", "0 Observed to=a lease=15; 10 Blind; 12 Sighted; 24 Expired gap=15; 30 Stopped", "a:9 ?:15 _:6", "0 handovers, gap 6-21+"},
		{"a blind spell", "0 Observed to=a; 10 Blind; 20 Sighted; 30 Stopped", "a:10 ?:10 a:10", "0 handovers"},
		{"blind since the last renewal", "0 Observed to=a; 30 Blind renewed=10; 40 Sighted; 50 Stopped", "a:10 ?:30 a:10", "0 handovers"},
		{"a handover while blind", "0 Observed to=a; 10 Blind; 20 Sighted; 20.001 Elected to=b missed; 30 Stopped", "a:10 ?:10 b:10", "1 handovers"},
		{
			"an expiry while blind", "0 Observed to=a; 10 Blind; 30 Sighted; 30 Expired missed gap=22; 32 Elected to=b gap=24; 40 Stopped",
			"a:8 ?:22 _:2 b:8", "1 handovers, gap 2-24",
		},
		{"a lock deleted for good", "0 Observed to=a; 10 Deleted; 99 Stopped", "a:10", "0 handovers"},
		{"a deleted lock may give two leaders", "0 Observed to=a lease=15; 10 Deleted; 11 Elected to=b gap=2; 40 Stopped", "a:10 ?:15 b:15", "1 handovers, gap 0-1"},
		{"a lock for life", "0 Observed to=a; 10 Stuck; 20 Deleted; 21 Elected to=b; 30 Stopped", "a:10 _:11 b:9", "1 handovers, gap 11-11"},
		{"between runs", "0 Observed to=a; 10 Stopped; 50 Observed to=a; 60 Stopped", "a:10 ?:40 a:10", "0 handovers"},
		{"after a run that was killed", "0 Observed to=a; 10 Renewed to=a; 50 Observed name=other to=x; 50 Observed to=b; 60 Stopped", "a:10 ?:40 b:10", "1 handovers"},
		{"files in any order", "50 Observed to=a; 60 Stopped | 0 Observed to=a; 10 Stopped", "a:10 ?:40 a:10", "0 handovers"},
		{
			"one watch sees what another missed", "0 Observed to=a; 10 Blind; 30 Sighted; 30 Elected to=b missed; 40 Stopped | 5 Observed to=a; 15 Released; 16 Elected to=b; 25 Stopped",
			"a:15 _:1 b:9 ?:5 b:10", "1 handovers, gap 1-1",
		},
		{
			"only one watch sees a split brain", "0 Observed to=a; 30 Stopped | 1 Observed to=a; 10 SplitBrain holders=a,b; 20 Resolved to=a; 25 Stopped",
			"a:10 a+b:10 a:10", "0 handovers",
		},
		{"the clock is put back", "0 Observed to=a; 10 Released; 9.5 Elected to=b; 20 Stopped", "a:10 _:0 b:10", "1 handovers, gap 0-0"},
		{
			"types and states of a later release", "0 Observed to=a; 5 Pinged; 10 Adopted state=Held to=b; 15 Paused state=Paused; 20 Stopped",
			"a:10 b:5 ?:5", "1 handovers",
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			files := strings.Split(test.files, "|")
			for _, lane := range []history.Lane{laneOf(t, files...), laneOf(t, append(files, files...)...)} { // A file given twice counts once.
				if spans, figures := spansOf(lane), figuresOf(lane); spans != test.spans || figures != test.figures {
					t.Errorf("got  %s; %s\nwant %s; %s", spans, figures, test.spans, test.figures)
				}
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
		lane := laneOf(t, files...)
		for i, s := range lane.Spans {
			if s.Length() <= 0 || i > 0 && !s.Start.Equal(lane.Spans[i-1].End) {
				t.Fatalf("span %d of %s is empty or apart, from:\n%s", i, spansOf(lane), strings.Join(files, "\n"))
			}
		}
	}
}
