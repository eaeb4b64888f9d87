package steer_test

import (
	"fmt"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// roomy timings leave the fence in place for long after the leader has exited.
func roomy() lab.Timings {
	return lab.Timings{LeaseDuration: 10 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: 500 * time.Millisecond}
}

func TestFastEndsTheFenceAfterTheExit(t *testing.T) {
	t.Parallel()
	for name, options := range map[string]lab.FleetOptions{
		"stock":                 {},
		"a stable identity":     {Identity: lab.PodName},
		"ReleaseOnCancel":       {ReleaseOnCancel: true},
		"ignoring the duration": {IgnoreRecordDuration: true},
		"a well-known sidecar":  {EditTemplate: withContainer("kube-rbac-proxy")},
	} {
		t.Run(name, func(t *testing.T) {
			options.Timings = roomy()
			s := setUp(t, withPolicy(t), options)
			target := s.fleet.Standbys()[0]
			c := s.yield("--to", target.Name, "--fast", "-o", "json").Exits(0).NeverSays("Warning")
			if !result(c).EndedEarly {
				t.Errorf("the fence ran its course: %s", c)
			}
			s.movedTo(target)
			s.clean()
		})
	}
}

func withContainer(name string) func(*corev1.PodTemplateSpec) {
	return func(template *corev1.PodTemplateSpec) {
		template.Spec.Containers = append(template.Spec.Containers, corev1.Container{Name: name, Image: name})
	}
}

// reportExit writes the status of the leader's pod: a run that has ended, and none running.
func (s *stage) reportExit(reason string, started, finished time.Time) {
	const status = `{"status":{"containerStatuses":[{"name":"manager","image":"cart","ready":false,"state":{"terminated":{"reason":%q,"exitCode":1,"startedAt":%q,"finishedAt":%q}}}]}}`
	patch := fmt.Appendf(nil, status, reason, started.Format(time.RFC3339), finished.Format(time.RFC3339))
	must(s.Client.CoreV1().Pods(s.Namespace).Patch(s.t.Context(), s.leader.Name, types.MergePatchType, patch, metav1.PatchOptions{}, "status"))
}

func (s *stage) leaderPod() *corev1.Pod {
	return must(s.Client.CoreV1().Pods(s.Namespace).Get(s.t.Context(), s.leader.Name, metav1.GetOptions{}))
}

// In each case the leader works on until its deadline and never exits, so to end the
// fence would give two leaders.
func TestWithoutProofTheFenceRunsItsCourse(t *testing.T) {
	t.Parallel()
	soon := func() time.Time { return time.Now().Add(time.Second) }
	for name, mislead := range map[string]func(s *stage, started time.Time){
		"it does not exit":           func(*stage, time.Time) {},
		"an earlier run has ended":   func(s *stage, started time.Time) { s.reportExit("Error", started.Add(-time.Minute), soon()) },
		"it ended before a renewal":  func(s *stage, started time.Time) { s.reportExit("Error", started, s.leader.Term.Start) },
		"the kubelet has lost track": func(s *stage, started time.Time) { s.reportExit("ContainerStatusUnknown", started, soon()) },
		"its node is not ready": func(s *stage, started time.Time) {
			patch := []byte(`{"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}}`)
			must(s.Client.CoreV1().Nodes().PatchStatus(s.t.Context(), s.leader.Node, patch))
			s.reportExit("Error", started, soon())
		},
		"a debug container was added": func(s *stage, started time.Time) {
			patch := []byte(`{"spec":{"ephemeralContainers":[{"name":"debug","image":"cart"}]}}`)
			must(s.Client.CoreV1().Pods(s.Namespace).Patch(s.t.Context(), s.leader.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}, "ephemeralcontainers"))
			s.reportExit("Error", started, soon())
		},
		"its pod is gone": func(s *stage, _ time.Time) {
			check(s.Client.CoreV1().Pods(s.Namespace).Delete(s.t.Context(), s.leader.Name, metav1.DeleteOptions{GracePeriodSeconds: ptr.To[int64](0)}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			env := withPolicy(t)
			s := setUp(t, env, lab.FleetOptions{
				Rejoin: true, Nodes: []lab.Node{{Name: env.Namespace}},
				Timings: lab.Timings{LeaseDuration: 7 * time.Second, RenewDeadline: 6 * time.Second, RetryPeriod: 500 * time.Millisecond},
			})
			started := s.leaderPod().Status.ContainerStatuses[0].State.Running.StartedAt.Time
			c := s.yield("--fast", "-o", "json")
			s.awaitSteer()
			mislead(s, started)
			if c.Exits(0).Says("until the leader's container has exited", "--fast had no effect"); result(c).EndedEarly {
				t.Errorf("the fence ended early: %s", c)
			}
			s.clean()
		})
	}
}

func TestThePlanSaysWhenThereCanBeNoProof(t *testing.T) {
	t.Parallel()
	for want, options := range map[string]lab.FleetOptions{
		"not certain which container":        {EditTemplate: withContainer("worker")},
		"clock is behind the API server's":   {ClockOffset: -time.Hour},
		"does not show for certain that it ": {EditTemplate: func(template *corev1.PodTemplateSpec) { template.Spec.HostNetwork = true }},
	} {
		t.Run(want, func(t *testing.T) {
			s := setUp(t, withPolicy(t), options)
			s.yield("--fast", "--dry-run").Exits(0).Says("--fast has no effect.*" + want).NeverSays("until the leader's container")
			s.yield("--fast", "--cautious").Exits(1).Says("--fast cannot go with")
			s.untouched()
		})
	}
}
