package labtest

import (
	"context"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// Patience is how long this package waits for anything. Only a failing test
// waits that long, so it is generous enough for a busy machine.
const Patience = time.Minute

// Eventually calls check until it returns nil. After [Patience] it fails the
// test with the last error, which should say what was seen instead.
func Eventually(t testing.TB, check func(ctx context.Context) error) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), Patience)
	defer cancel()
	for {
		err := check(ctx)
		if err == nil {
			return
		}
		select {
		case <-time.After(25 * time.Millisecond):
		case <-ctx.Done():
			t.Fatalf("still after %s: %v", Patience, err)
		}
	}
}

// NoOverlap fails the test if there have ever been two leaders at once.
func NoOverlap(t testing.TB, terms *lab.Terms) {
	t.Helper()
	for _, overlap := range terms.Overlaps() {
		t.Errorf("%s and %s both led for %s", overlap.First.Pod, overlap.Second.Pod, overlap.Duration)
	}
}
