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

// longestTiming has room for the retry periods of most electors.
const longestTiming = 6 * time.Second

// AwaitWrites returns when the record of each lock has changed or gone, or else after limit.
func AwaitWrites(ctx context.Context, client *cluster.Client, locks []*election.Lock, limit time.Duration) {
	poll(ctx, client, locks, limit, func(l *election.Lock, records []lock.Lock) bool {
		return !slices.ContainsFunc(records, func(now lock.Lock) bool { return now.Holder == l.Holder && now.RenewTime.Equal(l.RenewTime) })
	})
}

// timeRenewals returns the time between two renewals of each lock that is renewed soon enough.
func timeRenewals(ctx context.Context, client *cluster.Client, locks []*election.Lock) map[snapshot.LockKey]time.Duration {
	locks = slices.DeleteFunc(locks, func(l *election.Lock) bool {
		age, _ := l.Age()
		return age > longestTiming
	})
	periods, last := map[snapshot.LockKey]time.Duration{}, map[snapshot.LockKey]time.Time{}
	poll(ctx, client, locks, longestTiming, func(l *election.Lock, records []lock.Lock) bool {
		if len(records) > 0 {
			renewed := records[0].RenewTime
			if before, known := last[l.Key()]; known && renewed.After(before) {
				periods[l.Key()] = renewed.Sub(before)
			}
			last[l.Key()] = renewed
		}
		return periods[l.Key()] > 0
	})
	return periods
}

// poll reads the object of each lock until done has seen enough of its records, or else until
// limit. It takes no right to watch.
func poll(ctx context.Context, client *cluster.Client, locks []*election.Lock, limit time.Duration, done func(*election.Lock, []lock.Lock) bool) {
	locks = slices.Clone(locks)
	// Running out of time is one of the two ways to end, and no error.
	_ = wait.PollUntilContextTimeout(ctx, 500*time.Millisecond, limit, true, func(ctx context.Context) (bool, error) {
		keys := sets.New(mapped(locks, (*election.Lock).Key)...)
		fresh, failed := Reread(ctx, client, keys)
		locks = slices.DeleteFunc(locks, func(l *election.Lock) bool { return failed[l.Key()] == nil && done(l, fresh[l.Key()].Locks) })
		return len(locks) == 0, nil
	})
}
