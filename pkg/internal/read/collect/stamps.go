package collect

import (
	"context"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// readStamps asks for the API server's version if the age of a lock depends on
// it, which is rare from 1.25 on. If that fails, each lock is judged by what it
// shows itself, which may be Unknown.
func (s *reader) readStamps(ctx context.Context) {
	for _, reading := range s.snap.Locks {
		if s.snap.Stamps == snapshot.StampsUnknown && reading.NeedsStamps() {
			version, _ := s.client.Version(ctx)
			s.update(func() { s.snap.SetStamps(snapshot.StampsOf(version)) })
			return
		}
	}
}
