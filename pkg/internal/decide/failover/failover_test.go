package failover

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

func TestEstimates(t *testing.T) {
	t.Parallel()
	alone := &Standbys{}
	for want, edits := range map[string][]func(*model){
		"<=17s 17s":     {func(*model) {}, func(m *model) { m.standbys = nil }},
		"17s 17s":       {func(m *model) { m.release = leftToExpire }},
		"2s 17s":        {func(m *model) { m.release = released }},
		"1s 15s":        {func(m *model) { m.release, m.watches = released, true }},
		"<=21s 6m11s":   {func(m *model) { m.standbys = alone }, func(m *model) { m.standbys = &Standbys{2, SameNode} }},
		"5s 6m11s":      {func(m *model) { m.standbys, m.release = alone, released }},
		"<=21s manual":  {func(m *model) { m.standbys, m.workloadKind = alone, snapshot.KindStatefulSet }},
		"0s manual":     {func(m *model) { m.standbys, m.workloadKind = alone, election.KindStaticPod }},
		"0s 17s":        {func(m *model) { m.workloadKind = snapshot.KindDaemonSet }},
		"manual manual": {func(m *model) { m.standbys, m.bare = alone, true }},
		"<=30s manual":  {func(m *model) { m.lease = 0 }},
	} {
		for _, edit := range edits {
			m := model{lease: 15 * time.Second, period: 2 * time.Second, startup: 4 * time.Second, standbys: &Standbys{2, OtherNode}}
			edit(&m)
			if got := m.drain().String() + " " + m.nodeLoss().String(); got != want {
				t.Errorf("%+v: got %s, want %s", m, got, want)
			}
		}
	}
}

// handover has times in seconds before the present term began.
type handover struct {
	age                           time.Duration
	leaderStarted, standbyCreated int
	// events are by their time.
	events map[int]string
}

func (h handover) release() release {
	const leader, pods = "cart-6d5f8b9c7-x2k7q", "cart-6d5f8b9c7"
	now := time.Date(2026, time.March, 10, 12, 0, 0, 0, time.UTC)
	before := func(seconds int) metav1.Time {
		return metav1.NewTime(now.Add(-h.age - time.Duration(seconds)*time.Second))
	}
	snap := snapshot.New()
	snap.Now = now
	snap.Cover(snapshot.Pods, "")
	for name, created := range map[string]int{leader: h.leaderStarted, pods + "-m4zlp": h.standbyCreated} {
		snap.Add(&corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, CreationTimestamp: before(created), OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: pods}}},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "manager"}}},
			Status: corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
				{Name: "manager", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: before(created)}}},
			}},
		}, snapshot.Origin{})
	}
	for at, message := range h.events {
		reason := snapshot.ReasonElection
		if strings.Contains(message, "yielded") {
			reason = snapshot.ReasonYield
		} else if strings.Contains(message, "released") {
			reason = snapshot.ReasonRelease
		}
		snap.Add(&corev1.Event{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: message}, InvolvedObject: corev1.ObjectReference{Kind: "Lease", Name: "cart"},
			Reason: reason, Message: strings.NewReplacer("NEW", leader, "OLD", pods+"-b8n5w").Replace(message), FirstTimestamp: before(at),
		}, snapshot.Origin{})
	}
	snap.Add(&coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "cart"}, Spec: coordinationv1.LeaseSpec{
		HolderIdentity: ptr.To(leader), LeaseDurationSeconds: ptr.To[int32](15), LeaseTransitions: ptr.To[int32](3),
		AcquireTime: ptr.To(metav1.NewMicroTime(before(0).Time)), RenewTime: ptr.To(metav1.NewMicroTime(now)),
	}}, snapshot.Origin{At: now})
	answer := election.Ask(snap, election.Question{})
	got, _ := releaseOf(answer.Elections[0], answer.PodIndex, Seen{})
	return got
}

func TestTheLastHandover(t *testing.T) {
	t.Parallel()
	const long, elected = 9000, "NEW became leader"
	for name, test := range map[string]struct {
		handover
		want release
	}{
		"a new pod led at once":         {handover{time.Minute, 2, long, map[int]string{0: elected}}, released},
		"a standby led at once":         {handover{time.Minute, long, 2, map[int]string{0: elected}}, released},
		"a standby led after an expiry": {handover{time.Minute, long, 17, map[int]string{0: elected}}, mayBeReleased},
		"and the old leader said so":    {handover{time.Minute, long, 17, map[int]string{0: elected, 16: "OLD stopped leading"}}, leftToExpire},
		"the old leader lost the lock":  {handover{time.Minute, long, long, map[int]string{0: elected, 4: "OLD stopped leading"}}, mayBeReleased},
		"yield released it":             {handover{time.Minute, long, 2, map[int]string{0: elected, 3: "ann yielded the lock from OLD to NEW (method: evict)"}}, mayBeReleased},
		"auto-release released it":      {handover{time.Minute, long, 2, map[int]string{0: elected, 1: snapshot.ReleaseMessage("ann", "OLD", time.Time{}, "it has ended")}}, mayBeReleased},
		"there are no Events":           {handover{time.Minute, 2, long, nil}, mayBeReleased},
		"some Events may have expired":  {handover{time.Hour, 2, long, map[int]string{0: elected}}, mayBeReleased},
	} {
		if got := test.release(); got != test.want {
			t.Errorf("%s: got %d, want %d", name, got, test.want)
		}
	}
}

func TestWhatAReleaserWatches(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--all-namespaces --listen=:9878": "", "-A --listen :9878": "", "-n shop": "shop", "--namespace=shop": "shop", "": "own",
		"-A --dry-run": "none", "-A -l app=cart": "none", "cart -n shop": "none", "-n": "none",
	} {
		got, whole := watchedBy(strings.Fields(args), "own")
		if !whole {
			got = "none"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", args, got, want)
		}
	}
}

// A poll comes one to 2.2 periods after the last. The first that follows the last renewal starts the wait.
func TestTheEstimateIsNearForAlmostAnyPolls(t *testing.T) {
	t.Parallel()
	const trials = 10_000
	random, far := rand.New(rand.NewPCG(1, 2)), 0
	partOf := func(d time.Duration) time.Duration { return time.Duration(random.Int64N(int64(d))) }
	for range trials {
		m := model{lease: time.Duration(8+random.IntN(130)) * time.Second, standbys: &Standbys{1, OtherNode}}
		m.period = m.lease * 2 / 15
		pause := func() time.Duration { return m.period + partOf(m.period*6/5) }
		seen := partOf(pause())
		taken := seen
		for taken <= seen+m.lease {
			taken += pause()
		}
		if gap := taken - partOf(m.period); (m.drain().Time - gap).Abs() > max(gap/4, 3*time.Second) {
			far++
		}
	}
	if far > trials/100 {
		t.Errorf("%d of %d estimates are off by more than a quarter, and 3 s", far, trials)
	}
}

func TestAProductsOwnRetryPeriod(t *testing.T) {
	t.Parallel()
	for container, want := range map[string]time.Duration{"cert-manager-controller": 15 * time.Second, "csi-attacher": 5 * time.Second, "manager": 8 * time.Second} {
		if got := usualPeriod(time.Minute, product.Product{}, snapshot.Container{Name: container}); got != want {
			t.Errorf("%s: got %s, want %s", container, got, want)
		}
	}
}
