package lab_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// The steps share a cluster, since starting one is what costs time.
func TestPrivateCluster(t *testing.T) {
	env := labtest.Private(t, lab.Options{Coordinated: true})
	ctx := t.Context()
	revision := env.Deployment(lab.DeploymentOptions{Name: "cart", Pod: lab.PodOptions{Program: idle}})

	t.Run("serves LeaseCandidates", func(t *testing.T) {
		_, err := env.Client.CoordinationV1beta1().LeaseCandidates(env.Namespace).List(ctx, metav1.ListOptions{})
		check(t, err)
	})

	t.Run("pods outlast the API server", func(t *testing.T) {
		pod := revision.Pods[0]
		env.StopAPIServer()
		if _, err := env.Client.Discovery().ServerVersion(); err == nil {
			t.Error("a stopped API server answers")
		}
		pod.Kill()
		check(t, env.StartAPIServer(ctx))
		labtest.Eventually(t, func(context.Context) error {
			if status := objectOf(t, env, pod).Status.ContainerStatuses[0]; status.RestartCount != 1 {
				return fmt.Errorf("status = %v", &status)
			}
			return nil
		})
	})

	t.Run("real controllers take the Deployment for their own", func(t *testing.T) {
		check(t, env.StartControllers(ctx))
		labtest.Eventually(t, func(ctx context.Context) error {
			deployment, err := env.Client.AppsV1().Deployments(env.Namespace).Get(ctx, "cart", metav1.GetOptions{})
			check(t, err)
			for _, condition := range deployment.Status.Conditions {
				if condition.Reason == "NewReplicaSetAvailable" && strings.Contains(condition.Message, revision.ReplicaSet) {
					return nil
				}
			}
			return fmt.Errorf("conditions = %v", deployment.Status.Conditions)
		})

		check(t, env.Client.AppsV1().Deployments(env.Namespace).Delete(ctx, "cart", metav1.DeleteOptions{}))
		for _, pod := range revision.Pods {
			awaitGone(t, env, pod)
		}
	})

	t.Run("Stop leaves nothing", func(t *testing.T) {
		env.Stop()
		if _, err := os.Stat(env.Dir); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("stat %s: %v, want it gone", env.Dir, err)
		}
		if err := env.RestartAPIServer(ctx); err == nil {
			t.Error("a stopped cluster started its API server")
		}
	})
}

func TestFailedStartQuotesTheLog(t *testing.T) {
	t.Parallel()
	cluster, err := lab.Start(t.Context(), lab.Options{APIServerFlags: []string{"--no-such-flag"}})
	if err == nil {
		cluster.Stop()
	}
	if err == nil || !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
		t.Errorf("error = %v, want kube-apiserver's complaint", err)
	}
}

func TestKubectlWorks(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	kubectl := exec.CommandContext(t.Context(), env.Binaries.Path("kubectl"), "version", "--kubeconfig", env.Kubeconfig)
	kubectl.Env = []string{"HOME=" + t.TempDir()}
	if out, err := kubectl.CombinedOutput(); err != nil || !strings.Contains(string(out), "Server Version: v1.") {
		t.Errorf("kubectl version: %v\n%s", err, out)
	}
}

func TestUserHasItsGrantsAndNoMore(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	list := func(resource string) []rbacv1.PolicyRule {
		return []rbacv1.PolicyRule{{APIGroups: []string{""}, Resources: []string{resource}, Verbs: []string{"list"}}}
	}
	user, err := env.NewUser(t.Context(), lab.Grant{Namespace: env.Namespace, Rules: list("pods")}, lab.Grant{Rules: list("nodes")})
	check(t, err)

	config, err := clientcmd.BuildConfigFromFlags("", user.Kubeconfig)
	check(t, err)
	client := clientFor(t, config).CoreV1()
	_, err = client.Pods(env.Namespace).List(t.Context(), metav1.ListOptions{})
	check(t, err)
	_, err = client.Nodes().List(t.Context(), metav1.ListOptions{})
	check(t, err)
	if _, err := client.Pods(metav1.NamespaceAll).List(t.Context(), metav1.ListOptions{}); !apierrors.IsForbidden(err) {
		t.Errorf("list pods everywhere: %v, want Forbidden", err)
	}

	for _, path := range []string{user.Kubeconfig, env.Kubeconfig} {
		info, err := os.Stat(path)
		check(t, err)
		if mode := info.Mode().Perm(); mode != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %s", path, mode)
		}
	}
}
