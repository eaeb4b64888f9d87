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

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// This simulation runs the proof and the write of auto-release, in two copies, against
// pods that crash, are deleted and are replaced. Their statuses are late, lost and out of
// order. No lock may be released while its holder still works.

// simWorld has three replicas. One mutex guards it, and all its random numbers.
type simWorld struct {
	ctx     context.Context
	running sync.WaitGroup
	server  *simServer
	terms   lab.Terms
	timings lab.Timings
	// stateful reuses the names of pods, and stable the identities of their processes.
	stateful, stable bool
	// lag is the most that a status takes to the server, and again to a releaser.
	lag time.Duration
	// mislead, if set, changes each status on its way to the server.
	mislead func(*corev1.Pod)

	mu       sync.Mutex
	random   *rand.Rand
	made     int
	slots    [3]*simReplica
	stored   map[string]*corev1.Pod
	released int
	wrong    []string
}

type simReplica struct {
	slot int
	// pod is as its kubelet knows it.
	pod  *corev1.Pod
	skew time.Duration
	kill func()
	// muted is set once its kubelet reports nothing more.
	deleted, muted bool
	removedAt      time.Time
}

func (w *simWorld) upTo(d time.Duration) time.Duration {
	return time.Duration(w.random.Int64N(int64(d) + 1))
}

// after calls do with the mutex held.
func (w *simWorld) after(d time.Duration, do func()) {
	w.running.Go(func() {
		if cluster.Sleep(w.ctx, d) == nil {
			w.mu.Lock()
			defer w.mu.Unlock()
			do()
		}
	})
}

func (w *simWorld) create(slot int) {
	w.made++
	name, kind := fmt.Sprint("cart-", w.made), "ReplicaSet"
	if w.stateful {
		name, kind = fmt.Sprint("cart-", slot), "StatefulSet"
	}
	r := &simReplica{slot: slot, kill: func() {}, skew: w.upTo(4*time.Second) - 2*time.Second, pod: &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: "shop", Name: name, UID: types.UID(fmt.Sprint(w.made)), CreationTimestamp: metav1.Now().Rfc3339Copy(),
			OwnerReferences: []metav1.OwnerReference{{Kind: kind, Name: "cart"}},
		},
		Spec:   corev1.PodSpec{NodeName: "node", Containers: []corev1.Container{{Name: "app", Args: []string{"--leader-elect"}}}},
		Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{{Name: "app"}}},
	}}
	w.slots[slot], w.stored[name] = r, r.pod.DeepCopy()
	w.after(w.upTo(time.Second), func() { w.start(r) })
}

func (w *simWorld) start(r *simReplica) {
	if r.deleted {
		w.remove(r)
		return
	}
	nodeTime := func() metav1.Time { return metav1.NewTime(time.Now().Add(r.skew).Truncate(time.Second)) }
	e := &simElector{
		Timings: w.timings, identity: r.pod.Name, server: w.server, skew: r.skew, terms: &w.terms,
		link: link{rand.New(rand.NewPCG(w.random.Uint64(), 0)), 5 * time.Millisecond},
		loggedOutAt: func() (at time.Time) {
			w.mu.Lock()
			defer w.mu.Unlock()
			if !r.removedAt.IsZero() {
				at = r.removedAt.Add(10 * time.Second)
			}
			return at
		},
	}
	if !w.stable {
		e.identity += fmt.Sprintf("_849ca9f0-2f3a-4a3c-acc8-%012x", w.random.Int64N(1<<48))
	}
	ctx, kill := context.WithCancel(w.ctx)
	status, started := &r.pod.Status.ContainerStatuses[0], nodeTime()
	r.kill, status.LastTerminationState, status.State = kill, status.State, corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
	w.report(r)
	w.running.Go(func() {
		e.run(ctx)
		w.mu.Lock()
		defer w.mu.Unlock()
		status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Error", StartedAt: started, FinishedAt: nodeTime()}}
		if r.deleted {
			r.pod.Status.Phase = corev1.PodFailed
		}
		w.report(r)
		w.after(w.upTo([]time.Duration{time.Second / 5, 10 * time.Second}[w.random.IntN(2)]), func() { w.start(r) })
	})
}

// report sends the status to the server, where it may overwrite a later one.
func (w *simWorld) report(r *simReplica) {
	if r.muted || w.random.IntN(10) == 0 {
		return
	}
	pod := r.pod.DeepCopy()
	w.after(w.upTo(w.lag), func() {
		if w.mislead != nil {
			w.mislead(pod)
		}
		if stored := w.stored[pod.Name]; stored != nil && stored.UID == pod.UID {
			w.stored[pod.Name] = pod
			w.announce(pod)
		}
	})
}

func (w *simWorld) remove(r *simReplica) {
	if r.removedAt.IsZero() {
		r.removedAt = time.Now()
		w.announce(w.stored[r.pod.Name])
		delete(w.stored, r.pod.Name)
		w.create(r.slot)
	}
}

// announce lets each of two releasers see a pod, or miss it.
func (w *simWorld) announce(pod *corev1.Pod) {
	for range 2 {
		store := &simStore{simServer: w.server, requests: link{rand.New(rand.NewPCG(w.random.Uint64(), 0)), 10 * time.Millisecond}}
		late, stall := w.upTo(w.lag), w.upTo(w.lag/4)
		if w.random.IntN(10) == 0 {
			continue
		}
		w.running.Go(func() {
			time.Sleep(late)
			lease, d := proveEnd(w.ctx, store, simStatusOf{w, pod.Name}, podOf(pod), plan.Surroundings{})
			time.Sleep(stall)
			if d.Step == plan.StepDryRun && releaseVersion(w.ctx, witnessedStore{store, w}, lease) == nil {
				w.mu.Lock()
				defer w.mu.Unlock()
				w.released++
			}
		})
	}
}

// witnessedStore notes a write that lands while the holder that it replaces works.
type witnessedStore struct {
	*simStore
	w *simWorld
}

func (s witnessedStore) replace(_ context.Context, was lock.Lock, after lock.Object) (lock.Lock, error) {
	works := slices.ContainsFunc(s.w.terms.All(), func(t lab.Term) bool { return t.Open() && t.Identity == was.Holder })
	written, err := s.swap(was, after)
	if s.w.mu.Lock(); works && err == nil {
		s.w.wrong = append(s.w.wrong, was.Holder)
	}
	s.w.mu.Unlock()
	return written, err
}

type simStatusOf struct {
	*simWorld
	name string
}

func (s simStatusOf) read(context.Context) (*snapshot.Pod, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if pod := s.stored[s.name]; pod != nil {
		return podOf(pod), nil
	}
	return nil, nil
}

func (simStatusOf) node(context.Context) *snapshot.Node {
	return &snapshot.Node{Name: "node", Ready: corev1.ConditionTrue}
}

func (simStatusOf) namesakes(context.Context, lock.Lock) (proof.Namesakes, error) {
	return proof.Namesakes{}, nil
}

func (simStatusOf) now() time.Time { return time.Now() }

// disturb makes one fault, most often in the holder's pod.
func (w *simWorld) disturb() {
	r, holder := w.slots[w.random.IntN(3)], election.Host(w.server.get().Holder)
	if i := slices.IndexFunc(w.slots[:], func(r *simReplica) bool { return r.pod.Name == holder }); i >= 0 && w.random.IntN(4) > 0 {
		r = w.slots[i]
	}
	switch fault := w.random.IntN(8); {
	case fault < 4: // A crash.
		r.kill()
	case fault < 6: // A deletion, with a shutdown that may be slow.
		r.deleted = true
		w.after(w.upTo(5*time.Second), func() { r.kill() })
	case w.stateful && w.stable: // Two pods of one identity would both lead, also without a release.
	case fault == 6: // The kubelet stops, and the pod is deleted by force.
		r.muted = true
		w.remove(r)
	default: // The kubelet stops, and the garbage collector fails the pod.
		r.muted = true
		pod := w.stored[r.pod.Name].DeepCopy()
		pod.Status.Phase, pod.Status.Conditions = corev1.PodFailed, []corev1.PodCondition{{Reason: "DeletionByPodGC"}}
		w.stored[pod.Name] = pod
		w.remove(r)
	}
}

func playReleases(t *testing.T, seed uint64, mislead func(*corev1.Pod)) (w *simWorld) {
	synctest.Test(t, func(*testing.T) {
		ctx, stop := context.WithCancel(context.Background())
		w = &simWorld{
			ctx: ctx, random: rand.New(rand.NewPCG(seed, 11)), stored: map[string]*corev1.Pod{}, mislead: mislead,
			server:   newSimServer(lock.Lease, lock.Record{Duration: time.Second, RenewTime: time.Now()}),
			timings:  lab.DefaultTimings(),
			stateful: seed&1 > 0, stable: seed&2 > 0, lag: []time.Duration{time.Second / 2, 3 * time.Second, 20 * time.Second}[seed%3],
		}
		w.mu.Lock()
		at := 15 * time.Second
		for slot := range w.slots {
			w.create(slot)
		}
		for range 12 {
			at += w.upTo(8 * time.Second)
			w.after(at, w.disturb)
		}
		w.mu.Unlock()
		time.Sleep(at + 20*time.Second)
		stop()
		w.running.Wait()
	})
	return w
}

func TestSimulatedReleasesNeverMeetAWorkingHolder(t *testing.T) {
	t.Parallel()
	released := 0
	for seed := range uint64(histories / 3) {
		w := playReleases(t, seed, nil)
		if len(w.wrong) > 0 {
			t.Fatalf("seed %d: the lock of %v was released while it worked; terms %v", seed, w.wrong, w.terms.All())
		}
		released += w.released
	}
	if t.Logf("%d releases in %d histories", released, histories/3); released < histories/10 {
		t.Error("that is too few to show anything")
	}
}

// The simulation can fail: each of these takes one condition out of the proof.
func TestSimulationCatchesWeakerReleases(t *testing.T) {
	t.Parallel()
	for name, mislead := range map[string]func(*corev1.Pod){
		"any exit will do": func(pod *corev1.Pod) {
			if exit := pod.Status.ContainerStatuses[0].State.Terminated; exit != nil {
				exit.FinishedAt = metav1.Now()
			}
		},
		"no name is used twice": func(pod *corev1.Pod) { pod.OwnerReferences[0].Kind = "ReplicaSet" },
	} {
		caught := false
		for seed := uint64(0); seed < histories && !caught; seed++ {
			caught = len(playReleases(t, seed, mislead).wrong) > 0
		}
		if !caught {
			t.Errorf("%s: no release met a working holder", name)
		}
	}
}
