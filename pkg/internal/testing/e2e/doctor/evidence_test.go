package doctor_test

import (
	"context"
	"fmt"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func putLease(t *testing.T, env *labtest.Env, namespace, name, holder string, age time.Duration) {
	t.Helper()
	renewed := ptr.To(metav1.NewMicroTime(time.Now().Add(-age)))
	if _, err := env.Client.CoordinationV1().Leases(namespace).Create(t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       coordinationv1.LeaseSpec{HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(500)), AcquireTime: renewed, RenewTime: renewed},
	}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
}

func putPod(t *testing.T, env *labtest.Env, name string, spec corev1.PodSpec, status corev1.PodStatus) *corev1.Pod {
	t.Helper()
	pods := env.Client.CoreV1().Pods(env.Namespace)
	pod, err := pods.Create(t.Context(), &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: spec}, metav1.CreateOptions{})
	if err == nil {
		pod.Status.Phase, pod.Status.Reason = status.Phase, status.Reason
		pod, err = pods.UpdateStatus(t.Context(), pod, metav1.UpdateOptions{})
	}
	if err != nil {
		t.Fatal(err)
	}
	return pod
}

func TestNamespaceThatDoesNotExist(t *testing.T) {
	t.Parallel()
	plugin := admin(t, suite.Env(t))
	plugin.Run("doctor", "-n", "no-such-namespace").Exits(1).Says(`namespace "no-such-namespace" not found`)
	plugin.Run("doctor", "-n", "no-such-namespace", "-o", "json").Exits(1).NeverSays(`"items"`)
}

func TestSaysThatNobodyLeadsDuringAHold(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2}))
	plugin := admin(t, env)
	hold := plugin.Start("yield", "cart", "--hold=10m", "--yes")
	labtest.Eventually(t, func(context.Context) error {
		return plugin.Run("doctor", "--observe=0").Match(`^INFO vacant-lock`, `kubectl leader yield blocks lease/cart`)
	})
	plugin.Run("doctor", "--observe=0", "--ignore=vacant-lock").NeverSays(`No problems found`)
	hold.Interrupt().Wait()
}

func TestOnlyARealLeaderForLifeLockIsStuck(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	containers := []corev1.Container{{Name: "main", Image: "main"}}
	build := putPod(t, env, "web-3-build", corev1.PodSpec{Containers: containers, RestartPolicy: corev1.RestartPolicyNever}, corev1.PodStatus{Phase: corev1.PodSucceeded})
	operator := putPod(t, env, "operator", corev1.PodSpec{Containers: containers}, corev1.PodStatus{Phase: corev1.PodFailed, Reason: "Evicted"})
	for pod, meta := range map[*corev1.Pod]metav1.ObjectMeta{build: {Name: "web-3-sys-config"}, operator: {Name: "op-lock", Labels: map[string]string{"team": "a"}}} {
		meta.OwnerReferences = []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}}
		if _, err := env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: meta}, metav1.CreateOptions{}); err != nil {
			t.Fatal(err)
		}
	}
	plugin := admin(t, env)
	awaitFinding(t, plugin, "error stuck-lock op-lock")
	savesTheSame(t, plugin, "error stuck-lock op-lock")
	plugin.Run("ls").Says(`^op-lock .* Stuck$`).NeverSays(`web-3`)
	plugin.Start("watch").Await(`op-lock +Stuck`).Interrupt().Wait().NeverSays(`web-3`)
}

func TestHoldersWithoutAPodName(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	node, running := "node-"+env.Namespace, corev1.PodStatus{Phase: corev1.PodRunning}
	if _, err := env.Client.CoreV1().Nodes().Create(t.Context(), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: node}}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	for name, driver := range map[string]string{"first": "disk", "second": "tape"} {
		putPod(t, env, name, corev1.PodSpec{NodeName: node, HostNetwork: true, Containers: []corev1.Container{
			{Name: "a", Image: "csi-attacher", Args: []string{"--leader-election"}},
			{Name: "p", Image: "csi-provisioner", Args: []string{"--leader-election"}},
			{Name: "d", Image: "plugin", Args: []string{"--drivername=" + driver + ".example.com"}},
		}}, running)
	}
	putLease(t, env, env.Namespace, "external-attacher-leader-disk-example-com", node, 0)
	putLease(t, env, env.Namespace, "tape-example-com", fmt.Sprint(time.Now().UnixMilli(), "-81-tape-example-com"), 0)
	want := []string{`external-attacher-leader-disk-example-com +Lease +first `, `tape-example-com +Lease +second `}
	plugin := admin(t, env)
	labtest.Eventually(t, func(context.Context) error { return plugin.Run("ls", "-A").Match(want...) })
	plugin.Run("ls").Says(want...)
	clitest.Plugin{T: t, Stdin: plugin.Run("snapshot").Exits(0).Stdout()}.Run("ls", "-f", "-").Says(want...)
}

func TestSchedulerThatLeadsInAnotherNamespace(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{}) // It writes to kube-system.
	// Without managedFields, the server does not date the Lease as new.
	putLease(t, env, metav1.NamespaceSystem, "kube-scheduler", "bootstrap_1", 30*24*time.Hour)
	if _, err := env.Client.CoordinationV1().Leases(metav1.NamespaceSystem).Patch(t.Context(), "kube-scheduler", types.MergePatchType,
		[]byte(`{"metadata":{"managedFields":[{}]}}`), metav1.PatchOptions{}); err != nil {
		t.Fatal(err)
	}
	plugin, args := admin(t, env), []string{"kube-scheduler", "-n", metav1.NamespaceSystem, "--observe=0"}
	awaitFinding(t, plugin, "error no-leader kube-scheduler", args...)
	putLease(t, env, env.Namespace, "kube-scheduler", "master-1_1", 0)
	awaitFinding(t, plugin, "info abandoned-lock kube-scheduler", args...).Exits(0)
}
