// Package rbac_test holds the roles in plugins/rbac to what they promise, on a real
// API server.
package rbac_test

import (
	"context"
	"os"
	"slices"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// role reads one of the files, and has the server check it.
func role(t *testing.T, env *labtest.Env, name string) []rbacv1.PolicyRule {
	t.Helper()
	var role rbacv1.ClusterRole
	if err := yaml.UnmarshalStrict(must(os.ReadFile("../../../../../plugins/rbac/"+name+".yaml")), &role); err != nil {
		t.Fatal(err)
	}
	return must(env.Client.RbacV1().ClusterRoles().Create(t.Context(), &role, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})).Rules
}

// user has the reading role everywhere and the others in the test's namespace, as
// their files advise.
func user(t *testing.T, env *labtest.Env, others ...string) *lab.User {
	t.Helper()
	grants := []lab.Grant{{Rules: role(t, env, "read")}}
	for _, name := range others {
		grants = append(grants, lab.Grant{Namespace: env.Namespace, Rules: role(t, env, name)})
	}
	return must(env.NewUser(t.Context(), grants...))
}

// pluginAs fails the test if the server forbids any request of the plugin's, also
// one that the plugin would do without.
func pluginAs(t *testing.T, env *labtest.Env, u *lab.User) clitest.Plugin {
	proxy := env.Proxy(onForbidden(func(request string) { t.Errorf("the role does not allow %s", request) }))
	return clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Route(u.Config))}
}

const complaint = `(?i)cannot (read|list|watch)|forbidden`

func TestReadIsEnough(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{Coordinated: true})
	cart := env.Fleet(lab.FleetOptions{Lock: "cart", Events: true, Replicas: 2, Timings: lab.DefaultTimings(), ReleaseOnCancel: true, RestartDelay: time.Minute})
	leader := env.Leader(cart)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "old", Kind: lab.ConfigMapLease, Replicas: 1}))
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "older", Kind: lab.Endpoints, Replicas: 1}))
	// A vacant lock makes doctor read rights, and the backends of webhooks.
	vacant := env.Fleet(lab.FleetOptions{Lock: "vacant", Replicas: 1})
	env.Leader(vacant)
	vacant.Stop()
	putWebhook(t, env)

	plugin := pluginAs(t, env, user(t, env))
	watch := plugin.Start("watch", "-A").Await(leader.Name)
	labtest.Eventually(t, func(context.Context) error { return plugin.Run("ls").Match("^vacant .*Expired") })
	plugin.Run("ls", "-A", "-o", "wide").Exits(0).Says(leader.Name+".*"+leader.Node+" +zone-", "older +Endpoints").NeverSays(complaint)
	plugin.Run("describe", "deploy/cart").Exits(0).Says(cart.Standbys()[0].Name, "became leader").NeverSays(complaint)
	plugin.Run("logs", "cart").Exits(0).Says("acquired lease")
	plugin.Run("who", "cart").Exits(0).Says("pod/" + leader.Name)
	plugin.Run("doctor", "-A", "--observe=0", "--fail-on=never").Exits(0).Says("5 elections").NeverSays(complaint)
	plugin.Run("snapshot", "-A").Exits(0).Says("kind: ValidatingWebhookConfiguration", "kind: Service$", "kind: Event").NeverSays(complaint)
	leader.Terminate()
	watch.Await("Elected.*"+env.Successor(cart, leader).Name).Interrupt().NeverSays(complaint, "Blind")
}

// putWebhook puts a webhook in the way of Leases. Nothing ever calls it, since its
// condition is false.
func putWebhook(t *testing.T, env *labtest.Env) {
	meta := metav1.ObjectMeta{Name: "policy"}
	must(env.Client.CoreV1().Services(env.Namespace).Create(t.Context(), &corev1.Service{
		ObjectMeta: meta, Spec: corev1.ServiceSpec{Ports: []corev1.ServicePort{{Port: 443}}},
	}, metav1.CreateOptions{}))
	must(env.Client.AdmissionregistrationV1().ValidatingWebhookConfigurations().Create(t.Context(), &admissionv1.ValidatingWebhookConfiguration{
		ObjectMeta: meta,
		Webhooks: []admissionv1.ValidatingWebhook{{
			Name: "policy.example.com", SideEffects: ptr.To(admissionv1.SideEffectClassNone), AdmissionReviewVersions: []string{"v1"},
			ClientConfig:    admissionv1.WebhookClientConfig{Service: &admissionv1.ServiceReference{Namespace: env.Namespace, Name: meta.Name}},
			MatchConditions: []admissionv1.MatchCondition{{Name: "never", Expression: "false"}},
			Rules: []admissionv1.RuleWithOperations{{
				Operations: []admissionv1.OperationType{admissionv1.Update},
				Rule:       admissionv1.Rule{APIGroups: []string{"coordination.k8s.io"}, APIVersions: []string{"v1"}, Resources: []string{"leases"}},
			}},
		}},
	}, metav1.CreateOptions{}))
}

func TestReadCannotWrite(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	for _, rule := range role(t, env, "read") {
		allowed := []string{"get", "list", "watch"}
		if slices.Equal(rule.Resources, []string{"subjectaccessreviews"}) {
			allowed = []string{"create"}
		}
		if slices.ContainsFunc(rule.Verbs, func(verb string) bool { return !slices.Contains(allowed, verb) }) {
			t.Errorf("%s allows more than reading", &rule)
		}
	}

	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, Timings: lab.DefaultTimings()})
	leader, reader := env.Leader(fleet), user(t, env)
	clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(reader.Config)}.Run("yield", "cart", "--yes").Exits(1).Says("permission is missing")

	client, ctx := must(kubernetes.NewForConfig(reader.Config)), t.Context()
	leases := client.CoordinationV1().Leases(env.Namespace)
	_, patchErr := leases.Patch(ctx, "cart", types.MergePatchType, []byte(`{"spec":{"holderIdentity":"me"}}`), metav1.PatchOptions{})
	_, secretsErr := client.CoreV1().Secrets(env.Namespace).List(ctx, metav1.ListOptions{})
	for action, err := range map[string]error{
		"patch a Lease":  patchErr,
		"delete a Lease": leases.Delete(ctx, "cart", metav1.DeleteOptions{}),
		"delete a pod":   client.CoreV1().Pods(env.Namespace).Delete(ctx, leader.Name, metav1.DeleteOptions{}),
		"list Secrets":   secretsErr,
	} {
		if !apierrors.IsForbidden(err) {
			t.Errorf("%s: got %v, want Forbidden", action, err)
		}
	}
}

func TestYieldIsEnoughToFence(t *testing.T) {
	t.Parallel()
	for _, kind := range []lab.LockKind{lab.Lease, lab.ConfigMap, lab.Endpoints} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			u := user(t, env, "yield")
			plugin := pluginAs(t, env, u)
			fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: kind, Replicas: 2, RestartDelay: time.Minute})
			leader := env.Leader(fleet)
			plugin.Run("yield", "cart", "--yes", "--timeout=1m").Exits(0).Says(env.Successor(fleet, leader).Name).NeverSays(complaint)
			labtest.NoOverlap(t, fleet.Terms)
			plugin.Run("describe", "cart").Exits(0).Says(u.Name + " yielded the lock")
		})
	}
}

func TestYieldIsEnoughToEvict(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	idle := func(ctx context.Context, _ *lab.Container) error { <-ctx.Done(); return nil }
	pods := env.Deployment(lab.DeploymentOptions{Name: "operator", Replicas: 2, Pod: lab.PodOptions{Program: idle}}).Pods
	// The test plays the garbage collector, and the next leader for life.
	locks := env.Client.CoreV1().ConfigMaps(env.Namespace)
	lead := func(pod *lab.Pod) {
		uid := must(env.Client.CoreV1().Pods(env.Namespace).Get(t.Context(), pod.Name, metav1.GetOptions{})).UID
		must(locks.Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
			Name: "operator-lock", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: uid}},
		}}, metav1.CreateOptions{}))
	}
	lead(pods[0])

	yield := pluginAs(t, env, user(t, env, "yield")).Start("yield", "operator-lock", "--yes")
	select {
	case <-pods[0].Done():
	case <-time.After(labtest.Patience):
		t.Fatalf("the leader was not evicted: %s", yield)
	}
	if err := locks.Delete(t.Context(), "operator-lock", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}
	lead(pods[1])
	yield.Exits(0).Says("evict pod "+pods[0].Name, "yielded.*"+pods[1].Name).NeverSays(complaint)
}

func TestPruneIsEnoughAndYieldIsNot(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	for name, kind := range map[string]lab.LockKind{"a": lab.Lease, "b": lab.ConfigMap, "c": lab.Endpoints, "d": lab.ConfigMap} {
		fleet := env.Fleet(lab.FleetOptions{Lock: name, Kind: kind, Replicas: 1})
		env.Leader(fleet)
		fleet.Stop()
	}
	configMaps := env.Client.CoreV1().ConfigMaps(env.Namespace)
	must(configMaps.Patch(t.Context(), "d", types.MergePatchType, []byte(`{"data":{"kept":"yes"}}`), metav1.PatchOptions{}))
	pruner := pluginAs(t, env, user(t, env, "prune"))
	labtest.Eventually(t, func(context.Context) error { return pruner.Run("ls").Match(`(.*Expired\n){4}`) })

	pluginAs(t, env, user(t, env, "yield")).Run("prune", "a", "--yes").Exits(1).Says("may not delete")
	pruner.Run("prune", "a", "b", "c", "d", "--yes").Exits(0).NeverSays(complaint)
	pruner.Run("ls").Says("No elections found")
	if data := must(configMaps.Get(t.Context(), "d", metav1.GetOptions{})).Data; data["kept"] != "yes" {
		t.Errorf("the ConfigMap's data is %v", data)
	}
}
