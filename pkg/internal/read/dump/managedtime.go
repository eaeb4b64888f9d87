package dump

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// inferManagedTime tells from the files whether the API server is 1.25 or later.
func inferManagedTime(snap *snapshot.Snapshot) snapshot.ManagedTime {
	for _, node := range snap.Nodes {
		if snapshot.ManagedTimeOf(node.Version) == snapshot.ManagedTimeMoves { // No kubelet is newer than its server.
			return snapshot.ManagedTimeMoves
		}
	}
	votes := 0
	for _, reading := range snap.Locks {
		l := reading.Locks[0]
		if l.Stamp.IsZero() || l.Zoneless || lock.IsPlaceholder(l.Holder) {
			continue
		}
		inTerm := l.Stamp.Sub(snapshot.Latest(l.AcquireTime, l.Object.GetCreationTimestamp().Time)) > election.Truncation
		switch ahead := l.RenewTime.Sub(l.Stamp); {
		case inTerm && ahead.Abs() <= election.Truncation:
			votes++
		case !inTerm && ahead > 10*time.Second:
			votes--
		}
	}
	if votes > 0 {
		return snapshot.ManagedTimeMoves
	}
	return snapshot.ManagedTimeUnknown
}
