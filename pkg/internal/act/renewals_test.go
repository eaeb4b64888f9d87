package act

import (
	"testing"
	"time"
)

func TestThePeriodIsKnownOnlyAfterAWholeOne(t *testing.T) {
	const period, atOnce = 5 * time.Second, 20 * time.Millisecond
	for name, intervals := range map[string][]time.Duration{
		"steady":                      {period, period},
		"just elected":                {atOnce, period},
		"restarted with its identity": {time.Second, atOnce, period},
	} {
		now := time.Date(2026, 3, 10, 12, 0, 0, 1, time.UTC)
		r := renewals{renewed: now}
		for i, interval := range intervals {
			now = now.Add(interval)
			if r.observe(now, now); r.known != (i == len(intervals)-1) {
				t.Errorf("%s: after %d intervals, known is %t", name, i+1, r.known)
			}
		}
		if _, likely := r.period(15 * time.Second); likely != period {
			t.Errorf("%s: the period is %s", name, likely)
		}
	}
}
