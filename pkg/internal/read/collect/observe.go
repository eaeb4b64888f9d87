package collect

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// AwaitWrites returns when the record of each lock has changed or gone, or else
// after limit. It polls, which takes no right to watch.
func AwaitWrites(ctx context.Context, client *cluster.Client, locks []*election.Lock, limit time.Duration) {
	locks = slices.Clone(locks)
	// Running out of time is one of the two ways to end, and no error.
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, limit, false, func(ctx context.Context) (bool, error) {
		keys := sets.New[snapshot.LockKey]()
		for _, l := range locks {
			keys.Insert(l.Key())
		}
		fresh, failed := Reread(ctx, client, keys)
		locks = slices.DeleteFunc(locks, func(l *election.Lock) bool {
			return failed[l.Key()] == nil && !slices.ContainsFunc(fresh[l.Key()].Locks, func(now lock.Lock) bool {
				return now.Holder == l.Holder && now.RenewTime.Equal(l.RenewTime)
			})
		})
		return len(locks) == 0, nil
	})
}
