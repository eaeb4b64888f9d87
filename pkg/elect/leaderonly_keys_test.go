package elect

import (
	"context"
	"net"
	"strings"
	"testing"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/workqueue"
)

func TestTheKeyLimitGrowsOnlyAtFirst(t *testing.T) {
	var s keySet[int]
	start := time.Unix(1e9, 0)
	for key := range 3 * minKeyLimit {
		now := start
		if key >= minKeyLimit {
			now = start.Add(time.Hour)
		}
		if overflowed := s.add(now, key); overflowed != (key == 2*minKeyLimit) {
			t.Fatalf("at key %d, overflowed is %t", key, overflowed)
		}
	}
	if len(s.list()) > 0 {
		t.Error("the keys are still in memory")
	}
}

type idleReconciler struct{}

func (idleReconciler) Reconcile(context.Context, int) (int, error) { return 0, nil }

func TestAStandbyWithTooManyKeysLeavesTheElection(t *testing.T) {
	// It reaches no server, and so stays a standby.
	config := &rest.Config{Host: "unused.invalid", Dial: func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }}
	elector, err := New(config, Options{Name: "cart", Namespace: "shop"})
	if err != nil {
		t.Fatal(err)
	}
	queue := workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[int]())
	defer queue.ShutDown()
	r := LeaderOnly(elector, idleReconciler{})
	if err := r.Start(t.Context(), queue); err != nil {
		t.Fatal(err)
	}
	r.seen.add(time.Now().Add(-time.Hour), 0)
	for key := range minKeyLimit + 1 {
		_, _ = r.Reconcile(t.Context(), key)
	}
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	if err := elector.Start(ctx); err == nil || !strings.Contains(err.Error(), "WithList") {
		t.Errorf("Start returned %v", err)
	}
}
