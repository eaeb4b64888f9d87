package elect

import "errors"

// Test for these with [errors.Is].
var (
	// ErrLost is the cause with which a leader's context ends when its lock was
	// taken, removed or not renewed in time.
	ErrLost = errors.New("leadership lost")
	// ErrYielded is the cause with which a leader's context ends when it has
	// been asked to hand over, and a successor is waiting.
	ErrYielded = errors.New("leadership yielded")
	// ErrNoSuccessor is why [Elector.Resign] fails if no standby takes over.
	ErrNoSuccessor = errors.New("no standby is ready to lead")
	// ErrNotLeader is why [Elector.Gate] refuses a request, or [Elector.Resign] a
	// call. Nothing was sent.
	ErrNotLeader = errors.New("this replica is not the leader")
)
