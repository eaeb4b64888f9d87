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
	renewed := func(o Observation, second int64) Observation {
		o.RenewTime = time.Unix(second, 0)
		return o
	}
	acquired := func(o Observation) Observation {
		o.Transitions++
		return o
	}
	// A holder without the offer may be client-go, which works for up to 22 s of a 15 s lease.
	foreign := func(seconds int) time.Duration { return time.Duration(seconds)*s*22/15 + s }
	hour, hold := held("b", time.Hour, false), held("a", 86400*s, true)
	hold.Holder = "manual" // The offer is still a's.
	long, short := held("a", 137*s, false), held("a", 15*s, true)
	absent, fence := Classify(nil), held(lock.NewPlaceholder(""), 16*s, false)
	for name, tc := range map[string]struct {
		retry time.Duration
		seen  []Observation
		want  time.Duration
	}{
		"never existed":            {2 * s, []Observation{absent}, 0},
		"held":                     {2 * s, []Observation{held("a", 15*s, true)}, 15 * s},
		"held for longer":          {2 * s, []Observation{held("a", 60*s, false)}, foreign(60)},
		"duration cut by an edit":  {2 * s, []Observation{held("a", s, false)}, foreign(15)},
		"released":                 {2 * s, []Observation{held("a", 60*s, false), held("", s, false)}, 0},
		"blanked":                  {2 * s, []Observation{held("", 15*s, false)}, foreign(15)},
		"deleted":                  {2 * s, []Observation{long, renewed(long, 1), absent}, foreign(137)},
		"deleted before a renewal": {2 * s, []Observation{long, absent}, foreign(137)},
		"taken for longer, and deleted before a renewal":    {2 * s, []Observation{short, acquired(held("b", 137*s, false)), absent}, foreign(137)},
		"a very long lease, renewed and deleted":            {2 * s, []Observation{short, acquired(hour), renewed(acquired(hour), 1), absent}, foreign(3600)},
		"a longer lease is cut with a new time":             {2 * s, []Observation{long, renewed(held("a", s, false), 1)}, foreign(137)},
		"started during a cut that the leader undid":        {2 * s, []Observation{held("a", s, false), renewed(long, 1), absent}, foreign(137)},
		"a longer lease under a short hold that is patched": {2 * s, []Observation{long, held("manual", s, false), renewed(held("manual", s, false), 1)}, foreign(137)},
		"an edit with a new time that the leader undid":     {2 * s, []Observation{short, renewed(held("a", 120*s, true), 1), renewed(short, 2)}, 15 * s},
		"a short manual hold, then deleted":                 {2 * s, []Observation{short, held("manual", 120*s, false), absent}, foreign(15)},
		"started during a hold that is patched and deleted": {2 * s, []Observation{hold, renewed(hold, 1), absent}, 15 * s},
		"a longer lease is cut twice":                       {2 * s, []Observation{long, renewed(long, 1), held("a", 2*s, false), held("a", s, false)}, foreign(137)},
		"a longer lease is blanked and put back cut":        {2 * s, []Observation{held("a", 60*s, true), held("", s*60, false), held("a", s, true)}, 60 * s},
		"lengthened by an edit":                             {2 * s, []Observation{short, held("a", 120*s, true)}, 120 * s},
		"an edit that the leader undid":                     {2 * s, []Observation{short, held("a", 120*s, true), renewed(short, 1)}, 15 * s},
		"started during such an edit":                       {2 * s, []Observation{held("a", 120*s, true), renewed(short, 1), renewed(short, 2)}, 15 * s},
		"started during a hold that is deleted":             {2 * s, []Observation{held("a", 86400*s, true), absent}, 15 * s},
		"a manual hold, then deleted":                       {2 * s, []Observation{short, held("manual", 86400*s, false), absent}, foreign(15)},
		"a long placeholder, then a short one":              {2 * s, []Observation{short, held(fence.Holder, 600*s, false), fence}, 16 * s},
		"a dead predecessor's":                              {2 * s, []Observation{held("dead", 15*s, true)}, 0},
		"a dead predecessor named by an edit":               {2 * s, []Observation{held("dead", 15*s, false)}, foreign(15)},
		"another was fenced":                                {2 * s, []Observation{held("a", 15*s, true), fence}, 16 * s},
		"fenced":                                            {2 * s, []Observation{held("me", 15*s, true), fence}, 24800 * time.Millisecond},
		"named by somebody else":                            {2 * s, []Observation{held("me", 15*s, true)}, 15 * s},
		"tight timings":                                     {5 * s, []Observation{held("a", 15*s, true)}, 15 * s},
		"tight timings and client-go":                       {5 * s, []Observation{held("a", 15*s, false)}, 26 * s},
	} {
		var p objectState
		now := time.Unix(1e9, 0)
		for _, observation := range tc.seen {
			p.see(now, observation, Config{Identity: "me", Predecessors: []string{"dead"}, Timings: Timings{LeaseDuration: 15 * s, RenewDeadline: 10 * s, RetryPeriod: tc.retry}})
		}
		if got := p.freeAt.Sub(now); (got - tc.want).Abs() > time.Microsecond {
			t.Errorf("%s: waits %s, want %s", name, got, tc.want)
		}
	}
}
