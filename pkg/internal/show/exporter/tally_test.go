package exporter

import (
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestCounters(t *testing.T) {
	key := snapshot.Key{Namespace: "shop", Name: "cart"}
	at := func(second int64) time.Time { return time.Unix(1e9+second, 0) }
	change := func(second int64, kind history.ChangeType, state election.State, to string, leaderless ...float64) history.Change {
		c := history.Change{Election: key, Time: at(second), Type: kind, State: state, To: to}
		if len(leaderless) > 0 {
			c.LeaderlessSeconds = &leaderless[0]
		}
		return c
	}
	led := change(0, history.Observed, election.Held, "a")
	released := change(10, history.Released, election.Released, "", 0)
	type changes = []history.Change

	for _, test := range []struct {
		name                  string
		changes               changes
		handovers, leaderless int // after 100 s
	}{
		{"steady", changes{led}, 0, 0},
		{"a release", changes{led, released, change(12, history.Elected, election.Held, "b", 2)}, 1, 2},
		{"the same identity again", changes{led, released, change(12, history.Elected, election.Held, "a", 2)}, 0, 2},
		{"a takeover", changes{led, change(30, history.Elected, election.Held, "b", 15)}, 1, 15},
		{"an expiry", changes{led, change(30, history.Expired, election.Expired, "", 15), change(33, history.Elected, election.Held, "b", 18)}, 1, 18},
		{"a gap that lasts", changes{led, released}, 0, 90},
		{"a gap from before the start", changes{change(0, history.Observed, election.Expired, "", 5000), change(3, history.Elected, election.Held, "a", 5003)}, 0, 3},
		{"a blind spell in a gap", changes{led, released, change(20, history.Blind, "", ""), change(70, history.Sighted, "", "")}, 0, 40},
		{"an expiry while blind", changes{led, change(20, history.Blind, "", ""), change(70, history.Sighted, "", ""), change(70, history.Expired, election.Expired, "", 45)}, 0, 30},
		{"a split brain that a third ends", changes{
			led, change(10, history.SplitBrain, election.SplitBrain, ""), change(20, history.Resolved, election.Held, "c"), change(20, history.Elected, election.Held, "c"),
		}, 1, 0},
		{"a new lock of the same name", changes{led, released, change(20, history.Deleted, "", ""), change(30, history.Elected, election.Held, "b")}, 0, 0},
	} {
		t.Run(test.name, func(t *testing.T) {
			ts := tallies{}
			for _, c := range test.changes {
				ts.read(c.Time.Add(-time.Second)) // Scrapes must make no difference.
				ts.apply(c)
			}
			if got, want := ts.read(at(100))[key], (counts{test.handovers, time.Duration(test.leaderless) * time.Second}); got != want {
				t.Errorf("counts: %+v, want %+v", got, want)
			}
		})
	}

	t.Run("a change that a scrape overtook", func(t *testing.T) {
		ts := tallies{}
		ts.apply(released)
		before := ts.read(at(13))[key]
		ts.apply(change(12, history.Elected, election.Held, "b", 2))
		if after := ts.read(at(14))[key]; after.leaderless < before.leaderless {
			t.Errorf("a counter fell from %v to %v", before, after)
		}
	})
}
