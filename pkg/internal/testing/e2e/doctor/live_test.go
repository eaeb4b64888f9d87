package doctor_test

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// steady outlasts any stall of a busy machine, for tests in which no lock expires.
func steady() lab.Timings {
	return lab.Timings{LeaseDuration: time.Minute, RenewDeadline: 40 * time.Second, RetryPeriod: 500 * time.Millisecond}
}

func TestHealthyElectionGetsOneLineAndNoReviews(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Timings: steady(), Events: true}))
	var writes atomic.Int32
	proxy := env.Proxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet {
				writes.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	})
	for _, args := range [][]string{{"doctor"}, {"doctor", "cart"}, {"doctor", "deploy/cart"}} {
		doctor := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}.Run(append(args, "--fail-on=info")...).Exits(0)
		if doctor.Stdout() != "No problems found in 1 election.\n" || doctor.Stderr() != "" || writes.Load() > 0 {
			t.Errorf("%d requests other than GET: %s", writes.Load(), doctor)
		}
	}
}

func TestSaysWhatItMayNotRead(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Timings: steady()}))
	user := env.User(rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"get", "list"}})
	clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig}.Run("doctor", "-o", "wide").Exits(0).Says(
		`as far as could be checked`, `configmaps in \S+: forbidden \(may hide split-brain\)`, `pods.*: forbidden \(may hide .*zombie-leader`,
		`validatingwebhookconfigurations: forbidden \(may hide webhook-in-path\)`,
	)
}

func TestSplitBrain(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Timings: steady(), Replicas: 2}))
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.Lease, Timings: steady(), Replicas: 2}))
	plugin := admin(t, env)
	awaitFinding(t, plugin, "error split-brain cart").Exits(2).Says(`kubectl leader yield configmap/cart --hold 10m -n ` + env.Namespace)
	plugin.Run("yield", "configmap/cart", "--hold", "10m", "--dry-run=server").Exits(0)
	// By watching, doctor knows a moment before the timestamps alone show it.
	labtest.Eventually(t, func(context.Context) error { return plugin.Run("ls").Match("SplitBrain$") })
	savesTheSame(t, plugin, "error split-brain cart")
}

func TestDeniedRightsAndTheirRemedy(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	elsewhere := suite.Env(t).Namespace
	// The role is where the pods are, and the lock is not.
	account := env.User(rbacv1.PolicyRule{APIGroups: []string{"coordination.k8s.io"}, Resources: []string{"leases"}, Verbs: []string{"*"}})
	env.Deployment(lab.DeploymentOptions{
		Name: "cart", Replicas: 1,
		Pod: lab.PodOptions{Program: func(ctx context.Context, _ *lab.Container) error { <-ctx.Done(); return nil }},
		EditTemplate: func(pod *corev1.PodTemplateSpec) {
			pod.Spec.ServiceAccountName = account.Name
			pod.Spec.Containers[0].Args = []string{"--leader-elect", "--leader-election-id=cart-lock", "--leader-election-namespace=" + elsewhere}
		},
	})
	plugin, want := admin(t, env), "error rbac-denied cart"
	doctor := awaitFinding(t, plugin, want, "deploy/cart").Exits(2).Says(`in a SubjectAccessReview`, elsewhere+`/cart-lock`)
	awaitFinding(t, plugin, want)
	savesTheSame(t, plugin, want, "deploy/cart")
	plugin.Stdin = plugin.Run("snapshot", "deploy/cart").Exits(0).Stdout()
	plugin.Run("doctor", "deploy/cart", "-f", "-").Exits(2).Says("ERROR rbac-denied")

	reader, err := env.NewUser(t.Context(), lab.Grant{Rules: []rbacv1.PolicyRule{{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list"}}}})
	if err != nil {
		t.Fatal(err)
	}
	awaitFinding(t, clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(reader.Config)}, want, "deploy/cart").Says(`no RoleBinding there and no ClusterRoleBinding`)

	for _, command := range clitest.JSON[report.List[report.Finding]](doctor).Items[0].Commands {
		paste(t, env, command)
	}
	labtest.Eventually(t, func(context.Context) error {
		if doctor := plugin.Run("doctor", "deploy/cart"); doctor.Match(`ERROR rbac-denied`) == nil {
			return fmt.Errorf("still denied: %s", doctor)
		}
		return nil
	})
}

func TestElectorWithoutLeaseRights(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	account := env.User(rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"get", "create", "update"}})
	options := lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1, Config: account.Config, EditTemplate: func(pod *corev1.PodTemplateSpec) {
		pod.Spec.ServiceAccountName = account.Name
		pod.Spec.Containers[0].Args = []string{"--leader-elect-resource-lock=configmapsleases"}
	}}
	old := env.Fleet(options)
	env.Leader(old)
	options.Kind = lab.ConfigMapLease
	env.Fleet(options)
	if err := old.Pods[0].Delete(t.Context()); err != nil {
		t.Fatal(err)
	}
	awaitFinding(t, admin(t, env), "error rbac-denied cart").Exits(2).Says(`is not allowed to create, get or update leases`)
}

func TestWebhookThatBlocksRenewals(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2}))
	// Its Service does not exist, so the API server fails without calling anything.
	_, err := env.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: env.Namespace},
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "guard.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: ptr.To(admissionv1.SideEffectClassNone),
			ClientConfig:      admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: env.Namespace, Name: "guard", Path: ptr.To("/secret-path")}},
			NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: env.Namespace}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"coordination.k8s.io"}, APIVersions: []string{"*"}, Resources: []string{"*"}},
			}},
		}},
	}, metav1.CreateOptions{})
	if err != nil {
		t.Fatal(err)
	}
	plugin := admin(t, env)
	awaitFinding(t, plugin, "error webhook-in-path cart", "--ignore=flapping").Exits(2).Says(`service \S+/guard does not exist`)
	savesTheSame(t, plugin, "error webhook-in-path cart", "--ignore=flapping")
	plugin.Run("snapshot").NeverSays(`secret-path`)
}

func TestFlapping(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, ReleaseOnCancel: true, RestartDelay: 100 * time.Millisecond})
	for leader, done := env.Leader(fleet), false; !done; {
		doctor := admin(t, env).Start("doctor", "--observe=8s", "--fail-on=warning").Await(`Watching for 8s`)
		began := time.Now()
		for time.Since(began) < 7*time.Second {
			leader.Terminate()
			leader = env.Successor(fleet, leader)
		}
		// A busy machine may have had too few handovers in the time.
		if done = doctor.Wait().Match(`leader changed \d+ times in the \S+ that it was watched`) == nil; done {
			doctor.Exits(2).Says(`^WARNING flapping \S+/cart$`)
		} else if len(fleet.Terms.All()) > 60 {
			t.Fatalf("not seen to flap: %s", doctor)
		}
	}
}

func TestWatchesToConfirmSkew(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Timings: steady(), ClockOffset: -3 * time.Minute}))
	plugin := admin(t, env)
	awaitFinding(t, plugin, "warning clock-skew cart").Exits(0).Says(`Watching 1 lock`, `was renewed while it was watched`, `behind the API server`)
	plugin.Run("doctor", "--observe=0").NeverSays(`Watching`)
	plugin.Start("doctor", "--observe=1h").Await(`Watching`).Interrupt().Exits(1).Says(`interrupted`)
}

func TestOwnerlessConfigMapOnlyIfNamed(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	if _, err := env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "cart-lock"}}, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	plugin := admin(t, env)
	plugin.Run("doctor").Exits(0).Says(`No elections found`)
	plugin.Run("doctor", "configmap/cart-lock").Exits(2).Says(`^ERROR stuck-lock`).NeverSays(`not found`)
}

// paste runs a suggested command that needs no quoting, with the real kubectl.
func paste(t *testing.T, env *labtest.Env, command string) {
	t.Helper()
	kubectl := exec.CommandContext(t.Context(), env.Binaries.Path("kubectl"), strings.Fields(command)[1:]...)
	kubectl.Env = []string{"HOME=" + t.TempDir()}
	if out, err := kubectl.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, out)
	}
}
