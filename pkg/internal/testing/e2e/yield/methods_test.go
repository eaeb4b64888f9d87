package yield_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/tools/leaderelection"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// putSample creates a written sample in the test's namespace, or in kube-system if
// that is part of what makes it what it is.
func putSample(t *testing.T, env *labtest.Env, name string) lock.Object {
	t.Helper()
	decoded, _, err := scheme.Codecs.UniversalDeserializer().Decode(must(os.ReadFile(filepath.Join("../../../../../testdata/samples/written", name+".yaml"))), nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	obj := decoded.(lock.Object)
	if obj.GetNamespace() != metav1.NamespaceSystem {
		obj.SetNamespace(env.Namespace)
	}
	switch o := obj.(type) {
	case *coordinationv1.Lease:
		return must(env.Client.CoordinationV1().Leases(o.Namespace).Create(t.Context(), o, metav1.CreateOptions{}))
	case *corev1.ConfigMap:
		return must(env.Client.CoreV1().ConfigMaps(o.Namespace).Create(t.Context(), o, metav1.CreateOptions{}))
	}
	t.Fatalf("%s is a %T", name, obj)
	return nil
}

func TestProductsThatAreRefused(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{}) // It writes to kube-system.
	plugin := readOnly(t, env)
	for sample, reason := range map[string]string{
		"patroni-configmap": "kubectl exec -it pod/users-db-1 -n .* -- patronictl switchover users-db", "flink": "JobManager",
		"pekko-native-lease": "Pekko", "not-longhorn-share-manager": "Longhorn", "not-konnectivity": "not an election",
	} {
		obj := putSample(t, env, sample)
		plugin.Run("yield", obj.GetName(), "-n", obj.GetNamespace(), "--yes", "--force").Exits(1).Says(reason).NeverSays("--force")
		plugin.Run("prune", obj.GetName(), "-n", obj.GetNamespace(), "--yes").Exits(1).Says("refusing to prune")
	}
	for sample, reason := range map[string]string{"k3s": "server process", "kube-vip": "virtual IP", "cilium-l2": "unanswered"} {
		args := []string{"yield", putSample(t, env, sample).GetName(), "-n", metav1.NamespaceSystem}
		plugin.Run(append(args, "--yes")...).Exits(1).Says(reason + ".*--force")
		plugin.Run(append(args, "--force", "--dry-run")...).Exits(0).Says("Warning: .*" + reason)
	}
}

func TestTheFenceSpeaksEachDialect(t *testing.T) {
	for sample, want := range map[string]string{
		"fabric8-configmap": `"leaseDuration":"PT\d+S","acquireTime":"2026-03-10T09:15:04.218733Z","renewTime":"2026-03-10T12:00:\d\d\.\d{6}Z"`,
		"python-client":     `"leaseDurationSeconds": "\d+", "acquireTime": "2026-03-10 10:15:04.218733", "renewTime": "2026-03-10 13:00:\d\d\.\d{6}"`,
		"istio-configmap":   `"holderKey":"default","leaseDurationSeconds":\d+,.*"renewTime":"2026-03-10T12:00:\d\dZ"`,
	} {
		t.Run(sample, func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			name := putSample(t, env, sample).GetName()
			clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Start("yield", name, "--yes", "--force").Await("^Blocked").Interrupt().Exits(3)
			record := must(env.Client.CoreV1().ConfigMaps(env.Namespace).Get(t.Context(), name, metav1.GetOptions{})).Annotations["control-plane.alpha.kubernetes.io/leader"]
			if !regexp.MustCompile(`^\{"holderIdentity": ?"kubectl-leader-yield_.*` + want).MatchString(record) {
				t.Errorf("the fence is %s", record)
			}
		})
	}
}

// leadForLife is operator-lib's protocol.
func leadForLife(terms *lab.Terms) lab.Program {
	return func(ctx context.Context, c *lab.Container) error {
		configMaps := must(kubernetes.NewForConfig(c.Config)).CoreV1().ConfigMaps(c.Pod.Namespace)
		if err := wait.PollUntilContextCancel(ctx, 200*time.Millisecond, true, func(ctx context.Context) (bool, error) {
			_, err := configMaps.Create(ctx, &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{
				Name: "op-lock", OwnerReferences: []metav1.OwnerReference{{APIVersion: "v1", Kind: "Pod", Name: c.Pod.Name, UID: c.Pod.UID}},
			}}, metav1.CreateOptions{})
			return err == nil, nil
		}); err != nil {
			return err
		}
		defer terms.Begin(c.Pod.Name, c.Pod.Name)()
		<-ctx.Done()
		return nil
	}
}

func TestLeaderForLifeIsEvicted(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	if err := env.StartControllers(t.Context()); err != nil {
		t.Fatal(err)
	}
	terms := &lab.Terms{}
	env.Deployment(lab.DeploymentOptions{Name: "op", Pod: lab.PodOptions{Program: leadForLife(terms)}})
	first := must(terms.Wait(t.Context(), func(lab.Term) bool { return true }))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}

	budgets := env.Client.PolicyV1().PodDisruptionBudgets(env.Namespace)
	must(budgets.Create(t.Context(), &policyv1.PodDisruptionBudget{
		ObjectMeta: metav1.ObjectMeta{Name: "strict"},
		Spec:       policyv1.PodDisruptionBudgetSpec{MinAvailable: ptr.To(intstr.FromInt32(3)), Selector: &metav1.LabelSelector{}},
	}, metav1.CreateOptions{}))
	plugin.Run("yield", "op-lock", "--yes").Exits(1).Says("PodDisruptionBudget does not allow evicting pod " + first.Pod + ".*strict.*nothing was written")
	if err := budgets.Delete(t.Context(), "strict", metav1.DeleteOptions{}); err != nil {
		t.Fatal(err)
	}

	plugin.Run("yield", "op-lock", "--yes", "--hold=1m").Exits(1).Says("cannot work")
	plugin.Run("yield", "op-lock", "--dry-run=server").Exits(0)
	if !terms.All()[0].Open() {
		t.Fatal("the leader was evicted too early")
	}
	c := plugin.Run("yield", "deploy/op", "--yes").Exits(0).Says("^Method: +evict pod " + first.Pod)
	c.Says("yielded in .*: " + must(terms.Wait(t.Context(), func(term lab.Term) bool { return term.Pod != first.Pod })).Pod)
	labtest.NoOverlap(t, terms)
}

func TestYieldNode(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	here, there := lab.Node{Name: env.Namespace + "-1", Zone: env.Namespace}, lab.Node{Name: env.Namespace + "-2", Zone: "elsewhere"}
	// lead starts a fleet whose leader is here, and then its standbys.
	lead := func(name string, standbys ...lab.Node) *lab.Fleet {
		options := lab.FleetOptions{Lock: name, Identity: lab.PodName, Replicas: 1, Nodes: []lab.Node{here}, RestartDelay: time.Hour, Terms: &lab.Terms{}}
		fleet := env.Fleet(options)
		env.Leader(fleet)
		if options.Replicas, options.Nodes = len(standbys), standbys; len(standbys) > 0 {
			env.Fleet(options)
		}
		t.Cleanup(func() { labtest.NoOverlap(t, fleet.Terms) })
		return fleet
	}
	lead("cart", there)
	lead("search", here, there)
	lone := lead("lone")
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "other", Nodes: []lab.Node{there}}))

	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	plugin.Run("yield", "--zone", here.Zone, "-A", "--dry-run").Exits(1).Says("cart .* Planned", "search .* Planned", "lone .* Refused").NeverSays("/other$")
	plugin.Run("yield", "--node", here.Name, "--yes").Exits(1).Says(
		"refusing to yield .*/lone: there is no standby", `cart .*node `+there.Name+`.* Moved`, `search .*node `+there.Name+`.* Moved`, "lone .* Refused")
	lone.Stop()
	plugin.Run("yield", "--node", "no-such-node", "--yes").Exits(1).Says(`node no-such-node does not exist`)
}

func TestLocksOfOnePodAreOneRestart(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	terms := map[string]*lab.Terms{"quick": {}, "slow": {}}
	periods := map[string]time.Duration{"quick": 300 * time.Millisecond, "slow": 1200 * time.Millisecond}
	program := func(ctx context.Context, c *lab.Container) error {
		ctx, exit := context.WithCancel(ctx)
		defer exit()
		var electors sync.WaitGroup
		for name, period := range periods {
			electors.Go(func() {
				defer exit() // Losing one lock ends the process.
				leaderelection.RunOrDie(ctx, leaderelection.LeaderElectionConfig{
					Lock: &resourcelock.LeaseLock{
						LeaseMeta: metav1.ObjectMeta{Namespace: c.Pod.Namespace, Name: name}, Client: must(kubernetes.NewForConfig(c.Config)).CoordinationV1(),
						LockConfig: resourcelock.ResourceLockConfig{Identity: c.Pod.Name},
					},
					LeaseDuration: 5 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: period,
					Callbacks: leaderelection.LeaderCallbacks{
						OnStartedLeading: func(ctx context.Context) {
							defer terms[name].Begin(c.Pod.Name, c.Pod.Name)()
							<-ctx.Done()
						},
						OnStoppedLeading: func() {},
					},
				})
			})
		}
		electors.Wait()
		return nil
	}
	options := lab.DeploymentOptions{Name: "multi", Replicas: 1, Pod: lab.PodOptions{Program: program, RestartDelay: time.Hour}}
	first := env.Deployment(options).Pods[0]
	for _, recorded := range terms {
		must(recorded.Wait(t.Context(), func(lab.Term) bool { return true }))
	}
	second := env.Deployment(options).Pods[0]

	clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Run("yield", "pod/"+first.Name, "--yes").Exits(0).
		Says("^Together:", "quick .* "+second.Name+".* Moved", "slow .* "+second.Name+".* Moved")
	for _, recorded := range terms {
		labtest.NoOverlap(t, recorded)
	}
}

// holdRoles is Spring's protocol in short: a replica takes every role whose holder's
// pod does not exist.
func holdRoles(ctx context.Context, c *lab.Container) error {
	core := must(kubernetes.NewForConfig(c.Config)).CoreV1()
	return wait.PollUntilContextCancel(ctx, 100*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		cm, err := core.ConfigMaps(c.Pod.Namespace).Get(ctx, "leaders", metav1.GetOptions{})
		if err == nil {
			_, err = core.Pods(c.Pod.Namespace).Get(ctx, cm.Data["leader.id.cron"], metav1.GetOptions{})
			if cm.Data["leader.id.cron"], cm.Data["leader.id.mail"] = c.Pod.Name, c.Pod.Name; apierrors.IsNotFound(err) {
				_, _ = core.ConfigMaps(c.Pod.Namespace).Update(ctx, cm, metav1.UpdateOptions{})
			}
		}
		return false, nil
	})
}

func TestAPodWithTwoRolesIsEvictedOnce(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	pods := env.Deployment(lab.DeploymentOptions{Name: "catalog", Replicas: 2, Pod: lab.PodOptions{Program: holdRoles}}).Pods
	must(env.Client.CoreV1().ConfigMaps(env.Namespace).Create(t.Context(), &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: "leaders"}, Data: map[string]string{"leader.id.cron": pods[0].Name, "leader.id.mail": pods[0].Name},
	}, metav1.CreateOptions{}))
	var evictions atomic.Int32
	proxy := env.Proxy(func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "/eviction") {
				evictions.Add(1)
			}
			next.ServeHTTP(w, r)
		})
	})
	clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(proxy.Config)}.Run("yield", "leaders", "--yes").Exits(0).
		Says("leaders:cron .*"+pods[1].Name+".* Moved", "leaders:mail .*"+pods[1].Name+".* Moved")
	if n := evictions.Load(); n != 1 {
		t.Errorf("%d evictions", n)
	}
}

func TestAPreferenceThatComesToNothingIsWithdrawn(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{Coordinated: true})
	leases, now := env.Client.CoordinationV1().Leases(env.Namespace), metav1.NowMicro()
	must(leases.Create(t.Context(), &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: "planner"}, Spec: coordinationv1.LeaseSpec{
		HolderIdentity: ptr.To("planner-0"), LeaseDurationSeconds: ptr.To(int32(3600)), RenewTime: &now, Strategy: ptr.To(coordinationv1.OldestEmulationVersion),
	}}, metav1.CreateOptions{}))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}

	c := plugin.Start("yield", "planner", "--yes").Await("^Asked planner-0")
	plugin.Run("ls").Says("Yielding$")
	c.Interrupt().Exits(3).Says("preferredHolder was removed again")
	if spec := must(leases.Get(t.Context(), "planner", metav1.GetOptions{})).Spec; spec.PreferredHolder != nil || *spec.HolderIdentity != "planner-0" {
		t.Errorf("the Lease is left as %v", spec)
	}
}
