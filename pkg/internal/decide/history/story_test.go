package history_test

import (
	"fmt"
	"math/rand"
	"slices"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// TestRebuiltPastHasTheTrueOrder makes up terms, leaves some evidence of each, and checks
// that the rebuilt past has those leaders in order, with their causes and no overlap.
func TestRebuiltPastHasTheTrueOrder(t *testing.T) {
	t.Parallel()
	key := snapshot.Key{Namespace: "shop", Name: "cart"}
	for seed := range int64(300) {
		random, snap := rand.New(rand.NewSource(seed)), snapshot.New()
		snap.Now = time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)
		var want []string
		for i := range 1 + random.Intn(8) {
			pod, began := fmt.Sprint("cart-", i), snap.Now.Add(time.Duration(3+random.Intn(30))*time.Second)
			snap.Now = began.Add(time.Duration(20+random.Intn(600)) * time.Second)
			want = append(want, pod)
			evidence := 1 + random.Intn(3)
			if evidence&1 != 0 {
				snap.Events[snapshot.Key{Name: pod}] = &snapshot.Event{
					Key: snapshot.Key{Name: pod}, Lock: snapshot.LockKey{Kind: lock.Lease, Key: key}, Reason: snapshot.ReasonElection,
					Message: pod + "_0f became leader", Count: 1, First: began, Last: began,
				}
			}
			if evidence&2 != 0 {
				snap.Runs = append(snap.Runs, electorlog.Run{
					Lock: key, Source: pod + ".log", Pod: snapshot.Key{Namespace: key.Namespace, Name: pod}, Led: true, Lost: true, Cause: electorlog.Etcd,
					Acquired: began.Add(time.Duration(random.Intn(2000)) * time.Millisecond), Until: snap.Now,
				})
				want = append(want, "etcd")
			}
		}
		random.Shuffle(len(snap.Runs), func(i, j int) { snap.Runs[i], snap.Runs[j] = snap.Runs[j], snap.Runs[i] })

		var got []string
		changes := history.Rebuild(history.Stories(election.Ask(snap, election.Question{}), history.Filter{}.Keeps), snap.Now)
		for _, c := range changes {
			switch c.Type {
			case history.Elected:
				got = append(got, election.Host(c.To))
			case history.Ended:
				got = append(got, string(c.Cause))
			case history.SplitBrain:
				got = append(got, "two leaders")
			default:
			}
		}
		if !slices.Equal(got, want) {
			t.Fatalf("seed %d: got %q, want %q", seed, got, want)
		}

		// A later start keeps who led then.
		start := changes[0].Time.Add(10 * time.Second)
		if first := history.Since(changes, start)[0]; first.Type != history.Observed || !first.Time.Equal(start) || first.Election != key {
			t.Fatalf("seed %d: from %s on, the first change is %+v", seed, start, first)
		}
	}
}
