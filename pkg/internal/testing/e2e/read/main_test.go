package read_test

import (
	"context"
	"os"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

type elections = report.List[report.Election]

const annotation = "control-plane.alpha.kubernetes.io/leader"

func setUp(t *testing.T) (*labtest.Env, clitest.Plugin) {
	t.Parallel()
	env := suite.Env(t)
	return env, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// putLease creates a Lease that is never renewed, and lasts for an hour.
func putLease(t *testing.T, env *labtest.Env, name, holder string, edits ...func(*coordinationv1.Lease)) {
	t.Helper()
	now := metav1.NewMicroTime(time.Now())
	lease := &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(3600)), AcquireTime: &now, RenewTime: &now, LeaseTransitions: ptr.To(int32(0)),
		},
	}
	for _, edit := range edits {
		edit(lease)
	}
	must(env.Client.CoordinationV1().Leases(lease.Namespace).Create(t.Context(), lease, metav1.CreateOptions{}))
}

func putConfigMap(t *testing.T, env *labtest.Env, cm corev1.ConfigMap) {
	t.Helper()
	must(env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &cm, metav1.CreateOptions{}))
}

// putPod creates a running pod in which nothing runs.
func putPod(t *testing.T, env *labtest.Env, name string, edits ...func(*corev1.Pod)) *corev1.Pod {
	t.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: env.Namespace, Name: name},
		Spec:       corev1.PodSpec{NodeName: "node-1", Containers: []corev1.Container{{Name: "main", Image: "main"}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
	for _, edit := range edits {
		edit(pod)
	}
	pods := env.Client.CoreV1().Pods(pod.Namespace)
	created := must(pods.Create(t.Context(), pod, metav1.CreateOptions{}))
	created.Status.Phase, created.Status.Reason, created.Status.PodIP = pod.Status.Phase, pod.Status.Reason, pod.Status.PodIP
	return must(pods.UpdateStatus(t.Context(), created, metav1.UpdateOptions{}))
}

func mayRead(group string, resources ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: resources, Verbs: []string{"get", "list", "watch"}}
}

// eventually runs a command until its output matches.
func eventually(t *testing.T, plugin clitest.Plugin, args []string, patterns ...string) (last *clitest.Command) {
	t.Helper()
	labtest.Eventually(t, func(context.Context) error {
		last = plugin.Run(args...)
		return last.Match(patterns...)
	})
	return last
}
