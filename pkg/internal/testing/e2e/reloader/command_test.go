package reloader_test

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

const name = "example-reloader"

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// install is the real command, with the arguments and rights of its manifests.
// The workloads that it looks after are in Env's namespace.
type install struct {
	*labtest.Env
	t       *testing.T
	home    string
	process lab.Process
	// volume is where the manifest mounts its emptyDir, if it has one.
	volume  string
	config  *rest.Config
	output  output
	markers int
}

type output struct {
	mu   sync.Mutex
	text strings.Builder
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

func (in *install) kubectl(namespace string, args ...string) {
	in.t.Helper()
	args = append([]string{"--kubeconfig", in.Kubeconfig, "--cache-dir", filepath.Join(in.Dir, "cache"), "-n", namespace}, args...)
	if out, err := exec.CommandContext(in.t.Context(), in.Binaries.Path("kubectl"), args...).CombinedOutput(); err != nil {
		in.t.Fatalf("kubectl %q: %v\n%s", args, err, out)
	}
}

func newInstall(t *testing.T, binary, rbac, deployment string) *install {
	in := &install{Env: suite.Env(t), t: t, home: name}
	watched := ""
	if rbac == "rbac-namespace.yaml" {
		in.home, watched = in.Namespace, in.Namespace
	}
	check(t, in.EnsureNamespace(t.Context(), in.home))
	const folder = "../../../../../cmd/example-reloader/manifests/"
	in.kubectl(in.home, "apply", "-f", folder+"account.yaml", "-f", folder+rbac, "-f", folder+deployment)

	d, err := in.Client.AppsV1().Deployments(in.home).Get(t.Context(), name, metav1.GetOptions{})
	check(t, err)
	in.process = lab.Process{Path: binary, Output: &in.output}
	expand := strings.NewReplacer("$(WATCH_NAMESPACE)", watched, "=:8081", "=127.0.0.1:0")
	for _, arg := range d.Spec.Template.Spec.Containers[0].Args {
		in.process.Args = append(in.process.Args, expand.Replace(arg))
	}
	if pod := d.Spec.Template.Spec; len(pod.Volumes) > 0 && pod.Volumes[0].EmptyDir != nil {
		in.volume = pod.Containers[0].VolumeMounts[0].MountPath
	}
	token, err := in.Client.CoreV1().ServiceAccounts(in.home).CreateToken(t.Context(), name, &authenticationv1.TokenRequest{}, metav1.CreateOptions{})
	check(t, err)
	in.config = rest.AnonymousClientConfig(in.Config)
	in.config.BearerToken = token.Status.Token
	return in
}

// start runs pods, each with an emptyDir of its own.
func (in *install) start(replicas int, restartDelay time.Duration) lab.Pods {
	volumes := in.t.TempDir()
	program := func(ctx context.Context, container *lab.Container) error {
		process, emptyDir := in.process, filepath.Join(volumes, container.Pod.Name)
		process.Args = slices.Clone(process.Args)
		for i, arg := range process.Args {
			if in.volume != "" {
				process.Args[i] = strings.Replace(arg, in.volume, emptyDir, 1)
			}
		}
		if err := os.MkdirAll(emptyDir, 0o700); err != nil {
			return err
		}
		return process.Run(ctx, container)
	}
	return in.Deployment(lab.DeploymentOptions{
		Namespace: in.home, Name: "replica", Replicas: replicas,
		Pod: lab.PodOptions{Program: program, Config: in.config, RestartDelay: restartDelay},
	}).Pods
}

// workload creates a Deployment that reads the ConfigMap and Secret "settings".
func (in *install) workload(name, auto string) {
	labels, settings := map[string]string{"app": name}, corev1.LocalObjectReference{Name: "settings"}
	_, err := in.Client.AppsV1().Deployments(in.Namespace).Create(in.t.Context(), &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: name, Annotations: map[string]string{"example-reloader/auto": auto}},
		Spec: appsv1.DeploymentSpec{
			Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: corev1.PodSpec{
				Containers: []corev1.Container{{Name: "app", Image: "app", EnvFrom: []corev1.EnvFromSource{
					{ConfigMapRef: &corev1.ConfigMapEnvSource{LocalObjectReference: settings}},
					{SecretRef: &corev1.SecretEnvSource{LocalObjectReference: settings}},
				}}},
			}},
		},
	}, metav1.CreateOptions{})
	check(in.t, err)
}

// awaitWrites waits until the reloader has written a Deployment n times, and
// fails if it has done so more often. Each write makes a new generation.
func (in *install) awaitWrites(name string, n int64) (d *appsv1.Deployment) {
	in.t.Helper()
	labtest.Eventually(in.t, func(ctx context.Context) (err error) {
		if d, err = in.Client.AppsV1().Deployments(in.Namespace).Get(ctx, name, metav1.GetOptions{}); err == nil && d.Generation-1 < n {
			err = fmt.Errorf("%s was written %d times, want %d:\n%s", name, d.Generation-1, n, &in.output)
		}
		return err
	})
	if d.Generation-1 > n {
		in.t.Fatalf("%s was written %d times, want %d:\n%s", name, d.Generation-1, n, &in.output)
	}
	return d
}

// expectRolls checks the count of rolls once the leader has worked through its
// queue, which it shows by recording a new Deployment.
func (in *install) expectRolls(n int64) {
	in.t.Helper()
	in.awaitWrites("shop", 1+n)
	in.markers++
	marker := fmt.Sprint("marker-", in.markers)
	in.workload(marker, "true")
	in.awaitWrites(marker, 1)
	if d := in.awaitWrites("shop", 1+n); (len(d.Spec.Template.Annotations) > 0) != (n > 0) {
		in.t.Fatalf("after %d rolls the template has annotations %v", n, d.Spec.Template.Annotations)
	}
	in.awaitWrites("bystander", 0)
}

func (in *install) leader(pods lab.Pods) *lab.Pod {
	in.t.Helper()
	lease, err := in.Client.CoordinationV1().Leases(in.home).Get(in.t.Context(), name, metav1.GetOptions{})
	check(in.t, err)
	pod, _, _ := strings.Cut(lock.Decode(lease)[0].Holder, "_")
	if pods.Named(pod) == nil {
		in.t.Fatalf("the holder %q is none of the pods", pod)
	}
	return pods.Named(pod)
}

func (in *install) expectHealthy(replicas int) {
	in.t.Helper()
	var addresses [][]string
	labtest.Eventually(in.t, func(context.Context) error {
		if addresses = regexp.MustCompile(`address="(.*)"`).FindAllStringSubmatch(in.output.String(), -1); len(addresses) < replicas {
			return fmt.Errorf("not all replicas serve:\n%s", &in.output)
		}
		return nil
	})
	for _, address := range addresses {
		for _, path := range []string{"/healthz", "/readyz"} {
			response, err := http.Get("http://" + address[1] + path)
			check(in.t, err)
			if check(in.t, response.Body.Close()); response.StatusCode != http.StatusOK {
				in.t.Errorf("%s answers %s", path, response.Status)
			}
		}
	}
}

func TestARestartedLeaderDoesNotWaitForItsOldTerm(t *testing.T) {
	binary, err := lab.BuildCommand(t.Context(), t.TempDir(), name)
	check(t, err)
	in := newInstall(t, binary, "rbac-namespace.yaml", "elected.yaml")
	in.kubectl(in.Namespace, "create", "configmap", "settings", "--from-literal=a=1")
	in.kubectl(in.Namespace, "create", "secret", "generic", "settings", "--from-literal=a=1")
	in.workload("before", "true")
	in.workload("opted-out", "false")
	in.kubectl(in.Namespace, "annotate", "deployment", "opted-out", `example-reloader/digests.v1={"secret/settings":"1"}`)
	pod := in.start(1, 2*time.Second)[0]
	in.awaitWrites("before", 1)
	if d := in.awaitWrites("opted-out", 2); d.Annotations["example-reloader/digests.v1"] != "" {
		t.Errorf("digests without a key remain: %v", d.Annotations)
	}
	pod.Kill()
	// So that the old term cannot just expire.
	_, err = in.Client.CoordinationV1().Leases(in.home).Patch(t.Context(), name, types.MergePatchType,
		[]byte(`{"spec":{"leaseDurationSeconds":3600}}`), metav1.PatchOptions{})
	check(t, err)
	in.workload("after", "true")
	in.awaitWrites("after", 1)
}

// The cases take turns, since a cluster-wide reloader would serve them all.
func TestCommandUnderItsOwnManifests(t *testing.T) {
	binary, err := lab.BuildCommand(t.Context(), t.TempDir(), name)
	check(t, err)
	for _, tc := range []struct {
		rbac, deployment string
		replicas         int
	}{
		{"rbac-namespace.yaml", "single.yaml", 1},
		{"rbac-namespace.yaml", "elected.yaml", 2},
		{"rbac-cluster.yaml", "elected.yaml", 2},
	} {
		t.Run(tc.rbac+"+"+tc.deployment, func(t *testing.T) {
			in := newInstall(t, binary, tc.rbac, tc.deployment)
			in.kubectl(in.Namespace, "create", "configmap", "settings", "--from-literal=a=1")
			in.kubectl(in.Namespace, "create", "secret", "generic", "settings", "--from-literal=a=1")
			in.workload("shop", "true")
			in.workload("bystander", "false")

			pods := in.start(tc.replicas, time.Hour)
			in.expectRolls(0) // A first install.
			in.expectHealthy(tc.replicas)

			in.kubectl(in.Namespace, "label", "configmap", "settings", "only=metadata")
			in.kubectl(in.Namespace, "patch", "configmap", "settings", "-p", `{"data":{"a":"2"}}`)
			in.expectRolls(1)

			if tc.replicas > 1 {
				in.leader(pods).Terminate()
				in.expectRolls(1) // A failover without a change.
				pods = lab.Pods{in.leader(pods)}
			}
			pods[0].Terminate()
			in.kubectl(in.Namespace, "patch", "configmap", "settings", "-p", `{"data":{"a":"3"}}`)
			in.kubectl(in.Namespace, "patch", "secret", "settings", "-p", `{"stringData":{"a":"3"}}`)
			in.start(tc.replicas, time.Hour)
			in.expectRolls(2) // Two changes while nobody led.

			if log := in.output.String(); strings.Contains(log, "May not watch") {
				t.Errorf("the manifests lack a right:\n%s", log)
			}
		})
	}
}
