package cluster

import (
	"testing"
	"time"
)

func TestTheClockMovesOnlyWhenContradicted(t *testing.T) {
	local := time.Date(2026, 3, 10, 12, 0, 0, 7e8, time.UTC)
	for name, test := range map[string]struct{ ahead, latency, want time.Duration }{
		"in step":       {0, 10 * time.Millisecond, 0},
		"a slow answer": {0, 20 * time.Second, 0},
		"an hour ahead": {time.Hour, 10 * time.Millisecond, time.Hour},
		"an hour back":  {-time.Hour, 10 * time.Millisecond, -time.Hour},
	} {
		var c serverClock
		c.observe(local.Add(test.ahead).Truncate(time.Second), local, local.Add(test.latency))
		if (c.offset-test.want).Abs() > time.Second/2 || test.want == 0 && c.offset != 0 {
			t.Errorf("%s: offset %s, want %s", name, c.offset, test.want)
		}
	}
}
