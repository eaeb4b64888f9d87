package read_test

import (
	"crypto/rand"
	"regexp"
	"strings"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestListNamesTheLeaderOfEachKindOfLock(t *testing.T) {
	env, plugin := setUp(t)
	for kind, column := range map[lab.LockKind]string{
		lab.Lease: "Lease", lab.ConfigMap: "ConfigMap", lab.Endpoints: "Endpoints", lab.ConfigMapLease: "Lease,ConfigMap", lab.EndpointsLease: "Lease,Endpoints",
	} {
		leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: string(kind), Kind: kind, Replicas: 2, Timings: lab.DefaultTimings()}))
		plugin.Run("ls", string(kind)).Exits(0).Says(`^NAME +LOCK +LEADER +RENEWED +TRANSITIONS +STATE$`, "^"+string(kind)+" +"+column+" +"+leader.Name+` +\ds +0 +Held$`)

		got := clitest.JSON[elections](plugin.Run("ls", string(kind), "-o", "json")).Items[0]
		if h := got.Leader; h.Pod != leader.Name || h.Identity != leader.Term.Identity || h.Node != leader.Node ||
			h.Workload != "deployment/"+string(kind) || !strings.HasPrefix(h.Zone, "zone-") || len(got.Standbys) != 1 {
			t.Errorf("%s: leader %+v, standbys %+v", kind, h, got.Standbys)
		}
	}
}

func TestListShowsASplitBrainAndWhatIsLeftOfIt(t *testing.T) {
	env, plugin := setUp(t)
	old := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1})
	current := env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1})
	both := env.Leader(current).Name + "," + env.Leader(old).Name
	eventually(t, plugin, []string{"ls"}, `^cart +Lease,ConfigMap +`+both+` .* SplitBrain$`)
	if got := clitest.JSON[elections](plugin.Run("ls", "-o", "json")).Items[0]; got.Leader != nil {
		t.Errorf("a split brain has the leader %+v", got.Leader)
	}

	old.Stop()
	eventually(t, plugin, []string{"ls"}, `^cart +Lease,ConfigMap +`+both+` \(stale\) .* Held$`)
	current.Stop()
	eventually(t, plugin, []string{"ls"}, `<none> \(was `+current.Pods[0].Name+`\).* Expired$`)
}

func TestListShowsAMultilockNewcomerAsDisputed(t *testing.T) {
	env, plugin := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	newcomer := env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMapLease, Replicas: 1, Timings: lab.DefaultTimings()})
	eventually(t, plugin, []string{"ls"}, newcomer.Pods[0].Name+`.* Disputed$`)
}

func TestListDoesNotTrustTheHoldersClock(t *testing.T) {
	env, plugin := setUp(t)
	for name, offset := range map[string]time.Duration{"behind": -time.Hour, "ahead": time.Hour} {
		fleet := env.Fleet(lab.FleetOptions{Lock: name, ClockOffset: offset, Replicas: 1})
		env.Leader(fleet)
		plugin.Run("ls", name).Says(` \ds +0 +Held$`)
		fleet.Stop()
	}
	eventually(t, plugin, []string{"ls"}, `^ahead .* Expired$`, `^behind .* Expired$`)
}

func TestListOutputs(t *testing.T) {
	env, plugin := setUp(t)
	plugin.Run("ls").Exits(0).Says("No elections found in " + env.Namespace + " namespace.*-A")
	plugin.Run("ls", "-o", "json").Exits(0).Says(`"items": \[\]`)

	putPod(t, env, "a-0")
	putLease(t, env, "a", "a-0", func(l *coordinationv1.Lease) {
		l.Labels, l.Spec.LeaseTransitions = map[string]string{"app": "a"}, ptr.To(int32(10))
	})
	putLease(t, env, "b", "", func(l *coordinationv1.Lease) { l.Spec.LeaseTransitions = ptr.To(int32(9)) })
	putLease(t, env, "beat", "x", func(l *coordinationv1.Lease) { l.Spec.AcquireTime, l.Spec.LeaseTransitions = nil, nil })
	for args, want := range map[string]string{
		"ls -o name": "lease.coordination.k8s.io/a\nlease.coordination.k8s.io/b\n",
		"list -o name lease.coordination.k8s.io/b":                         "lease.coordination.k8s.io/b\n",
		"ls -o name -l app=a":                                              "lease.coordination.k8s.io/a\n",
		"ls -o name --state released":                                      "lease.coordination.k8s.io/b\n",
		"ls -o jsonpath={.items[*].state} --all":                           "Held Released Heartbeat",
		"ls -o jsonpath={..metadata.name} --sort-by .locks[0].transitions": "b a",
		"ls a -o go-template={{range.items}}{{.leader.pod}}{{end}}":        "a-0",
		"ls -o custom-columns=N:.metadata.name,NODE:leader.node":           "N   NODE\na   node-1\nb   <none>\n",
		"ls -o custom-columns=N:.metadata.name --no-headers":               "a\nb\n",
	} {
		if got := plugin.Run(strings.Fields(args)...).Exits(0).Stdout(); got != want {
			t.Errorf("%s: got %q, want %q", args, got, want)
		}
	}
	plugin.Run("ls", "-o", "yaml").Says(`^kind: List$`, `^- apiVersion: kubectl-leader/v1$`, `^  state: Released$`)
	plugin.Run("ls", "-o", "wide").Says(`STATE +NODE +ZONE +WORKLOAD +HELD FOR +DURATION +IDENTITY$`, `^a .* node-1 .* 60m +a-0$`)
	plugin.Run("ls", "--no-headers").NeverSays("NAME", "beat", "\x1b", " $")
	plugin.Run("ls", "--color=always").Says("\x1b\\[32mHeld")
	plugin.Run("ls", "-A").Says(`^NAMESPACE +NAME`, "^"+env.Namespace+" +a +Lease").NeverSays("apiserver-")
	plugin.Run("ls", "-A", "--all").Says(`^kube-system +apiserver-.* Heartbeat$`)
	plugin.Run("ls", "beat").Exits(1).Says("not an election .*--all")
	plugin.Run("watch", "beat").Exits(1).Says("not an election")
	plugin.Run("ls", "--sort-by", ".nothing").Exits(1).Says("no item has the field")
}

func TestListSuggestsNearNames(t *testing.T) {
	env, plugin := setUp(t)
	// Names are suggested from all namespaces, so this one must be unlike any other test's.
	id := strings.ToLower(rand.Text())
	name := "inventory-" + id
	putLease(t, env, name, "x")
	plugin.Run("ls", "inventroy-"+id).Exits(1).Says(`"inventroy-` + id + `" not found .*did you mean ` + name + `\?`)
	eventually(t, plugin, []string{"ls", name, "-n", "default"}, "did you mean "+name+" -n "+env.Namespace).Exits(1)
	plugin.Run("ls", name, "zzzzzz").Exits(1).Says("^"+name+" .* Held$", `"zzzzzz" not found`)
}

func TestOneBadRecordHidesNothing(t *testing.T) {
	env, plugin := setUp(t)
	putLease(t, env, "good", "x")
	putConfigMap(t, env, corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "bad", Annotations: map[string]string{annotation: `{"holderIdentity":`}}})
	plugin.Run("ls").Exits(0).Says(`^bad +ConfigMap +<unknown> .* Unknown$`, `^good .* Held$`, `Warning: .*configmap/bad cannot be decoded: .*not JSON`)
}

func TestControlCharactersNeverReachTheTerminal(t *testing.T) {
	env, plugin := setUp(t)
	const holder = "a\x1b[2J\r\nb\u009b\u202e\x7f\a"
	putLease(t, env, "evil", holder)
	unsafe := regexp.MustCompile("[\x1b\r\u009b\u202e\x7f\a]|\nb")
	for _, args := range []string{
		"ls", "ls -o wide", "ls -o json", "ls -o yaml", "ls -o kyaml", "ls -o jsonpath={..holder}", "ls -o go-template={{.}}", "ls -o custom-columns=H:..holder",
		"describe evil", "who evil", "yield evil --dry-run", "yield evil --expect x",
	} {
		if c := plugin.Run(strings.Fields(args)...); unsafe.MatchString(c.Stdout()+c.Stderr()) || !strings.Contains(c.Stdout()+c.Stderr(), "[2J") {
			t.Errorf("%q", c)
		}
	}
	if got := clitest.JSON[elections](plugin.Run("ls", "-o", "json")).Items[0].Leader.Identity; got != holder {
		t.Errorf("JSON has %q", got)
	}
	if c := plugin.Start("watch").Await("Held").Interrupt(); unsafe.MatchString(c.Stdout()) {
		t.Errorf("%q", c)
	}
}

func TestListWithLeasesAlone(t *testing.T) {
	env, _ := setUp(t)
	leader := env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	plugin := clitest.Plugin{T: t, Kubeconfig: env.User(mayRead("coordination.k8s.io", "leases")).Kubeconfig}
	for _, args := range [][]string{{"ls"}, {"ls", "cart"}, {"ls", "-A"}} {
		plugin.Run(args...).Exits(0).Says(
			leader.Term.Identity+` +\ds +0 +Held$`,
			`Warning: cannot read configmaps or endpoints .*forbidden.*split brain could not be checked`,
			`Warning: cannot read pods .*could not be checked`,
		).NeverSays("gone", "unresolved")
	}
	plugin.Run("ls", "-A").Says(`cannot read leases across namespaces \(forbidden; read only in ` + env.Namespace)
	if list := clitest.JSON[elections](plugin.Run("ls", "-o", "json")); len(list.NotChecked) < 3 || list.Items[0].Leader.Match != election.NotChecked {
		t.Errorf("JSON hides what was not checked: %+v", list)
	}
	plugin.Run("ls", "-n", "default").Exits(1).Says("cannot list leases .*forbidden")
}

func TestAllNamespacesFindsThoseThatMayBeRead(t *testing.T) {
	env, _ := setUp(t)
	other := suite.Env(t)
	putLease(t, env, "here", "x")
	putLease(t, other, "there", "x")
	read := []rbacv1.PolicyRule{mayRead("coordination.k8s.io", "leases"), mayRead("", "configmaps", "endpoints", "pods")}
	user := must(env.NewUser(t.Context(),
		lab.Grant{Namespace: env.Namespace, Rules: read}, lab.Grant{Namespace: other.Namespace, Rules: read}, lab.Grant{Rules: []rbacv1.PolicyRule{mayRead("", "namespaces")}}))
	plugin := clitest.Plugin{T: t, Kubeconfig: user.Kubeconfig}
	plugin.Run("ls", "-A").Exits(0).Says(" here ", " there ", "read only in .*"+other.Namespace)

	watch := plugin.Start("watch", "-A").Await("/there +Held", "read only in")
	putLease(t, other, "later", "y")
	watch.Await("/later +Elected")
}
