package dump

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// bundle is what is known of one path of the input as a whole.
type bundle struct {
	// stated has the times at which its collector says that it ran.
	stated []time.Time
}

// start returns when the collecting began, or zero.
func (b *bundle) start() time.Time {
	if len(b.stated) == 0 {
		return time.Time{}
	}
	return snapshot.Earliest(b.stated...)
}

func (c *collector) statedTimes() (times []time.Time) {
	for _, b := range c.bundles {
		times = append(times, b.stated...)
	}
	return times
}
