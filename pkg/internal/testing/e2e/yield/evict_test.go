package yield_test

import (
	"context"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// slow timings make a handover by expiry outlast the wait for a successor.
func slow() lab.Timings {
	return lab.Timings{LeaseDuration: 10 * time.Minute, RenewDeadline: 20 * time.Second, RetryPeriod: 500 * time.Millisecond}
}

func TestEvictReleasesTheLock(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow()})
	s.Run("yield", "cart", "--dry-run").Exits(0).Says("^Faster: +--evict")
	s.Run("yield", "cart", "--evict", "--dry-run=server").Exits(0).Says("^Method: +evict pod " + s.leader.Name + "; release lease/cart")
	s.yield("--evict", "--fast").Exits(1).Says("--evict cannot go with")
	s.untouched()

	// The lab's kubelet may remove a pod before it has reported the exit.
	hold := []byte(`{"metadata":{"finalizers":["example.com/hold"]}}`)
	must(s.Client.CoreV1().Pods(s.Namespace).Patch(t.Context(), s.leader.Name, types.MergePatchType, hold, metav1.PatchOptions{}))
	before := must(s.Client.CoreV1().Pods(s.Namespace).Get(t.Context(), s.leader.Name, metav1.GetOptions{}))
	c := s.yield("--evict", "-o", "json").Await("^Evicted")
	<-s.leader.Done()
	before.ResourceVersion, before.Status.Phase = "", corev1.PodSucceeded
	status := &before.Status.ContainerStatuses[0]
	status.State = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Completed", StartedAt: status.State.Running.StartedAt, FinishedAt: metav1.Now()}}
	must(s.Client.CoreV1().Pods(s.Namespace).UpdateStatus(t.Context(), before, metav1.UpdateOptions{}))
	// As on a real node, the pod is removed right after that report. Only a watch is sure to see it.
	must(s.Client.CoreV1().Pods(s.Namespace).Patch(t.Context(), s.leader.Name, types.MergePatchType, []byte(`{"metadata":{"finalizers":null}}`), metav1.PatchOptions{}))

	result := clitest.JSON[report.YieldList](c.Exits(0).Says("^No leader for at most .*from the eviction")).Items[0]
	if gap := s.fleet.Terms.Gaps()[0].Duration; !result.Released || result.To.Pod != s.moved().Name || result.NoLeader.AtMostSeconds < gap.Seconds()-1 {
		t.Errorf("nobody led for %s, and the result is %+v", gap, result)
	}
}

func TestEvictWithoutProofLeavesTheLockToExpire(t *testing.T) {
	s := setUp(t, lab.FleetOptions{})
	s.leader.Stop() // Its kubelet reports nothing more.
	c := s.yield("--evict").Await("^Evicted")
	s.deletePod(s.leader.Pod)
	c.Exits(0).NeverSays("^Released")
	s.moved()
}

func TestADeadHolderIsReleasedAtOnce(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow(), RestartDelay: time.Hour})
	crash(s.leader)
	labtest.Eventually(t, func(context.Context) error {
		return s.Run("yield", "cart", "--dry-run=server").Match("^Method: +release")
	})
	s.yield().Exits(0).Says("^Released lease/cart: container manager .* status 137", "^No leader for at most .*from the exit").NeverSays("^Blocked")
	s.moved()
}
