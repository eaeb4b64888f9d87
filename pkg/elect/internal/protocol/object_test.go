package protocol

import (
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestHowLongAStandbyWaits(t *testing.T) {
	const s = time.Second
	held := func(holder string, d time.Duration, offered bool) Observation {
		obj, err := lock.Init(leaseSlot.blank(), lock.Record{Holder: holder, Duration: d})
		if err == nil {
			obj, err = Classify(obj).WithHandover(offered, lock.Handover{})
		}
		if err != nil {
			t.Fatal(err)
		}
		return Classify(obj)
	}
	absent, fence := Classify(nil), held(lock.NewPlaceholder(""), 16*s, false)
	for name, tc := range map[string]struct {
		retry time.Duration
		seen  []Observation
		want  time.Duration
	}{
		"never existed":               {2 * s, []Observation{absent}, 0},
		"held":                        {2 * s, []Observation{held("a", 15*s, true)}, 15 * s},
		"held for longer":             {2 * s, []Observation{held("a", 60*s, false)}, 60 * s},
		"duration cut by an edit":     {2 * s, []Observation{held("a", s, false)}, 15 * s},
		"released":                    {2 * s, []Observation{held("a", 60*s, false), held("", s, false)}, 0},
		"blanked":                     {2 * s, []Observation{held("", 15*s, false)}, 15 * s},
		"deleted":                     {2 * s, []Observation{held("a", 60*s, false), absent}, 60 * s},
		"another was fenced":          {2 * s, []Observation{held("a", 15*s, true), fence}, 16 * s},
		"fenced":                      {2 * s, []Observation{held("me", 15*s, true), fence}, 24800 * time.Millisecond},
		"named by somebody else":      {2 * s, []Observation{held("me", 15*s, true)}, 15 * s},
		"tight timings":               {5 * s, []Observation{held("a", 15*s, true)}, 15 * s},
		"tight timings and client-go": {5 * s, []Observation{held("a", 15*s, false)}, 16 * s},
	} {
		var p objectState
		now := time.Unix(1e9, 0)
		for _, observation := range tc.seen {
			p.see(now, observation, Config{Identity: "me", Timings: Timings{LeaseDuration: 15 * s, RenewDeadline: 10 * s, RetryPeriod: tc.retry}})
		}
		if got := p.freeAt.Sub(now); got != tc.want {
			t.Errorf("%s: waits %s, want %s", name, got, tc.want)
		}
	}
}
