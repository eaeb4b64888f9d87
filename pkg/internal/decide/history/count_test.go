package history

import (
	"fmt"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestRunningCount(t *testing.T) {
	key := snapshot.Key{Namespace: "shop", Name: "cart"}
	at := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	change := func(second int64, kind ChangeType, state election.State, to string, leaderless ...float64) Change {
		c := Change{Election: key, Time: at(second), Type: kind, State: state, To: to}
		if len(leaderless) > 0 {
			c.LeaderlessSeconds = &leaderless[0]
		}
		return c
	}
	led := change(0, Observed, election.Held, "a")
	released := change(10, Released, election.Released, "", 0)
	type changes = []Change
	flapping := changes{led}
	for i := range int64(20) {
		flapping = append(flapping, change(4*i+1, Released, election.Released, "", 0), change(4*i+3, Elected, election.Held, fmt.Sprint(i), 2))
	}
	expiredBefore := change(0, Observed, election.Expired, "", 5000)
	expiredBefore.From = "a"

	for _, test := range []struct {
		name                  string
		changes               changes
		handovers, leaderless int // after 100 s
	}{
		{"steady", changes{led}, 0, 0},
		{"a release", changes{led, released, change(12, Elected, election.Held, "b", 2)}, 1, 2},
		{"the same identity again", changes{led, released, change(12, Elected, election.Held, "a", 2)}, 0, 2},
		{"a takeover", changes{led, change(30, Elected, election.Held, "b", 15)}, 1, 15},
		{"an expiry", changes{led, change(30, Expired, election.Expired, "", 15), change(33, Elected, election.Held, "b", 18)}, 1, 18},
		{"a gap that lasts", changes{led, released}, 0, 90},
		{"a gap from before the start", changes{expiredBefore, change(3, Elected, election.Held, "b", 5003)}, 1, 3},
		{"no connection during a gap", changes{led, released, change(20, Blind, "", ""), change(70, Sighted, "", "")}, 0, 40},
		{"an expiry without a connection", changes{led, change(20, Blind, "", ""), change(70, Sighted, "", ""), change(70, Expired, election.Expired, "", 45)}, 0, 30},
		{"a split brain that a third ends", changes{
			led, change(10, SplitBrain, election.SplitBrain, ""), change(20, Resolved, election.Held, "c"), change(20, Elected, election.Held, "c"),
		}, 1, 0},
		{"changes that arrive together", changes{
			led, change(30, Elected, election.Held, "b"), change(30, Elected, election.Held, "c"), change(30, Elected, election.Held, "a"),
		}, 3, 0},
		{"leader for life", changes{led, change(20, Deleted, "", ""), change(23, Elected, election.Held, "b")}, 1, 3},
		{"more spans than are kept", flapping, 20, 40},
	} {
		t.Run(test.name, func(t *testing.T) {
			var count Counter
			var recording Recording
			for i, c := range test.changes {
				if i > 0 {
					count.At(c.Time.Add(-time.Second)) // Scrapes must make no difference.
				}
				count.Add(c)
				recording.Add(c)
			}
			if got, want := count.At(at(100)), (Counts{test.handovers, time.Duration(test.leaderless) * time.Second}); got != want {
				t.Errorf("counts: %+v, want %+v", got, want)
			}
			recording.Add(change(100, Stopped, "", ""))
			for lane := range NewTimeline(nil, []*Recording{&recording}, Filter{}).Lanes() {
				if lane.Leaderless = lane.Leaderless.Round(time.Millisecond); lane.Counts != count.At(at(100)) {
					t.Errorf("a timeline counts %+v", lane.Counts)
				}
			}
		})
	}

	t.Run("a change that a scrape overtook", func(t *testing.T) {
		var count Counter
		count.Add(released)
		before := count.At(at(13))
		count.Add(change(12, Elected, election.Held, "b", 2))
		if after := count.At(at(14)); after.Leaderless < before.Leaderless {
			t.Errorf("a counter fell from %v to %v", before, after)
		}
	})
}
