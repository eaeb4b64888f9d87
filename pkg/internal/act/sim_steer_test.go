package act

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/steer"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// steeredScenario is a scenario with the steering policy, and with pods a, b and c that
// restart. The first leader is in a.
type steeredScenario struct {
	scenario
	stable, deadTarget, hidesTimings              bool
	startUp, restartUp, restartDelay, lag, jitter time.Duration
	// crashAt is when pod a crashes, and killAt when the tool dies, counted from the
	// start of yield; zero for never.
	crashAt, killAt time.Duration
	// crashesAtPatch lets pod a crash while the fence is on its way as a patch.
	crashesAtPatch bool
	// report, if set, stands between yield and the status of the leader's pod.
	report func(*simPod) podStatus
}

func newSteeredScenario(seed uint64) steeredScenario {
	random := rand.New(rand.NewPCG(seed, 7))
	between := func(lo, hi time.Duration) time.Duration { return lo + time.Duration(random.Int64N(int64(hi-lo))) }
	oneIn := func(n int) bool { return random.IntN(n) == 0 }

	s := steeredScenario{scenario: newScenario(seed), stable: oneIn(2), startUp: between(0, 3*time.Second), restartDelay: between(0, time.Second)}
	term := s.timings.LeaseDuration
	s.kind, s.options = lock.Lease, plan.Options{Fast: !oneIn(4)}
	if oneIn(2) {
		s.options.To, s.deadTarget = "b", oneIn(4)
	}
	if s.lag = between(0, time.Second); oneIn(2) {
		s.lag, s.jitter = between(0, 2*term), between(0, term)
	}
	if oneIn(2) {
		s.crashAt = between(-2*term, term)
	}
	if oneIn(5) {
		s.killAt = between(0, 3*term)
	}
	if s.restartUp, s.hidesTimings = s.startUp, oneIn(3); oneIn(4) {
		// The leader is back under the same identity within a second, just before the fence.
		s.stable, s.crashAt = true, between(s.timings.RetryPeriod, 4*s.timings.RetryPeriod+12*s.toolDelay)
		s.restartUp, s.restartDelay = between(0, 200*time.Millisecond), between(0, 200*time.Millisecond)
		if s.crashesAtPatch = oneIn(4); s.crashesAtPatch {
			s.timings.RetryPeriod = term / 10
			s.crashAt, s.toolDelay = 0, s.timings.RetryPeriod*2/3 // Just too slow for a compare-and-swap.
		}
	}
	s.options.Force = oneIn(4)
	if s.needsRewrite() {
		s.killAfter, s.killAt = 0, 0
	}
	return s
}

// outcome is what came of a steeredScenario. attempt is nil if the plan was refused.
type outcome struct {
	*attempt
	successor string
	err       error
	// terms begins with the one that was to be ended.
	terms    []lab.Term
	overlaps []lab.Overlap
	leftOver bool
	// blockedAt is when the placeholder was first written; zero for never.
	blockedAt time.Time
	// planned is the plan's Longest, and stated the last that the user was told.
	planned, stated time.Duration
}

// vacancy returns for how long nobody worked after the lock was blocked.
func (o outcome) vacancy() (_ time.Duration, ended bool) {
	next := slices.IndexFunc(o.terms, func(t lab.Term) bool { return t.Start.After(o.blockedAt) })
	if next < 1 {
		return 0, false
	}
	return o.terms[next].Start.Sub(snapshot.Latest(o.terms[next-1].End, o.blockedAt)), true
}

func (s steeredScenario) play(t *testing.T) (o outcome) {
	synctest.Test(t, func(*testing.T) {
		newLink := func(stream uint64, delay time.Duration) link {
			return link{rand.New(rand.NewPCG(s.seed, stream)), delay}
		}
		term, phase, terms := s.timings.LeaseDuration, newLink(1, s.timings.RetryPeriod), &lab.Terms{}
		time.Sleep(phase.oneWay())
		server := newSimServer(lock.Lease, lock.Record{Duration: time.Second, RenewTime: time.Now()})

		ctx, stop := context.WithCancel(context.Background())
		var running sync.WaitGroup
		var pods []*simPod
		for i, name := range []string{"a", "b", "c"} {
			p := &simPod{
				name: name, stable: s.stable, hidesTimings: s.hidesTimings, startUp: s.startUp, restartUp: s.restartUp, restartDelay: s.restartDelay,
				lag: s.lag, jitter: s.jitter, reader: newLink(uint64(8+i), s.toolDelay),
				elector: simElector{Timings: s.timings, server: server, link: newLink(uint64(2+i), s.electorDelay), ownDuration: s.ownDuration, skew: s.skew, terms: terms},
			}
			if name == "b" && s.deadTarget {
				p.startUp = 24 * time.Hour
			}
			pods = append(pods, p)
			running.Go(func() { p.run(ctx) })
			time.Sleep(phase.oneWay())
		}
		after := func(ctx context.Context, d time.Duration, do func()) {
			running.Go(func() {
				if cluster.Sleep(ctx, d) == nil {
					do()
				}
			})
		}
		if s.crashAt != 0 {
			after(ctx, 3*term+s.crashAt, pods[0].kill)
		}
		time.Sleep(3 * term)

		alive, kill := context.WithCancel(ctx)
		store := &simStore{simServer: server, requests: newLink(5, s.toolDelay), watch: newLink(6, s.toolDelay), loss: s.loss, kill: kill}
		store.writesLeft.Store(int64(s.killAfter))
		if s.killAt != 0 {
			after(alive, s.killAt, kill)
		}
		first := len(terms.All()) - 1
		beforePatch := func() {}
		if s.crashesAtPatch {
			beforePatch = pods[0].kill
		}
		o = s.yield(alive, mortalStore{store, alive, beforePatch}, pods)
		kill()
		for end := time.Now().Add(10 * term); time.Now().Before(end) && server.vacant(); {
			time.Sleep(s.timings.RetryPeriod)
		}
		time.Sleep(2 * term) // For the steer's removal to show any harm.
		o.terms, o.overlaps = terms.All()[first:], terms.Overlaps()
		_, o.leftOver = steer.Of(server.get())
		o.blockedAt = server.blocked()
		stop()
		running.Wait()
		time.Sleep(2 * time.Minute) // For what is still on its way.
	})
	return o
}

// mortalStore takes no write from a tool that was killed, not even one that cleans up.
type mortalStore struct {
	*simStore
	alive context.Context
	// beforePatch is called as a write is sent that no renewal can overtake.
	beforePatch func()
}

func (s mortalStore) patchHolder(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	s.beforePatch()
	return s.simStore.patchHolder(ctx, was, after)
}

func (s mortalStore) replace(ctx context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	if s.alive.Err() != nil {
		return lock.Lock{}, s.alive.Err()
	}
	return s.simStore.replace(ctx, was, after)
}

func (s steeredScenario) yield(ctx context.Context, store mortalStore, pods []*simPod) (o outcome) {
	seen := snapshot.New()
	for _, p := range pods {
		seen.Add(p.object(), snapshot.Origin{})
		seen.Nodes["node-"+p.name] = p.node(ctx)
	}
	seen.Cover(snapshot.Pods, "")
	index := election.NewPodIndex(seen)
	e := election.Judge([]snapshot.Reading{{Locks: []lock.Lock{store.get()}, At: time.Now().Truncate(time.Second)}}, index.Resolve)[0]
	s.options.Policies = map[snapshot.LockKey]plan.Policy{e.Primary().Key(): {InForce: true}}
	p, err := plan.New(e, index, "", s.options)
	if err != nil {
		return outcome{err: err}
	}

	leader := pods[slices.IndexFunc(pods, func(pod *simPod) bool { return pod.name == p.Leader().Name() })]
	o.attempt = newAttempt(p, store, &batchState{}, quiet)
	if o.podStatus = leader; s.report != nil {
		o.podStatus = s.report(leader)
	}
	o.pod, _ = leader.read(ctx)
	roundTrip, err := o.start(ctx)
	if o.err = err; err == nil && p.Method == plan.Release {
		o.successor, o.err = o.runRelease(ctx, roundTrip)
	} else if err == nil {
		o.successor, o.err = o.runFence(ctx, roundTrip)
	}
	o.planned, o.stated = p.Estimate().Longest, max(p.Estimate().Longest, o.Longest)
	return o
}

func TestSimulatedSteeringNeverGivesTwoLeaders(t *testing.T) {
	t.Parallel()
	steered, early := 0, 0
	for seed := range uint64(histories) {
		s := newSteeredScenario(seed)
		o := s.play(t)
		undisturbed := s.loss == 0 && s.toolDelay < 100*time.Millisecond && s.crashAt == 0 && s.killAfter == 0 && s.killAt == 0 && !s.deadTarget
		vacancy, ended := o.vacancy()
		problem := ""
		switch {
		case len(o.overlaps) > 0:
			problem = fmt.Sprintf("two leaders for %s", o.overlaps[0].Duration)
		case undisturbed && o.err != nil:
			problem = "it failed"
		case o.attempt == nil || !o.landed || len(o.Steer) == 0:
			continue
		case !ended:
			problem = "nobody leads again"
		case s.options.Force && s.hidesTimings:
			// The retry period may be neither measured nor known. docs/design/yield.md states this limit.
		case s.loss == 0 && vacancy > o.stated:
			problem = fmt.Sprintf("nobody led for %s, and yield said up to %s", vacancy, o.stated)
		case undisturbed && !s.hidesTimings && o.stated != o.planned:
			problem = "the plan was corrected for no reason"
		case undisturbed && !o.Steer.Admits(o.successor):
			problem = "a pod that was not chosen has won"
		case undisturbed && len(o.terms) > 2:
			problem = "the successor lost the lock"
		case undisturbed && o.leftOver:
			problem = "the annotations are left"
		}
		if problem != "" {
			t.Fatalf("%s: %+v\nerror %v, terms %v", problem, s, o.err, o.terms)
		}
		if steered++; o.EndedEarly {
			early++
		}
	}
	if t.Logf("of %d histories, %d were steered and %d ended early", histories, steered, early); steered < histories/2 || early < histories/20 {
		t.Error("that is too few to show anything")
	}
}

// anyExit passes each exit off as one that has just happened.
type anyExit struct{ *simPod }

func (p anyExit) read(ctx context.Context) (*snapshot.Pod, error) {
	pod, err := p.simPod.read(ctx)
	if status := &pod.Statuses[0]; status.LastExit != nil {
		status.Started, status.LastExit.Finished = time.Time{}, p.nodeTime().Time
	}
	return pod, err
}

// TestSimulationCatchesAWeakerProof shows that the simulation can fail: it is not enough
// that the run which was last reported as running has ended.
func TestSimulationCatchesAWeakerProof(t *testing.T) {
	t.Parallel()
	caught := 0
	for seed := range uint64(histories / 5) {
		s := newSteeredScenario(seed)
		s.report = func(p *simPod) podStatus { return anyExit{p} }
		caught += len(s.play(t).overlaps)
	}
	if caught == 0 {
		t.Error("the weaker proof never gave two leaders")
	}
	t.Logf("the weaker proof gave two leaders in %d of %d histories", caught, histories/5)
}
