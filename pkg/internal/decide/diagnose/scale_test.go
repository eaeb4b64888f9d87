package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// BenchmarkRun should take the same time for each lock, however many there are.
func BenchmarkRun(b *testing.B) {
	for _, s := range []shape{
		{name: "held", age: time.Second, perNamespace: 4},
		{name: "expired", age: time.Hour, perNamespace: 4},
		{name: "expired-in-one-namespace", age: time.Hour, perNamespace: 1 << 30},
		{name: "abandoned-in-one-namespace", age: time.Hour, perNamespace: 1 << 30, abandoned: true},
	} {
		for _, elections := range []int{600, 6000} {
			b.Run(fmt.Sprint(s.name, "/", elections), func(b *testing.B) {
				snap := largeCluster(elections, s)
				for b.Loop() {
					run(snap, election.Question{})
				}
				b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*elections), "µs/lock")
			})
		}
	}
}

type shape struct {
	name         string
	age          time.Duration
	perNamespace int
	// abandoned locks have nothing to do with the pods beside them.
	abandoned bool
}

// largeCluster has 3 pods and a RoleBinding for each election.
func largeCluster(elections int, s shape) *snapshot.Snapshot {
	snap := snapshot.New()
	snap.Now, snap.Clock, snap.Live = time.Now(), snapshot.ServerClock, true
	for _, r := range snapshot.Resources() {
		snap.Cover(r, "")
	}
	for i := range elections {
		namespace, name := fmt.Sprint("team-", i/s.perNamespace), fmt.Sprint("app", i)
		for replica := range 3 {
			snap.Add(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: namespace, Name: fmt.Sprint(name, "-", replica),
					OwnerReferences: []metav1.OwnerReference{{Kind: snapshot.KindStatefulSet, Name: name}},
				},
				Spec: corev1.PodSpec{
					ServiceAccountName: name,
					NodeName:           fmt.Sprint("node-", (3*i+replica)%(2*elections)),
					Containers:         []corev1.Container{{Name: "main", Image: name, Args: []string{"--leader-elect", "--leader-election-id=" + name}}},
				},
				Status: corev1.PodStatus{Phase: corev1.PodRunning},
			}, snapshot.Origin{})
		}
		snap.Add(&rbacv1.RoleBinding{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			RoleRef:    rbacv1.RoleRef{Kind: "Role", Name: name}, Subjects: []rbacv1.Subject{{Kind: rbacv1.ServiceAccountKind, Name: name}},
		}, snapshot.Origin{})
		if s.abandoned {
			name = "old-" + name
		}
		snap.Add(&coordinationv1.Lease{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
			Spec: coordinationv1.LeaseSpec{
				HolderIdentity: ptr.To(name + "-0"), LeaseDurationSeconds: ptr.To(int32(15)), LeaseTransitions: ptr.To(int32(1)),
				RenewTime: ptr.To(metav1.NewMicroTime(snap.Now.Add(-s.age))),
			},
		}, snapshot.Origin{At: snap.Now})
	}
	return snap
}
