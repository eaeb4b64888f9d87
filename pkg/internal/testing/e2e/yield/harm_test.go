package yield_test

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// countWrites counts the requests that may change anything.
func countWrites(writes *atomic.Int32) lab.Fault {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet && !strings.HasSuffix(r.URL.Path, "reviews") && !r.URL.Query().Has("dryRun") {
				writes.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	}
}

// readOnly returns a plugin that fails the test if it sends any write.
func readOnly(t *testing.T, env *labtest.Env, faults ...lab.Fault) clitest.Plugin {
	var writes atomic.Int32
	proxy := env.Proxy(append(faults, countWrites(&writes))...)
	t.Cleanup(func() {
		if n := writes.Load(); n > 0 {
			t.Errorf("%d writes", n)
		}
	})
	return clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}
}

// putLease creates a Lease that stays held for an hour. When the test ends, it must be
// unchanged.
func putLease(t *testing.T, env *labtest.Env, meta metav1.ObjectMeta, holder string) {
	leases, now := env.Client.CoordinationV1().Leases(cmp.Or(meta.Namespace, env.Namespace)), metav1.NowMicro()
	created := must(leases.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: meta, Spec: coordinationv1.LeaseSpec{
		HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(3600)), AcquireTime: &now, RenewTime: &now, LeaseTransitions: ptr.To(int32(0)),
	}}, metav1.CreateOptions{}))
	t.Cleanup(func() {
		if got := must(leases.Get(context.WithoutCancel(t.Context()), meta.Name, metav1.GetOptions{})); got.ResourceVersion != created.ResourceVersion {
			t.Errorf("%s was changed to %v", meta.Name, got.Spec)
		}
	})
}

func idle(ctx context.Context, _ *lab.Container) error { <-ctx.Done(); return nil }

const uuidSuffix = "_849ca9f0-2f3a-4a3c-acc8-120da8e64adb"

func TestLocksThatGuardMoreAreLeftAlone(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	here := lab.Node{Name: env.Namespace + "-1"}
	leader := func(name string, edit func(*corev1.PodSpec)) string {
		return env.Deployment(lab.DeploymentOptions{
			Name: name, Replicas: 2, Nodes: []lab.Node{here, {Name: env.Namespace + "-2"}}, Pod: lab.PodOptions{Program: idle},
			EditTemplate: func(template *corev1.PodTemplateSpec) { edit(&template.Spec) },
		}).Pods[0].Name
	}
	owned := func(name, apiVersion, kind string) {
		owners := []metav1.OwnerReference{{APIVersion: apiVersion, Kind: kind, Name: name, UID: "1"}}
		putLease(t, env, metav1.ObjectMeta{Name: name, OwnerReferences: owners}, leader(name, func(*corev1.PodSpec) {}))
	}
	owned("orders", "postgresql.cnpg.io/v1", "Cluster")
	owned("queue", "mq.example.com/v1", "Broker")
	leader("balancer", func(spec *corev1.PodSpec) {
		spec.HostNetwork, spec.Containers[0].Image = true, "kube-vip/kube-vip:v1.0.0"
	})
	putLease(t, env, metav1.ObjectMeta{Name: "edge"}, here.Name)
	putLease(t, env, metav1.ObjectMeta{Name: "files"}, leader("files", func(spec *corev1.PodSpec) {
		spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: "shared"}}}}
	}))

	plugin := readOnly(t, env)
	plugin.Run("yield", "orders", "--yes", "--force").Exits(1).Says("kubectl cnpg promote orders INSTANCE -n " + env.Namespace).NeverSays("--force")
	plugin.Run("prune", "orders", "--yes").Exits(1).Says("belongs to CloudNativePG")
	plugin.Run("yield", "queue", "--yes").Exits(1).Says("broker.mq.example.com/queue, so it may guard data.*--force")
	plugin.Run("yield", "queue", "--force", "--dry-run").Exits(0).Says("^Warning: .*may guard data")
	plugin.Run("yield", "edge", "--yes").Exits(1).Says("kube-vip.*virtual IP.*--force")
	plugin.Run("yield", "files", "--dry-run").Exits(0).Says("^Warning: .*PersistentVolumeClaim shared")
	plugin.Run("yield", "--node", here.Name, "--force", "--dry-run").Exits(1).Says(
		"/orders: .*cnpg promote", "/queue: .*operator's own switchover", "/edge: .*stop kube-vip",
		"orders .* Refused", "queue .* Refused", "edge .* Refused", "files .* Planned")
}

func TestAControlPlaneInOneProcessIsLeftAlone(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	nodes, plugin := env.Client.CoreV1().Nodes(), readOnly(t, env)
	must(env.EnsureNode(t.Context(), lab.Node{Name: "server-1"}))
	for _, name := range []string{"kube-scheduler", "k3s-cloud-controller-manager"} {
		putLease(t, env, metav1.ObjectMeta{Namespace: metav1.NamespaceSystem, Name: name}, "server-1"+uuidSuffix)
	}
	patchNode := func(patch string, subresource ...string) {
		must(nodes.Patch(t.Context(), "server-1", types.MergePatchType, []byte(patch), metav1.PatchOptions{}, subresource...))
	}
	yield := func(p clitest.Plugin, flag string) *clitest.Command {
		return p.Run("yield", "kube-scheduler", "-n", metav1.NamespaceSystem, flag)
	}
	k3sServer := lab.When(func(r *http.Request) bool { return r.URL.Path == "/version" }, func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"gitVersion":"v1.33.1+k3s1"}`) })
	})
	yield(readOnly(t, env, k3sServer), "--yes").Exits(1).Says("belongs to k3s")

	for _, version := range []string{"v1.33.1+rke2r1", "v1.33.1+k0s"} {
		patchNode(`{"status":{"nodeInfo":{"kubeletVersion":"`+version+`"}}}`, "status")
		yield(plugin, "--dry-run").Exits(0)
	}
	patchNode(`{"metadata":{"labels":{"microk8s.io/cluster":"true"}}}`)
	yield(plugin, "--yes").Exits(1).Says("belongs to MicroK8s: the whole server process.*--force")

	patchNode(`{"status":{"nodeInfo":{"kubeletVersion":"v1.33.1+k3s1"}}}`, "status")
	yield(plugin, "--yes").Exits(1).Says("belongs to k3s: the whole server process.*--force")
	plugin.Run("yield", "--node", "server-1", "-A", "--yes", "--force").Exits(1).
		Says("/kube-scheduler: .*systemctl stop k3s", "/k3s-cloud-controller-manager: .*systemctl stop k3s")
}

func TestAPythonLeaderWithoutAPodIsRefused(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	record := `{"holderIdentity": "` + uuidSuffix[1:] + `", "leaseDurationSeconds": "3600", "acquireTime": "%[1]s", "renewTime": "%[1]s"}`
	must(env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
		Name: "reports", Annotations: map[string]string{"control-plane.alpha.kubernetes.io/leader": fmt.Sprintf(record, time.Now().UTC().Format("2006-01-02 15:04:05.000000"))},
	}}, metav1.CreateOptions{}))
	readOnly(t, env).Run("yield", "reports", "--yes").Exits(1).Says("Python client keeps working.*pod was not found.*--force")
}

func TestANodesNameIsNeverWrittenAsAnIdentity(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	nodes := []lab.Node{{Name: env.Namespace + "-1"}, {Name: env.Namespace + "-2"}}
	pods := env.Deployment(lab.DeploymentOptions{
		Name: "planner", Replicas: 2, Nodes: nodes, Pod: lab.PodOptions{Program: idle},
		EditTemplate: func(template *corev1.PodTemplateSpec) { template.Spec.HostNetwork = true },
	}).Pods
	putLease(t, env, metav1.ObjectMeta{Name: "planner"}, nodes[0].Name+uuidSuffix)
	plugin := readOnly(t, env)
	plugin.Run("yield", "planner", "--yes", "--force", "--to", nodes[1].Name).Exits(1).Says("the identity of " + pods[1].Name + " cannot be known")
	plugin.Run("yield", "planner", "--yes", "--force", "--to", "cp-9").Exits(1).Says("not an identity of the form NAME_UUID")
	plugin.Run("yield", "planner", "--dry-run", "--to", nodes[1].Name+uuidSuffix).Exits(0).NeverSays("Warning")
}

// leadOnce leads until it loses the lock, and then runs on without trying again, as
// Reloader does.
func leadOnce(terms *lab.Terms) lab.Program {
	return func(ctx context.Context, c *lab.Container) error {
		timings := lab.FastTimings()
		leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
			Lock: &resourcelock.LeaseLock{
				LeaseMeta: metav1.ObjectMeta{Namespace: c.Pod.Namespace, Name: "cart"}, Client: must(kubernetes.NewForConfig(c.Config)).CoordinationV1(),
				LockConfig: resourcelock.ResourceLockConfig{Identity: c.Pod.Name},
			},
			LeaseDuration: timings.LeaseDuration, RenewDeadline: timings.RenewDeadline, RetryPeriod: timings.RetryPeriod,
			Callbacks: leaderelection.LeaderCallbacks{
				OnStartedLeading: func(ctx context.Context) {
					defer terms.Begin(c.Pod.Name, c.Pod.Name)()
					<-ctx.Done()
				},
				OnStoppedLeading: func() {},
			},
		})
		return idle(ctx, c)
	}
}

func TestAFormerLeaderThatRunsOnIsNoStandby(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "cart", Terms: &lab.Terms{}}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: "cart", Replicas: 2, Pod: lab.PodOptions{Program: leadOnce(fleet.Terms)}}).Pods
	first := env.Leader(fleet)

	c := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Run("yield", "cart", "--yes", "-o", "json").Exits(0).
		Says("^Old leader: pod " + first.Name + " is still running.*second leader. Check with: kubectl logs pod/" + first.Name)
	if old := clitest.JSON[report.YieldList](c).Items[0].OldLeader; old.State != plan.OldLeaderRunning || old.Check == "" {
		t.Errorf("the old leader is %+v", old)
	}

	plugin := readOnly(t, env)
	plugin.Run("yield", "cart", "--yes").Exits(1).Says("no standby that is sure to take over: " + first.Name + " led before.*--force")
	plugin.Run("yield", "cart", "--yes", "--to", first.Name).Exits(1).Says("led before")
	plugin.Run("yield", "cart", "--force", "--dry-run").Exits(0).Says("^Standbys: +" + first.Name + ".*doubtful")
	labtest.NoOverlap(t, fleet.Terms)
}

func TestAFormerLeaderThatRestartedIsAStandby(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 2, Identity: lab.PodName, RestartDelay: 100 * time.Millisecond})
	standby := s.fleet.Standbys()[0]
	s.yield("--to", standby.Node).Exits(0).Says("^Old leader: container manager of pod " + s.leader.Name + " has restarted")
	if got := s.moved().Name; got != standby.Name {
		t.Errorf("%s leads, want %s", got, standby.Name)
	}
	s.Run("yield", "cart", "--dry-run").Exits(0).NeverSays("doubtful", "Warning")
}

func TestASplitBrainThatIsBackIsAFailure(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.Leader(s.Fleet(lab.FleetOptions{Lock: "cart", Workload: "cart-old", Kind: lab.ConfigMap}))
	s.Start("watch").Await("SplitBrain")
	s.Run("yield", "configmap/cart", "--hold", "5s", "--yes").Exits(1).Says("the split brain is back")
	s.untouched()
}

func TestLeadersInOtherNamespacesAreNamed(t *testing.T) {
	t.Parallel()
	env, other := suite.Env(t), suite.Env(t)
	nodes := []lab.Node{{Name: env.Namespace + "-1"}, {Name: env.Namespace + "-2"}, {Name: env.Namespace + "-3"}}
	for i, name := range []string{"cart", "search"} {
		pods := other.Deployment(lab.DeploymentOptions{Name: name, Replicas: 2, Nodes: []lab.Node{nodes[i], nodes[2]}, Pod: lab.PodOptions{Program: idle}}).Pods
		putLease(t, other, metav1.ObjectMeta{Name: name}, pods[0].Name)
	}
	plugin := readOnly(t, env)
	c := plugin.Run("yield", "--node", nodes[0].Name, "--yes", "-o", "json").Exits(1).
		Says("error: .* still has leaders of other namespaces", "No election of namespace "+env.Namespace, other.Namespace+"/cart. To include those: kubectl leader yield -A --node="+nodes[0].Name).NeverSays("search")
	if list := clitest.JSON[report.YieldList](c); len(list.OtherNamespaces) != 1 || list.Context == "" || !strings.HasPrefix(list.Server, "https://127.0.0.1:") {
		t.Errorf("got %+v", list)
	}
	plugin.Run("yield", "--node", nodes[0].Name, "--node", nodes[1].Name, "-A", "--dry-run").Exits(0).
		Says(`^Cluster: +context \S+, server https://127.0.0.1:`, "cart .* Planned", "search .* Planned")
	plugin.Run("yield", "--node", "no-such-node", "--node", nodes[1].Name, "-A", "--yes").Exits(1).Says("node no-such-node does not exist")
}

func TestCredentialsThatExpireBeforeTheWrite(t *testing.T) {
	// The long retry period leaves time to take the credentials away.
	s := setUp(t, lab.FleetOptions{Replicas: 2, Timings: lab.Timings{LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 3 * time.Second}})
	user := s.User(rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"*"}})
	file := filepath.Join(t.TempDir(), "credential.json")
	// It has expired already, so the plugin is run for every request.
	credential := `{"apiVersion":"client.authentication.k8s.io/v1","kind":"ExecCredential","status":{"expirationTimestamp":"2020-01-01T00:00:00Z","token":"` + user.Config.BearerToken + `"}}`
	if err := os.WriteFile(file, []byte(credential), 0o600); err != nil {
		t.Fatal(err)
	}
	watching := make(chan struct{})
	watched := sync.OnceFunc(func() { close(watching) })
	config := rest.AnonymousClientConfig(s.Proxy(lab.When(lab.Watches("leases"), func(next http.Handler) http.Handler {
		watched()
		return next
	})).Config)
	config.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
		Command: "sh", Args: []string{"-c", `cat "$0" 2>/dev/null`, file},
	}
	s.Kubeconfig = s.KubeconfigFor(config)
	c := s.yield()
	<-watching
	if err := os.Remove(file); err != nil {
		t.Fatal(err)
	}
	c.Exits(1).Says("getting credentials.*nothing was written")
	s.untouched()
}

func TestSuggestedCommandsKeepTheImpersonation(t *testing.T) {
	s := setUp(t, lab.FleetOptions{Replicas: 1})
	s.yield("--as=ops", "--as-group=system:masters", "--as-uid=7", "--as-user-extra=team=a").Exits(1).
		Says("kubectl scale .* --as ops --as-uid 7 --as-group system:masters --as-user-extra team=a")
}
