package act

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// The simulation runs the real fence, on a virtual clock, against three electors.

// scenario is one seeded history.
type scenario struct {
	seed        uint64
	timings     lab.Timings
	kind        lock.Kind
	ownDuration bool
	skew        time.Duration
	// toolDelay and electorDelay are one way.
	toolDelay, electorDelay time.Duration
	loss                    float64
	// killAfter is the number of writes after which the tool dies; 0 for never.
	killAfter int
	options   plan.Options
}

func newScenario(seed uint64) scenario {
	random := rand.New(rand.NewPCG(seed, 0))
	between := func(lo, hi time.Duration) time.Duration { return lo + time.Duration(random.Int64N(int64(hi-lo))) }
	oneIn := func(n int) bool { return random.IntN(n) == 0 }

	s := scenario{seed: seed, kind: lock.Lease, ownDuration: oneIn(3), electorDelay: between(time.Millisecond, 20*time.Millisecond)}
	term := time.Duration(3+random.IntN(28)) * time.Second
	deadline := between(term/2, term)
	if oneIn(3) {
		deadline = term - between(time.Millisecond, 200*time.Millisecond)
	}
	// All that client-go accepts, short of periods so long that its own standbys
	// would depose a healthy leader.
	s.timings = lab.Timings{LeaseDuration: term, RenewDeadline: deadline, RetryPeriod: between(term/10, min(deadline*5/6, term-1200*time.Millisecond))}
	if oneIn(4) {
		s.kind = lock.ConfigMap
	}
	if oneIn(4) {
		s.skew = between(-time.Hour, time.Hour)
	}
	if s.toolDelay = between(time.Millisecond, 100*time.Millisecond); oneIn(4) {
		s.toolDelay = between(100*time.Millisecond, term/5)
	}
	if oneIn(4) {
		s.loss = 0.2
	}
	switch random.IntN(6) {
	case 0:
		s.options.To = "b"
	case 1:
		s.options.Cautious = true
	case 2:
		s.options.Hold = between(time.Second, 3*term)
	}
	if oneIn(5) {
		s.killAfter = 1 + random.IntN(3)
	}
	return s
}

// needsRewrite reports whether only the tool's second write keeps the terms apart:
// the electors ignore the first one's duration, and have no slack of their own.
// docs/design/yield.md states this limit.
func (s scenario) needsRewrite() bool {
	slack := s.timings.LeaseDuration - s.timings.RenewDeadline
	return s.ownDuration && slack < s.timings.RetryPeriod+time.Second
}

// play runs the electors, and act once they have settled.
func (s scenario) play(t *testing.T, act func(ctx context.Context, store *simStore)) (terms *lab.Terms, overlaps []lab.Overlap) {
	terms = &lab.Terms{}
	synctest.Test(t, func(*testing.T) {
		newLink := func(stream uint64, delay time.Duration) link {
			return link{rand.New(rand.NewPCG(s.seed, stream)), delay}
		}
		phase := newLink(1, s.timings.RetryPeriod)
		time.Sleep(phase.oneWay())
		server := newSimServer(s.kind, lock.Record{Holder: "a", Duration: s.timings.LeaseDuration, AcquireTime: time.Now().Add(s.skew), RenewTime: time.Now().Add(s.skew)})

		ctx, stop := context.WithCancel(context.Background())
		var electors sync.WaitGroup
		for i, identity := range []string{"a", "b", "c"} {
			e := &simElector{
				Timings: s.timings, identity: identity, server: server, link: newLink(uint64(2+i), s.electorDelay),
				ownDuration: s.ownDuration, skew: s.skew, terms: terms,
			}
			electors.Go(func() { e.run(ctx) })
			time.Sleep(phase.oneWay())
		}

		running, kill := context.WithCancel(ctx)
		store := &simStore{simServer: server, requests: newLink(5, s.toolDelay), watch: newLink(6, s.toolDelay), loss: s.loss, kill: kill}
		store.writesLeft.Store(int64(s.killAfter))
		act(running, store)
		kill()
		for end := time.Now().Add(8 * s.timings.LeaseDuration); time.Now().Before(end) && (len(terms.All()) < 2 || terms.All()[0].Open()); {
			time.Sleep(s.timings.RetryPeriod)
		}
		overlaps = terms.Overlaps()
		stop()
		electors.Wait()
		time.Sleep(time.Minute) // For what is still on its way.
	})
	return terms, overlaps
}

func (s scenario) yield(ctx context.Context, store *simStore) (a *attempt, successor string, err error) {
	current := store.get()
	e := election.Judge([]snapshot.Reading{{Locks: []lock.Lock{current}, At: time.Now().Truncate(time.Second)}}, election.Unchecked)[0]
	p := must(plan.New(e, election.NewPodIndex(snapshot.New()), "", s.options))
	a = newAttempt(p, store, &batchState{}, quiet)
	roundTrip, err := a.start(ctx)
	if err == nil {
		successor, err = a.runFence(ctx, roundTrip)
	}
	return a, successor, err
}

const histories = 3000

func TestSimulatedFenceNeverGivesTwoLeaders(t *testing.T) {
	t.Parallel()
	moved := 0
	for seed := range uint64(histories) {
		s := newScenario(seed)
		if s.needsRewrite() {
			s.killAfter = 0
		}
		var (
			a         *attempt
			successor string
			err       error
		)
		terms, overlaps := s.play(t, func(ctx context.Context, store *simStore) { a, successor, err = s.yield(ctx, store) })
		all := terms.All()
		problem := ""
		switch undisturbed := s.killAfter == 0 && s.loss == 0 && (s.kind == lock.Lease || 4*s.toolDelay < s.timings.RetryPeriod); {
		case len(overlaps) > 0:
			problem = fmt.Sprintf("two leaders for %s", overlaps[0].Duration)
		case !all[0].Open() && len(all) == 1 && a.landed:
			problem = "nobody leads again"
		case err == nil && (len(all) < 2 || successor != all[1].Identity):
			problem = "success was reported for " + successor
		case !a.wrote() && len(all) > 1:
			problem = "the leader moved, though nothing is said to be written"
		case err == nil && s.options.Cautious && len(terms.Gaps()) == 1 && terms.Gaps()[0].Duration < s.timings.LeaseDuration/6:
			problem = "a cautious hold was cut short in silence"
		case undisturbed && err != nil:
			problem = "it failed"
		case undisturbed && s.options.To != "" && successor != s.options.To && !s.ownDuration:
			problem = "the target did not win"
		}
		if problem != "" {
			t.Fatalf("%s: %+v\nerror %v, terms %v", problem, s, err, all)
		}
		if err == nil {
			moved++
		}
	}
	if moved < histories*3/4 {
		t.Errorf("only %d of %d histories moved the leader", moved, histories)
	}
}

// TestSimulationCatchesThePlainFence shows that the simulation can fail: one write,
// at any moment, is not enough.
func TestSimulationCatchesThePlainFence(t *testing.T) {
	t.Parallel()
	caught := 0
	for seed := range uint64(histories / 10) {
		s := newScenario(seed)
		_, overlaps := s.play(t, func(_ context.Context, store *simStore) {
			must(store.change(func(l lock.Lock) (lock.Object, error) {
				r := l.Record
				r.Holder, r.RenewTime = lock.NewPlaceholder(l.Holder), l.RenewTime.Add(time.Second)
				return l.Rewrite(r)
			}))
		})
		caught += len(overlaps)
	}
	if caught == 0 {
		t.Error("the plain fence never gave two leaders")
	}
	t.Logf("the plain fence gave two leaders in %d of %d histories", caught, histories/10)
}

// Linkerd renews after 29s of a 30s lease, which client-go would not allow.
func TestALeaderThatRenewsJustBeforeExpiryIsMoved(t *testing.T) {
	t.Parallel()
	for seed := range uint64(50) {
		s := scenario{
			seed: seed, kind: lock.Lease, toolDelay: 20 * time.Millisecond, electorDelay: 5 * time.Millisecond,
			timings: lab.Timings{LeaseDuration: 30 * time.Second, RenewDeadline: time.Second, RetryPeriod: 29 * time.Second},
		}
		var err error
		terms, overlaps := s.play(t, func(ctx context.Context, store *simStore) { _, _, err = s.yield(ctx, store) })
		if err != nil || len(overlaps) > 0 || len(terms.All()) != 2 {
			t.Fatalf("seed %d: error %v, terms %v", seed, err, terms.All())
		}
	}
}
