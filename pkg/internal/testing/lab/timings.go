package lab

import (
	"fmt"
	"time"
)

// Timings are an elector's three durations, as client-go defines them.
type Timings struct {
	LeaseDuration time.Duration
	RenewDeadline time.Duration
	RetryPeriod   time.Duration
}

// DefaultTimings returns 15s/10s/2s, which most controllers use.
func DefaultTimings() Timings {
	return Timings{LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second}
}

// FastTimings returns 4s/2s/500ms, for tests. A leader survives a stall of the
// machine of almost two seconds, and a leader that is cut off stops before its
// successor starts, although standbys see renewals only to the second.
func FastTimings() Timings {
	return Timings{LeaseDuration: 4 * time.Second, RenewDeadline: 2 * time.Second, RetryPeriod: 500 * time.Millisecond}
}

// String gives the durations in seconds, such as 15/10/2.
func (t Timings) String() string {
	return fmt.Sprintf("%g/%g/%g", t.LeaseDuration.Seconds(), t.RenewDeadline.Seconds(), t.RetryPeriod.Seconds())
}

// electionFlags spells out an election as Kubernetes' own components take it.
func electionFlags(namespace, name string, kind LockKind, timings Timings) []string {
	return []string{
		"--leader-elect=true",
		"--leader-elect-resource-lock=" + string(kind),
		"--leader-elect-resource-namespace=" + namespace,
		"--leader-elect-resource-name=" + name,
		"--leader-elect-lease-duration=" + timings.LeaseDuration.String(),
		"--leader-elect-renew-deadline=" + timings.RenewDeadline.String(),
		"--leader-elect-retry-period=" + timings.RetryPeriod.String(),
	}
}
