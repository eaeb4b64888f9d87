//go:build nodes

package nodes

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"syscall"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/judge"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
)

// matches fails unless the answer has the exit status, and all the patterns.
func matches(answer judge.Answer, status int, patterns ...string) error {
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(answer.Stdout + answer.Stderr) {
			return fmt.Errorf("no %q in:\n%s", pattern, answer)
		}
	}
	if answer.Status != status {
		return fmt.Errorf("want the status %d:\n%s", status, answer)
	}
	return nil
}

func (s *stage) expect(answer judge.Answer, status int, patterns ...string) {
	s.t.Helper()
	if err := matches(answer, status, patterns...); err != nil {
		s.t.Error(err)
	}
}

// awaitCause waits until doctor and timeline both give the cause for the pod's term.
func (s *stage) awaitCause(pod, cause string) {
	s.t.Helper()
	slowly(s.t, func() error {
		return errors.Join(
			matches(s.ask("doctor", "-o", "json", "--fail-on=never"), 0, `"cause": "`+cause+`"`),
			matches(s.ask("timeline", "-o", "json"), 0, `"type":"Ended".*`+pod+`.*"cause":"`+cause+`"`),
		)
	})
	s.expect(s.ask("describe", cart), 0, pod+`.*\(cause: `+cause+`\)`)
}

// slowly is eventually for questions to the plugin, which are not cheap. What it
// waits for has happened, so only an Event or a status can be late.
func slowly(t *testing.T, try func() error) {
	t.Helper()
	err := try()
	for tries := 0; err != nil && tries < 15; tries++ {
		time.Sleep(2 * time.Second)
		err = try()
	}
	check(t, err)
}

// await waits until something is true of the scene.
func (s *stage) await(what string, isTrue func(*truth.Scene) bool) {
	s.t.Helper()
	eventually(s.t, func() error {
		if !isTrue(s.truth()) {
			return errors.New("waiting until " + what)
		}
		return nil
	})
}

func (s *stage) awaitEnd(pod string, at time.Time) {
	s.t.Helper()
	eventually(s.t, func() error { return s.checkEnded(pod, at) })
}

// do makes one of the faults to the leader, and returns that pod.
func (s *stage) do(name truth.FaultName, lasts time.Duration) string {
	f, _ := faultNamed(name)
	pod := s.leader()
	s.inflict(name, pod, func() error {
		if f.onCluster != nil {
			return f.onCluster(s.t.Context(), s.cluster, lasts)
		}
		return f.onPod(s, pod, lasts)
	})
	return pod
}

// crash makes the leader's process end, and returns its pod.
func (s *stage) crash(how truth.Order) string {
	s.t.Helper()
	pod, began := s.leader(), time.Now()
	s.inflict(truth.CrashLoop, pod, func() error {
		return s.whileOrdered(how, pod, func() { s.awaitEnd(pod, began) })
	})
	return pod
}

func (s *stage) awaitSuccessor(pod string) {
	s.t.Helper()
	s.await("another pod than "+pod+" leads", func(*truth.Scene) bool { return s.leader() != pod })
}

// whilePaused stops the leader's process until another pod leads, and returns its pod.
func (s *stage) whilePaused(meanwhile func()) string {
	s.t.Helper()
	pod := s.leader()
	s.inflict(truth.Pause, pod, func() error {
		if err := signal(pod, syscall.SIGSTOP); err != nil {
			return err
		}
		meanwhile()
		s.awaitSuccessor(pod)
		return signal(pod, syscall.SIGCONT)
	})
	return pod
}

// keepPod keeps the pod's object, and so its last status, after a deletion.
func (s *stage) keepPod(pod string) {
	s.t.Helper()
	_, err := s.cluster.Client.CoreV1().Pods(s.namespace).Patch(s.t.Context(), pod, types.MergePatchType,
		[]byte(`{"metadata": {"finalizers": ["lab.test/keep"]}}`), metav1.PatchOptions{})
	check(s.t, err)
}

// loseExit has the first node's kubelet remove its dead containers, and waits until the pod's status
// shows a restart without an exit. The test must not be parallel.
func (s *stage) loseExit(pod string) {
	s.t.Helper()
	ctx, node := s.t.Context(), s.cluster.Nodes[0]
	restartKubelet := func(flags ...string) {
		node.StopKubelet()
		check(s.t, node.StartKubelet(ctx, flags...))
	}
	defer restartKubelet()
	restartKubelet("--maximum-dead-containers-per-container=0", "--minimum-container-ttl-duration=0")
	eventually(s.t, func() error {
		// A change to the pod makes the kubelet report on it again.
		touch := fmt.Appendf(nil, `{"metadata": {"annotations": {"lab.test/touched": %q}}}`, time.Now())
		now, err := s.cluster.Client.CoreV1().Pods(s.namespace).Patch(ctx, pod, types.MergePatchType, touch, metav1.PatchOptions{})
		if err != nil {
			return err
		}
		if status := now.Status.ContainerStatuses[0]; status.RestartCount != 1 || status.LastTerminationState.Terminated != nil {
			return fmt.Errorf("the status is %s", &status)
		}
		return nil
	})
}

// freezeStatuses makes the API server refuse what the kubelets report of the pods, until the test ends.
func (s *stage) freezeStatuses() {
	s.t.Helper()
	ctx, client, meta := s.t.Context(), s.cluster.Client, metav1.ObjectMeta{Name: s.namespace}
	policies := client.AdmissionregistrationV1().ValidatingAdmissionPolicies()
	_, err := policies.Create(ctx, &admissionv1.ValidatingAdmissionPolicy{ObjectMeta: meta, Spec: admissionv1.ValidatingAdmissionPolicySpec{
		MatchConstraints: &admissionv1.MatchResources{ResourceRules: []admissionv1.NamedRuleWithOperations{{RuleWithOperations: admissionv1.RuleWithOperations{
			Operations: []admissionv1.OperationType{admissionv1.Update},
			Rule:       admissionv1.Rule{APIGroups: []string{""}, APIVersions: []string{"v1"}, Resources: []string{"pods/status"}},
		}}}},
		Validations: []admissionv1.Validation{{Expression: fmt.Sprintf("request.namespace != %q", s.namespace)}},
	}}, metav1.CreateOptions{})
	check(s.t, err)
	s.t.Cleanup(func() { check(s.t, policies.Delete(context.Background(), meta.Name, metav1.DeleteOptions{})) })
	_, err = client.AdmissionregistrationV1().ValidatingAdmissionPolicyBindings().Create(ctx, &admissionv1.ValidatingAdmissionPolicyBinding{
		ObjectMeta: meta,
		Spec:       admissionv1.ValidatingAdmissionPolicyBindingSpec{PolicyName: meta.Name, ValidationActions: []admissionv1.ValidationAction{admissionv1.Deny}},
	}, metav1.CreateOptions{})
	check(s.t, err)
	eventually(s.t, func() error {
		dryRun := metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}}
		_, err := client.CoreV1().Pods(s.namespace).Patch(ctx, s.leader(), types.MergePatchType, []byte("{}"), dryRun, "status")
		if !apierrors.IsInvalid(err) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	})
}
