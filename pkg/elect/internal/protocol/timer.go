package protocol

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Timer waits for one object to become free, by a standby's rules, for a caller
// that does not take part in the election.
type Timer struct {
	Timings Timings
	state   objectState
}

// Wait takes in the newest version of the object, and returns how much longer it
// has to stay unchanged. ok is false if it holds no record that can expire.
func (t *Timer) Wait(now time.Time, obj lock.Object) (left time.Duration, ok bool) {
	t.state.see(now, Classify(obj), Config{Timings: t.Timings})
	status := t.state.Status
	return max(0, t.state.freeAt.Sub(now)), status == Held || status == Released || status == Blanked
}
