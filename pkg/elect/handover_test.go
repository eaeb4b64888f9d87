package elect_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (e *election) request(request lock.HandoverRequest) (id string) {
	e.t.Helper()
	e.edit(func(l lock.Lock) (obj lock.Object, err error) {
		obj, id, err = l.RequestHandover(request)
		return obj, err
	})
	return id
}

// expect waits until a handover is in the given state, or closed in another.
func (e *election) expect(id string, want lock.HandoverState) {
	e.t.Helper()
	var got lock.Handover
	until(e.t, "the handover is "+string(want), func() bool {
		got = e.lease().HandoverByID(id)
		return got.State == want || !got.State.Open()
	})
	if got.State != want {
		e.t.Fatalf("the handover is %+v, want %s", got, want)
	}
}

func TestHandoverGoesToAPodThatTheRequestAdmits(t *testing.T) {
	for name, kinds := range map[string][2]elect.LockKind{
		"lease": {elect.Lease, elect.Lease}, "dual": {elect.ConfigMapAndLease, elect.ConfigMapAndLease}, "migrating": {elect.Lease, elect.ConfigMapAndLease},
	} {
		t.Run(name, func(t *testing.T) {
			e := newElection(t)
			a := e.lead(spec{pod: "a", options: withLock(longTimings(), kinds[0])})
			e.follow(spec{pod: "b", options: withLock(longTimings(), kinds[1])})
			e.follow(spec{pod: "c", options: withLock(longTimings(), kinds[1])})
			for _, step := range []struct {
				request lock.HandoverRequest
				want    string
			}{
				{lock.HandoverRequest{To: "c"}, "c"},
				{lock.HandoverRequest{Exclude: []string{"a"}}, "b"},
				{lock.HandoverRequest{To: "a"}, "a"},
			} {
				step.request.Patience = lock.MaxPatience
				e.expect(e.request(step.request), lock.HandoverCompleted)
				e.await(step.want)
			}
			if cause := a.firstCause(t); !errors.Is(cause, elect.ErrYielded) || e.lease().Transitions != 3 {
				t.Errorf("a was stopped by %v; transitions are %d", cause, e.lease().Transitions)
			}
		})
	}
}

func TestAHandoverThatFindsNoSuccessorLeavesTheLeaderAlone(t *testing.T) {
	e := newElection(t)
	e.lead(spec{pod: "a", options: longTimings()})
	e.follow(spec{pod: "b", options: longTimings()})
	e.expect(e.request(lock.HandoverRequest{To: "c", Patience: 100 * time.Millisecond}), lock.HandoverExpired)
	e.expect(e.request(lock.HandoverRequest{To: "a", Patience: lock.MaxPatience}), lock.HandoverDeclined)
	id := e.request(lock.HandoverRequest{To: "c", Patience: lock.MaxPatience})
	e.edit(func(l lock.Lock) (lock.Object, error) { return l.WithdrawHandover(id) })

	e.follow(spec{pod: "c", options: longTimings()})
	e.expect(id, lock.HandoverWithdrawn)
	if terms := e.terms.All(); len(terms) != 1 || !terms[0].Open() {
		t.Errorf("terms: %+v", terms)
	}
}

func TestHandoverWaitsForTheWorkAndSurvivesItsSuccessor(t *testing.T) {
	e := newElection(t)
	drained, finish := context.WithCancel(t.Context())
	a := e.lead(spec{pod: "a", options: shortTimings(), drain: func(context.Context) { <-drained.Done() }})
	b := e.follow(spec{pod: "b", options: shortTimings()})
	id := e.request(lock.HandoverRequest{Patience: lock.MaxPatience})
	e.expect(id, lock.HandoverAccepted)
	e.awaitRenewals(time.Second)
	if holder := e.lease().Holder; holder != a.Identity() {
		t.Errorf("the lock went to %q while a still worked", holder)
	}

	b.stop(t)
	finish()
	e.expect(id, lock.HandoverVoid)
	e.await("a")
}

func TestHandoverWithoutWatchesAndWithLostAnswers(t *testing.T) {
	e := newElection(t)
	proxy := e.Proxy(lab.When(lab.Watches("leases"), lab.Status(403, 0)))
	// Long enough to keep the reservation, of 2.2 retry periods, on a busy machine.
	options := elect.Options{Name: lockName}
	drain := func(context.Context) { proxy.Inject(lab.When(lab.Writes("leases"), lab.Times(2, lab.DropAnswer()))) }
	e.lead(spec{pod: "a", options: options, config: proxy.Config, drain: drain})
	e.follow(spec{pod: "b", options: options, config: proxy.Config})
	e.expect(e.request(lock.HandoverRequest{Patience: lock.MaxPatience}), lock.HandoverCompleted)
	e.await("b")
}
