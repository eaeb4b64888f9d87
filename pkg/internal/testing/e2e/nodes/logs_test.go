//go:build nodes

package nodes

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

const acquired = "Successfully acquired lease"

func (s *stage) logs(args ...string) judge.Answer {
	return runProgram(s.t.Context(), plugin, append([]string{"logs", "-n", s.namespace}, args...)...)
}

func TestLogsFollowTheLeader(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "controller-runtime"})
	first := s.leader()

	s.expect(s.logs("deploy/cart"), 0, "Log of the leader: pod .*/"+first+", container manager", `^I\d{4} .*Attempting`, acquired)
	tail := s.logs(cart, "--tail=1", "--timestamps")
	s.expect(tail, 0, `\A\d{4}-\S+ I\d{4} .*`+acquired)
	s.expect(s.logs(cart, "-c", "other"), 1, "container other is not valid")
	s.expect(s.logs(cart, "--previous"), 1, "no earlier leader is known")
	s.expect(s.logs(cart, "-f", "--previous"), 1, "either --follow or --previous")

	follower := s.follow("logs", cart, "-f")
	follower.await(regexp.MustCompile(acquired))
	s.whilePaused(func() {})
	follower.await(regexp.MustCompile("(?s)" + acquired + ".*Log of the new leader: pod \\S*/" + s.leader() + ".*" + acquired))
	if output := follower.stop(); strings.Count(output, acquired) != 2 {
		t.Errorf("want each of two elections once:\n%s", output)
	}

	s.awaitCalm(2)
	slowly(t, func() error { // The kubelet reports the restart a moment late.
		return matches(s.logs(cart, "--previous"), 0, "last leader: pod .*/"+first, acquired)
	})
	check(t, s.cluster.Client.CoreV1().Pods(s.namespace).Delete(t.Context(), first, metav1.DeleteOptions{}))
	s.await("the pod is gone", func(scene *truth.Scene) bool {
		return scene.PodWas(first, truth.Forever(), func(v truth.PodVersion) bool { return v.Deleted })
	})
	s.expect(s.logs(cart, "--previous"), 1, "pod "+first+", is gone, and its log with it")
}

// The kubelet sends its complaint as if it were the log, with the status 200.
func TestLogThatTheKubeletHasLost(t *testing.T) {
	t.Parallel()
	s := newStage(t, workload{library: "controller-runtime"})
	files := fmt.Sprintf("/var/log/pods/%s_%s_*/manager/*.log", s.namespace, s.leader())
	// Without the file, the kubelet would have containerd make a new one.
	check(t, s.cluster.Nodes[0].Command("busybox", "sh", "-ec", `for f in `+files+`; do rm "$f"; ln -s "$f" "$f"; done`).Run())

	answer := s.logs(cart)
	s.expect(answer, 1, "the kubelet says: ")
	if answer.Stdout != "" {
		t.Errorf("the complaint is printed as a line of the log:\n%s", answer)
	}
}
