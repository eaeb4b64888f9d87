//go:build nodes

package nodes

import (
	"errors"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// In the scenes, "not known" always passes. These tests say what must be known.

func TestDeadHolderDoesNotLead(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		end       func(s *stage, pod string) error
		condition string
	}{
		"killed":  {func(s *stage, _ string) error { s.do(truth.Sigkill, 0); return nil }, "exited|restarted"},
		"evicted": {func(s *stage, pod string) error { return s.order(truth.FillDisk, pod) }, "evicted|finished"}, // The kubelet does not always give the reason.
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The lock outlasts the test.
			s := newStage(t, workload{library: "controller-runtime", flags: []string{"--lease-duration=5m"}})
			pod, began := s.leader(), time.Now()
			check(t, test.end(s, pod))
			s.awaitEnd(pod, began)

			slowly(t, func() error { return matches(s.ask("ls", "-o", "json"), 0, `"condition": "(`+test.condition+`)"`) })
			s.expect(s.ask("who", cart), 1, pod+".*("+test.condition+")")
			s.expect(s.ask("wait", cart, "--for=leader", "--timeout=3s"), 1)
			s.expect(s.ask("wait", cart, "--for=leader", "--timeout=0"), 1)
			s.expect(s.ask("doctor", "-o", "json"), 0, "obody leads")
			s.judge()
		})
	}
}

func TestProbeKill(t *testing.T) {
	t.Parallel()
	for name, w := range map[string]workload{
		"container":              {library: "controller-runtime"},
		"native-sidecar":         {library: "controller-runtime", sidecar: true},
		"status-2-after-sigterm": {library: "client-go", flags: []string{"--sigterm-status=2"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newStage(t, w)
			s.awaitCause(s.do(truth.FailedProbe, 0), "probe-failed")
			s.judge()
		})
	}
}

// A kubelet that removes a dead container forgets its exit and its log. Events are all that is left.
func TestProbeKillWhoseExitIsLost(t *testing.T) {
	s := newStage(t, workload{library: "controller-runtime"})
	pod := s.do(truth.FailedProbe, 0)
	s.awaitCalm(2) // The standby may take the lock, or the container's next run.
	s.loseExit(pod)

	s.awaitCause(pod, "probe-failed")
	s.expect(s.logs(cart, "--previous"), 1, pod+".*the kubelet no longer has that log")
	s.judge()
}

// A Go program that is the first process of its container, and does not handle SIGTERM,
// exits with the status of a panic. The judge would find "crash" false.
func TestStatus2AfterDeletionIsNoCrash(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "controller-runtime", flags: []string{"--sigterm-status=2"}})
	pod, began := s.leader(), time.Now()
	s.keepPod(pod)
	check(t, s.cluster.Client.CoreV1().Pods(s.namespace).Delete(t.Context(), pod, metav1.DeleteOptions{}))
	s.awaitEnd(pod, began)
	s.awaitSuccessor(pod)

	s.expect(s.ask("doctor", "-o", "json", "--fail-on=warning"), 0)
	s.expect(s.ask("describe", cart), 0, "^Last Leaders: +"+pod)
	s.ask("timeline", "-o", "json")
	s.judge()
}

func TestCrashLoopWithStatus1(t *testing.T) {
	t.Parallel()
	// With its pod's name as its identity, each run leads at once.
	s := newStage(t, workload{library: "client-go", flags: []string{"--plain-identity", "--lease-duration=5m"}})
	pod := s.leader()
	s.inflict(truth.CrashLoop, pod, func() error {
		return s.whileOrdered(truth.Fail, pod, func() {
			s.await("its third term has begun", func(scene *truth.Scene) bool { return len(scene.Terms()) >= 3 })
			s.awaitEnd(pod, time.Now())
			s.awaitCause(pod, "crash")
		})
	})
	s.judge()
}

func TestCrashSoonAfterAYield(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "controller-runtime"})
	first := s.do(truth.Yield, 0)
	s.awaitSuccessor(first)
	s.awaitCause(s.crash(truth.Panic), "crash")
	s.expect(s.ask("describe", cart), 0, first+".*stepped down")
	s.judge()
}

func TestStoppedEtcdSoonAfterAYield(t *testing.T) {
	s := newStage(t, workload{library: "controller-runtime"})
	s.awaitSuccessor(s.do(truth.Yield, 0))
	began := time.Now()
	second := s.do(truth.StopEtcd, leaseDuration)
	s.awaitEnd(second, began)
	s.awaitCause(second, "(timeout|etcd)")
	s.judge()
}

func TestDeletedLease(t *testing.T) {
	t.Parallel()
	for _, library := range libraries() {
		t.Run(library, func(t *testing.T) {
			t.Parallel()
			// The pause lets the standby make the Lease again. With client-go, that is too short to end the term.
			s := newStage(t, workload{library: library, flags: []string{"--lease-duration=30s", "--renew-deadline=15s"}})
			pod := s.whilePaused(func() { s.do(truth.DeleteLease, 0) })
			s.awaitCalm(2)
			if library == "elect" { // Its standby waits until the term has run out, so the pause is the cause.
				s.awaitCause(pod, "paused")
				s.expect(s.ask("doctor", "-o", "json", "--fail-on=never"), 0, "deleted and made anew")
			} else {
				s.awaitCause(pod, "lock-deleted")
			}
			s.judge()
		})
	}
}

// Nothing has restarted, and the holder is the same as before. Only its own log has the cause.
func TestLeaderThatLostItsLockAndTookItAgain(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "elect"})
	check(t, s.patchDeployment(`{"spec": {"replicas": 1}}`))
	s.awaitCalm(1)
	pod := s.do(truth.DeleteLease, 0)
	s.awaitCalm(1)
	s.awaitCause(pod, "lock-deleted")
	s.judge()
}

// The kubelet serves the log of the new run, while the API still shows the old one as running.
func TestRestartThatIsNotReportedYet(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "controller-runtime", flags: []string{"--lease-duration=30s", "--renew-deadline=15s"}})
	s.freezeStatuses()
	pod := s.whilePaused(func() { s.do(truth.DeleteLease, 0) })
	s.await("it has restarted", func(scene *truth.Scene) bool { return len(scene.Runs) > 2 })
	slowly(t, func() error {
		return matches(runProgram(t.Context(), "kubectl", "logs", pod, "--previous", "-n", s.namespace), 0)
	})
	if s.checkEnded(pod, s.truth().Terms()[0].From) == nil {
		t.Fatal("the API shows the restart")
	}
	s.awaitCause(pod, "lock-deleted")
	s.expect(s.ask("timeline", "-o", "json"), 0, `"leaders":"two"`)
}

func TestFormerLeaderThatStays(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "client-go", flags: []string{"--stay"}})
	pod := s.whilePaused(func() {})
	s.await("it has noticed its loss", func(scene *truth.Scene) bool { return scene.Terms()[0].Stopped })
	time.Sleep(20 * time.Second) // A program has 35 s to exit after a loss.
	slowly(t, func() error {
		return matches(s.ask("doctor", "-o", "json", "--fail-on=warning"), 2, `"message": ".*`+pod+`.*neither exited`)
	})
	s.judge()
}

func TestLeaderBehindAStoppedKubelet(t *testing.T) {
	s := newStage(t, workload{library: "controller-runtime"})
	node, pod := s.cluster.Nodes[0], s.leader()
	s.inflict(truth.StopKubelet, "", func() error {
		node.StopKubelet()
		defer func() { check(t, node.StartKubelet(t.Context())) }()
		s.await("the node is not ready", func(scene *truth.Scene) bool { return scene.NotReady(node.Name, truth.At(time.Now())) })
		slowly(t, func() error {
			return matches(s.ask("doctor", "-o", "json"), 0, `"code": "zombie-leader"`, "kubectl leader yield cart")
		})
		s.expect(s.ask("who", cart), 0, "^pod/"+pod+"$")
		s.expect(s.ask("yield", cart, "--dry-run=server"), 0)
		return nil
	})
	s.judge()
}

func TestProbeKillOfAStaticPod(t *testing.T) {
	const name = "kube-scheduler"
	cluster := sharedCluster(t)
	undo, err := cluster.UseStaticPods(t.Context(), cluster.Nodes[:2]...)
	check(t, err)
	t.Cleanup(func() { check(t, undo()) })
	ask := func(args ...string) judge.Answer {
		return runProgram(t.Context(), plugin, append(args, "-n", metav1.NamespaceSystem)...)
	}
	check(t, matches(ask("wait", name, "kube-controller-manager", "--timeout=3m"), 0))

	// The Lease names the node, whose kubelet knows the pod under another UID than the API does.
	lease, err := cluster.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Get(t.Context(), name, metav1.GetOptions{})
	check(t, err)
	node := cluster.Nodes[slices.IndexFunc(cluster.Nodes, func(n *nodelab.Node) bool { return strings.HasPrefix(*lease.Spec.HolderIdentity, n.Name+"_") })]
	pod := name + "-" + node.Name
	slowly(t, func() error { return matches(ask("who", name), 0, "^pod/"+pod+"$") })
	check(t, matches(runProgram(t.Context(), "kubectl", "wait", "pod/"+pod, "-n", metav1.NamespaceSystem, "--for=condition=Ready", "--timeout=3m"), 0))

	check(t, nodelab.Signal(syscall.SIGSTOP, name, "--bind-address="+node.IP))
	check(t, matches(runProgram(t.Context(), "kubectl", "wait", "pod/"+pod, "-n", metav1.NamespaceSystem,
		"--for=jsonpath={.status.containerStatuses[0].restartCount}=1", "--timeout=3m"), 0))
	slowly(t, func() error {
		return errors.Join(
			matches(ask("doctor", name, "-o", "json", "--fail-on=never"), 0, `"cause": "probe-failed"`),
			matches(ask("describe", name), 0, pod+`.*\(cause: probe-failed\)`),
		)
	})
}
