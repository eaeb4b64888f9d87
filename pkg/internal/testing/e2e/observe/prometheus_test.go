package observe_test

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

const pluginDir = "../../../../../plugins/prometheus"

// The exporter runs as the manifests have it, but for its address.
func TestTheManifestsGiveTheExporterEnoughAndNoMore(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	kubectl := func(args ...string) string {
		t.Helper()
		args = append([]string{"--kubeconfig", env.Kubeconfig, "--cache-dir", t.TempDir(), "--warnings-as-errors"}, args...)
		cmd := exec.CommandContext(t.Context(), env.Binaries.Path("kubectl"), args...)
		cmd.Env = []string{"HOME=" + t.TempDir()}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("kubectl %s: %v\n%s", args, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	const name = "leader-exporter"
	kubectl("apply", "-k", filepath.Join(pluginDir, "exporter"))
	deployment, err := env.Client.AppsV1().Deployments(name).Get(t.Context(), name, metav1.GetOptions{})
	check(t, err)
	pod := deployment.Spec.Template.Spec
	config := rest.AnonymousClientConfig(env.Config)
	config.BearerToken = kubectl("create", "token", "-n", name, pod.ServiceAccountName)

	role, err := env.Client.RbacV1().ClusterRoles().Get(t.Context(), name, metav1.GetOptions{})
	check(t, err)
	for _, rule := range role.Rules {
		if verbs := strings.Join(rule.Verbs, " "); !regexp.MustCompile(`^get list( watch)?$`).MatchString(verbs) {
			t.Errorf("the role may %s %s", verbs, rule.Resources)
		}
	}

	env.Leader(env.Fleet(lab.FleetOptions{Lock: "split", Replicas: 1}))
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "split", Kind: lab.Endpoints, Replicas: 1}))
	dead := env.Fleet(lab.FleetOptions{Lock: "dead", Kind: lab.ConfigMap, Replicas: 1})
	env.Leader(dead)
	putStuckLock(t, env, "op-lock")

	args := pod.Containers[0].Args
	if args[0] != "exporter" {
		t.Fatalf("the container runs %s", args)
	}
	e := startExporter(t, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(config)}, append(args[1:], "--listen=127.0.0.1:0")...)
	e.await(`up 1`)
	dead.Stop()
	e.await(inState("split", "SplitBrain"), inState("dead", "Expired"), inState("op-lock", "Stuck"))
	e.awaitNone("kubectl_leader_unreadable")
	e.NeverSays("Warning", "Blind")
}

// putStuckLock makes a lock for life whose holder's node is unreachable, which
// takes the right to read both pods and nodes to tell.
func putStuckLock(t *testing.T, env *labtest.Env, name string) {
	t.Helper()
	node, err := env.EnsureNode(t.Context(), lab.Node{Name: "lost"})
	check(t, err)
	node.Status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionUnknown}}
	_, err = env.Client.CoreV1().Nodes().UpdateStatus(t.Context(), node, metav1.UpdateOptions{})
	check(t, err)
	pod, err := env.Client.CoreV1().Pods(env.Namespace).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "operator"},
		Spec:       corev1.PodSpec{NodeName: node.Name, Containers: []corev1.Container{{Name: "main", Image: "main"}}},
	}, metav1.CreateOptions{})
	check(t, err)
	_, err = env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: name, OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}},
	}}, metav1.CreateOptions{})
	check(t, err)
}
