package elect_test

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestAStalledRequestDoesNotDefeatTheRelease(t *testing.T) {
	e := newElection(t)
	var stall atomic.Bool
	once := func(r *http.Request) bool { return lab.Writes("leases")(r) && stall.Swap(false) }
	options := elect.Options{Name: lockName, RetryPeriod: 4 * time.Second}
	a := e.lead(spec{pod: "a", options: options, config: e.Proxy(lab.When(once, lab.Hang())).Config})
	stall.Store(true)
	a.stop(t)
	if holder := e.lease().Holder; holder != "" || stall.Load() {
		t.Errorf("the holder is %q; a request stalled: %t", holder, !stall.Load())
	}
}

// client-go reads the lock, to release it, before it stops the work.
func TestResourceLockSendsNothingPastItsTerm(t *testing.T) {
	e := newElection(t)
	var cut atomic.Bool
	options := shortTimings()
	options.Namespace = e.Namespace
	resource, err := elect.NewResourceLock(e.Proxy(lab.When(func(*http.Request) bool { return cut.Load() }, lab.Hang())).Config, options)
	check(t, err)
	get := func() error {
		_, _, err := resource.Get(t.Context())
		return err
	}
	mine := resourcelock.LeaderElectionRecord{
		HolderIdentity: resource.Identity(), LeaseDurationSeconds: int(options.LeaseDuration / time.Second), RenewTime: metav1.Now(), AcquireTime: metav1.Now(),
	}
	until(t, "the lock is taken", func() bool { _ = get(); return resource.Update(t.Context(), mine) == nil })
	cutoff := time.Now().Add(options.RetryPeriod + options.RenewDeadline)

	cut.Store(true)
	until(t, "the term is over", func() bool { return get() != nil && time.Now().After(cutoff) })
	cut.Store(false) // So a request that was sent would succeed.
	for _, err := range []error{resource.Update(t.Context(), mine), get(), get()} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a request past the term: %v", err)
		}
	}
	resource.RecordEvent("stopped leading")
	until(t, "the elector can campaign again", func() bool { return get() == nil })
}
