package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// BenchmarkRun should take ten times as long for ten times the cluster.
func BenchmarkRun(b *testing.B) {
	for _, elections := range []int{220, 2200} {
		for state, age := range map[string]time.Duration{"held": time.Second, "expired": time.Hour} {
			b.Run(fmt.Sprint(elections, "-", state), func(b *testing.B) {
				snap := largeCluster(elections, age)
				for b.Loop() {
					run(snap, election.Question{})
				}
			})
		}
	}
}

// largeCluster has 14 pods for each election, whose lock was renewed age ago.
func largeCluster(elections int, age time.Duration) *snapshot.Snapshot {
	snap := snapshot.New()
	snap.Now, snap.Clock, snap.Live = time.Now(), snapshot.ServerClock, true
	for _, r := range snapshot.Resources() {
		snap.Cover(r, "")
	}
	for i := range elections {
		namespace, name := fmt.Sprint("team-", i/4), fmt.Sprint("app", i)
		for replica := range 14 {
			snap.Add(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: namespace, Name: fmt.Sprint(name, "-", replica),
					OwnerReferences: []metav1.OwnerReference{{Kind: snapshot.KindStatefulSet, Name: name}},
				},
				Spec: corev1.PodSpec{
					NodeName:   fmt.Sprint("node-", (14*i+replica)%(2*elections)),
					Containers: []corev1.Container{{Name: "main", Image: name, Args: []string{"--leader-elect", "--leader-election-id=" + name}}},
				},
				Status: corev1.PodStatus{Phase: corev1.PodRunning},
			}, snapshot.Origin{})
		}
		snap.Add(&coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: ptr.To(name + "-0"), LeaseDurationSeconds: ptr.To(int32(15)), LeaseTransitions: ptr.To(int32(1)),
				RenewTime: ptr.To(metav1.NewMicroTime(snap.Now.Add(-age))),
			},
		}, snapshot.Origin{At: snap.Now})
	}
	return snap
}
