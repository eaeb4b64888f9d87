package elect_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The tests with a real manager are in example-operator.

type reconcileFunc func(ctx context.Context, key string) (int, error)

func (f reconcileFunc) Reconcile(ctx context.Context, key string) (int, error) { return f(ctx, key) }

func newQueue(t *testing.T) workqueue.TypedRateLimitingInterface[string] {
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[string]())
	t.Cleanup(queue.ShutDown)
	return queue
}

func TestLeaderOnlyMustBeTheSourceOfOneController(t *testing.T) {
	t.Parallel()
	elector, err := elect.New(nil, elect.Options{Name: lockName, Disabled: true})
	check(t, err)
	leaderOnly := elect.LeaderOnly(elector, reconcileFunc(func(context.Context, string) (int, error) { return 0, nil }))
	if _, err := leaderOnly.Reconcile(t.Context(), "x"); err == nil || !strings.Contains(err.Error(), "WatchesRawSource") {
		t.Errorf("without being a source: %v", err)
	}
	check(t, leaderOnly.Start(t.Context(), newQueue(t)))
	if _, err := leaderOnly.Reconcile(t.Context(), "x"); err == nil || !strings.Contains(err.Error(), "mgr.Add") {
		t.Errorf("without a running elector: %v", err)
	}
	if leaderOnly.Start(t.Context(), newQueue(t)) == nil {
		t.Error("a second controller was accepted")
	}
}

func TestEachTermEnqueuesEveryObject(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	e.follow(spec{pod: "b", options: longTimings()})
	idle := reconcileFunc(func(context.Context, string) (int, error) { return 0, nil })
	remembered, listed := newQueue(t), newQueue(t)
	remembering := elect.LeaderOnly(a.Elector, idle)
	listing := elect.LeaderOnly(a.Elector, idle).WithList(func(context.Context) ([]string, error) { return []string{"exists"}, nil })
	check(t, remembering.Start(t.Context(), remembered))
	check(t, listing.Start(t.Context(), listed))
	take := func(queue workqueue.TypedRateLimitingInterface[string]) (keys []string) {
		for queue.Len() > 0 {
			key, _ := queue.Get()
			queue.Done(key)
			keys = append(keys, key)
		}
		return keys
	}

	check(t, errorOf(remembering.Reconcile(t.Context(), "done as leader")))
	e.expect(e.request(lock.HandoverRequest{To: "b", Patience: lock.MaxPatience}), lock.HandoverCompleted)
	check(t, errorOf(remembering.Reconcile(t.Context(), "skipped")))
	check(t, errorOf(listing.Reconcile(t.Context(), "deleted")))
	take(remembered)
	take(listed)
	e.expect(e.request(lock.HandoverRequest{To: "a", Patience: lock.MaxPatience}), lock.HandoverCompleted)
	until(t, "all is enqueued", func() bool { return remembered.Len() == 2 && listed.Len() > 0 })
	if keys := take(listed); len(keys) != 1 || keys[0] != "exists" {
		t.Errorf("with a list, the term begins with %q", keys)
	}
}

func TestAReconcileCanStillWriteWhileItDrains(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: shortTimings()})
	configMaps := clientFor(t, a.Gate(e.Config)).CoreV1().ConfigMaps(e.Namespace)
	begun, finish, result := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	leaderOnly := elect.LeaderOnly(a.Elector, reconcileFunc(func(ctx context.Context, key string) (int, error) {
		close(begun)
		<-ctx.Done()
		<-finish
		return 0, errorOf(configMaps.Create(context.WithoutCancel(ctx), configMap(key), metav1.CreateOptions{}))
	}))
	check(t, leaderOnly.Start(t.Context(), newQueue(t)))
	go func() { result <- errorOf(leaderOnly.Reconcile(t.Context(), "x")) }()
	receive(t, "the reconcile", begun)
	a.terminate()
	e.awaitRenewals(time.Second)
	check(t, errorOf(leaderOnly.Reconcile(t.Context(), "not begun while draining")))
	close(finish)
	check(t, receive(t, "the reconcile's result", result))
	check(t, errorOf(configMaps.Get(t.Context(), "x", metav1.GetOptions{})))
}

func TestEachTermRunsOnceInEachTermUntilItFails(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	e.follow(spec{pod: "b", options: longTimings()})
	first, broken := a.lastNumber(), errors.New("broken")
	numbers, result := make(chan uint64, 2), make(chan error, 1)
	go func() {
		result <- a.EachTerm(func(ctx context.Context) error {
			number, _ := elect.Term(ctx)
			if numbers <- number; number != first {
				return broken
			}
			<-ctx.Done()
			return ctx.Err()
		})(t.Context())
	}()
	receive(t, "the first call", numbers)
	for _, pod := range []string{"b", "a"} {
		e.expect(e.request(lock.HandoverRequest{To: pod, Patience: lock.MaxPatience}), lock.HandoverCompleted)
	}
	if err, second := receive(t, "the result", result), receive(t, "the second call", numbers); !errors.Is(err, broken) || second <= first {
		t.Errorf("term %d follows term %d, and ends with %v", second, first, err)
	}
}

func TestOnNewLeaderReportsEachHolder(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	leaders, options := make(chan string, 8), longTimings()
	options.OnNewLeader = func(identity string) { leaders <- identity }
	b := e.follow(spec{pod: "b", options: options})
	expect := func(want string) {
		t.Helper()
		if got := receive(t, "a new leader", leaders); got != want {
			t.Errorf("the new leader is %q, want %q", got, want)
		}
	}
	expect(a.Identity())
	a.stop(t)
	expect(b.Identity())
	e.editRecord(func(r *lock.Record) { r.Holder = lock.NewPlaceholder(r.Holder) })
	until(t, "b sees the placeholder", func() bool { return lock.IsPlaceholder(b.Leader()) })
	e.editRecord(func(r *lock.Record) { r.Holder = "other" })
	expect("other")
}
