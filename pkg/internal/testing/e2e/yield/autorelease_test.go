package yield_test

import (
	"context"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// releaserRules returns those of the role in plugins/auto-release.
func releaserRules(t *testing.T) []rbacv1.PolicyRule {
	var role rbacv1.ClusterRole
	documents := strings.Split(string(must(os.ReadFile("../../../../../plugins/auto-release/rbac.yaml"))), "---\n")
	if err := yaml.UnmarshalStrict([]byte(documents[1]), &role); err != nil {
		t.Fatal(err)
	}
	return role.Rules
}

func autoRelease(plugin clitest.Plugin, args ...string) *clitest.Command {
	return plugin.Start(append([]string{"auto-release", "--listen=127.0.0.1:0"}, args...)...).Await("^Watching")
}

// crash kills a leader, but not in the second in which its term began: that proves nothing.
func crash(leader lab.Leader) {
	time.Sleep(time.Until(leader.Term.Start.Truncate(time.Second).Add(time.Second)))
	leader.Kill()
}

func get(t *testing.T, c *clitest.Command, path string) (status int, body string) {
	address := regexp.MustCompile(`on (http://\S+)/metrics`).FindStringSubmatch(c.Stderr())[1]
	response, err := http.DefaultClient.Do(must(http.NewRequestWithContext(t.Context(), http.MethodGet, address+path, nil)))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func TestTwoCopiesReleaseOnceWithTheShippedRole(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow(), RestartDelay: time.Hour})
	plugin := clitest.Plugin{T: t, Kubeconfig: must(s.NewUser(t.Context(), lab.Grant{Rules: releaserRules(t)})).Kubeconfig}
	copies := []*clitest.Command{autoRelease(plugin, "-n", s.Namespace), autoRelease(plugin, "cart", "-n", s.Namespace)}
	s.fleet.Standbys()[0].Kill()
	crash(s.leader)
	s.moved()

	var winner *clitest.Command
	labtest.Eventually(t, func(context.Context) (err error) {
		for _, winner = range copies {
			if err = winner.Match("/cart released: container manager of pod " + s.leader.Name + " exited with status 137$"); err == nil {
				break
			}
		}
		return err
	})
	if _, metrics := get(t, winner, "/metrics"); !strings.Contains(metrics, `result="released"} 1`) || !strings.Contains(metrics, "auto_release_up 1") {
		t.Errorf("the metrics are:\n%s", metrics)
	}
	s.Run("describe", "cart").Says("released the lock of " + s.leader.Term.Identity)
	if lines := copies[0].Interrupt().Exits(0).Stdout() + copies[1].Interrupt().Exits(0).Stdout(); strings.Count(lines, "\n") != 1 {
		t.Errorf("the copies said:\n%s", lines)
	}
}

func TestWhatAutoReleaseLeavesAlone(t *testing.T) {
	optOut := func(template *corev1.PodTemplateSpec) {
		template.Annotations = map[string]string{plan.OptOutKey: "false"}
	}
	s := setUp(t, lab.FleetOptions{Timings: slow(), RestartDelay: time.Hour, Replicas: 1})
	other := s.Leader(s.Fleet(lab.FleetOptions{Lock: "search", Timings: slow(), RestartDelay: time.Hour, Replicas: 1, EditTemplate: optOut}))
	crash(other)
	labtest.Eventually(t, func(context.Context) error { return s.Run("yield", "search", "--dry-run").Match("^Method: +release") })

	plugin := readOnly(t, s.Env)
	unselected := autoRelease(plugin, "-l", "app=other")
	autoRelease(plugin, "search").Await("/search is left to expire: the annotation .* opts out")
	client, server := autoRelease(plugin, "--dry-run"), autoRelease(plugin, "--dry-run=server")
	crash(s.leader)
	client.Await(`/cart would be released \(dry run\)`)
	server.Await(`/cart would be released \(server dry run\)`)
	unselected.NeverSays("cart", "search")

	reader := s.User(rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}})
	clitest.Plugin{T: t, Kubeconfig: reader.Kubeconfig}.Run("auto-release", "--listen=127.0.0.1:0").Exits(1).Says("permission is missing")
	plugin.Run("auto-release", "carts").Exits(1).Says("did you mean cart")
}

func TestAutoReleaseCatchesUpAfterABrokenWatch(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow(), RestartDelay: time.Hour})
	var broken atomic.Bool
	cut, breakWatches := context.WithCancel(t.Context())
	c := autoRelease(s.through(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if broken.Load() {
				w.WriteHeader(http.StatusBadGateway)
				return
			}
			ctx, cancel := context.WithCancel(r.Context())
			defer cancel()
			if cut.Err() == nil {
				defer context.AfterFunc(cut, cancel)()
			}
			next.ServeHTTP(w, r.WithContext(ctx))
		})
	}))
	broken.Store(true)
	breakWatches()
	c.Await("nothing is released until the watches are back")
	if status, _ := get(t, c, "/healthz"); status != http.StatusServiceUnavailable {
		t.Errorf("/healthz answers %d", status)
	}
	crash(s.leader)
	broken.Store(false)
	c.Await("/cart released")
	s.moved()
}

// A namespace that is restored under another name keeps the names of its pods.
func TestTheExitOfANamesakeReleasesNothing(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow(), Identity: lab.PodName, RestartDelay: time.Hour})
	ctx, c := t.Context(), autoRelease(s.Plugin, "-n", s.Namespace)
	original := must(s.Client.CoreV1().Pods(s.Namespace).Get(ctx, s.leader.Name, metav1.GetOptions{}))
	pods := s.Client.CoreV1().Pods(must(s.NewNamespace(ctx, "copy")))
	namesake := must(pods.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: original.Name, OwnerReferences: original.OwnerReferences},
		Spec:       corev1.PodSpec{NodeName: original.Spec.NodeName, Containers: []corev1.Container{{Name: "manager", Image: "cart"}}},
	}, metav1.CreateOptions{}))

	started := metav1.Now()
	labtest.Eventually(t, func(ctx context.Context) error { // It crashes until that follows a renewal.
		namesake.Status.Phase = corev1.PodRunning
		namesake.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "manager", State: corev1.ContainerState{
			Terminated: &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 1, StartedAt: started, FinishedAt: metav1.NewTime(time.Now().Add(time.Second))},
		}}}
		namesake = must(pods.UpdateStatus(ctx, namesake, metav1.UpdateOptions{}))
		return c.Match("/cart is left to expire: the holder may be pod " + s.Namespace + "/" + original.Name)
	})
	c.Interrupt().Exits(0).NeverSays("released")
}

func TestTheShippedRoleSeesAMultilock(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Kind: lab.ConfigMapLease, Timings: slow(), RestartDelay: time.Hour})
	c := autoRelease(clitest.Plugin{T: t, Kubeconfig: must(s.NewUser(t.Context(), lab.Grant{Rules: releaserRules(t)})).Kubeconfig}, "-n", s.Namespace)
	crash(s.leader)
	c.Await("/cart is left to expire: only a single")
}

// kubectl debug --copy-to keeps the host name of a StatefulSet's pod, and so its identity.
func TestAPodWithTheSameHostNameMayBeTheHolder(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Timings: slow(), RestartDelay: time.Hour, Replicas: 1})
	must(s.Client.CoreV1().Pods(s.Namespace).Create(t.Context(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: "debug"},
		Spec:       corev1.PodSpec{Hostname: s.leader.Name, Containers: []corev1.Container{{Name: "manager", Image: "cart"}}},
	}, metav1.CreateOptions{}))
	c := autoRelease(s.Plugin, "-n", s.Namespace)
	crash(s.leader)
	c.Await("/cart is left to expire: the holder may be pod " + s.Namespace + "/debug")
}
