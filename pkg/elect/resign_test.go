package elect_test

import (
	"context"
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func TestResignHandsOverToAPodThatIsNotExcluded(t *testing.T) {
	for _, kind := range []elect.LockKind{elect.Lease, elect.ConfigMapAndLease} {
		t.Run(string(kind), func(t *testing.T) {
			e, options := newElection(t), withLock(longTimings(), kind)
			a := e.lead(spec{pod: "a", options: options})
			b := e.follow(spec{pod: "b", options: options})
			e.follow(spec{pod: "c", options: options})
			if err := b.Resign(t.Context()); !errors.Is(err, elect.ErrNotLeader) {
				t.Errorf("on a standby: %v", err)
			}
			check(t, a.Resign(t.Context(), "b"))
			e.await("c")
			if cause := a.firstCause(t); !errors.Is(cause, elect.ErrYielded) {
				t.Errorf("a was stopped by %v", cause)
			}
		})
	}
}

func TestResignDoesNotJoinARequestForAnExcludedPod(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	e.request(lock.HandoverRequest{To: "b", Patience: lock.MaxPatience})
	if err := a.Resign(t.Context(), "b"); !errors.Is(err, lock.ErrHandoverUnderWay) {
		t.Errorf("Resign returned %v", err)
	}
}

func TestSeveralTasksOfATermMayResignAtOnce(t *testing.T) {
	e := newElection(t)
	a := e.lead(spec{pod: "a", options: longTimings()})
	e.follow(spec{pod: "b", options: longTimings()})
	results := make(chan error, 1)
	go func() {
		_ = a.EachTerm(func(ctx context.Context) error {
			var tasks errgroup.Group
			for range 4 {
				tasks.Go(func() error { return a.Resign(ctx) })
			}
			results <- tasks.Wait()
			return nil
		})(t.Context())
	}()
	check(t, receive(t, "Resign to return", results))
	e.await("b")
}

func TestWithoutASuccessorALeaderThatResignsCarriesOn(t *testing.T) {
	e, options := newElection(t), longTimings()
	options.RetryPeriod = shortTimings().RetryPeriod
	a := e.lead(spec{pod: "a", options: options})
	if err := a.Resign(t.Context()); !errors.Is(err, elect.ErrNoSuccessor) || !a.Leading() || len(e.terms.All()) != 1 {
		t.Errorf("Resign returned %v after terms %v", err, e.terms.All())
	}
}
