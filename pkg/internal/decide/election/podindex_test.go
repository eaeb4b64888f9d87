package election_test

import (
	"fmt"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// BenchmarkAsk shows what a cache in the PodIndex is worth. It asks what doctor does of
// 2,000 elections among 30,000 pods.
func BenchmarkAsk(b *testing.B) {
	snap, at := snapshot.New(), time.Now()
	for i := range 10_000 {
		namespace, name, hash := fmt.Sprint("team-", i%500), fmt.Sprint("app", i), "6c9d7f8b54"
		for _, suffix := range []string{"x2k7q", "m9q4z", "b5n8p"} {
			snap.Add(&corev1.Pod{
				ObjectMeta: metav1.ObjectMeta{
					Namespace: namespace, Name: name + "-" + hash + "-" + suffix, Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash},
					OwnerReferences: []metav1.OwnerReference{{Kind: snapshot.KindReplicaSet, Name: name + "-" + hash}},
				},
				Spec:   corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: name}}},
				Status: corev1.PodStatus{Phase: corev1.PodRunning},
			}, snapshot.Origin{})
		}
		if i%5 == 0 {
			snap.Add(&coordinationv1.Lease{
				ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name},
				Spec: coordinationv1.LeaseSpec{
					HolderIdentity: ptr.To(name + "-" + hash + "-x2k7q_a"), LeaseDurationSeconds: ptr.To[int32](15), RenewTime: ptr.To(metav1.NewMicroTime(at)),
				},
			}, snapshot.Origin{At: at})
		}
	}
	for b.Loop() {
		answer := election.Ask(snap, election.Question{})
		for _, e := range answer.Elections {
			if standbys, _ := answer.PodIndex.Standbys(e, e.Primary()); len(standbys) != 2 {
				b.Fatalf("%s has %d standbys", e.Key, len(standbys))
			}
		}
		answer.Vacancies()
	}
}
