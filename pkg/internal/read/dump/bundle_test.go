package dump_test

import (
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// eachWay checks a bundle as a folder, and as archives.
func eachWay(t *testing.T, files map[string]string, check func(*dump.Dump)) {
	t.Helper()
	check(mustRead(t, dump.Input{Paths: []string{folderOf(t, files)}, Recursive: true}))
	check(read(t, tarOf(t, files)))
	check(read(t, zipOf(t, files)))
}

func TestStatedTimes(t *testing.T) {
	t.Parallel()
	const mustGather = "2026-03-10 13:00:00.25 +0100 CET m=+1.65\n2026-03-10 13:10:00.5 +0100 CET m=+601.9\n"
	for name, test := range map[string]struct {
		path, text string
		age        time.Duration
		want       string
	}{
		"before the start":      {"a/timestamp", mustGather, time.Minute, "cart Expired cart-0"},
		"at the start":          {"a/timestamp", mustGather, time.Second, "cart Held cart-0"},
		"in the middle":         {"a/timestamp", mustGather, -5 * time.Minute, "cart Unknown cart-0"},
		"at the end":            {"a/timestamp", mustGather, -10 * time.Minute, "cart Held cart-0"},
		"of another bundle":     {"b/timestamp", mustGather, time.Minute, "cart Unknown cart-0"},
		"Rancher's":             {"a/metadata.yaml", "bundlecreatedat: \"2026-03-10T12:00:00Z\"\n", time.Minute, "cart Expired cart-0"},
		"a dump with that name": {"a/metadata.yaml", lease("tax", "tax-0", 0), 0, bothHeld},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			eachWay(t, map[string]string{test.path: test.text, "a/shop/cart.yaml": lease("cart", "cart-0", test.age)}, func(d *dump.Dump) {
				wantVerdicts(t, d, test.want)
			})
		})
	}
}

func TestAnArchiveInABundleMayBeOlder(t *testing.T) {
	t.Parallel()
	files := map[string]string{"timestamp": "2026-03-10 13:00:00 +0000 UTC\n", "earlier.tar": tarOf(t, twoLeases())}
	eachWay(t, files, func(d *dump.Dump) { wantVerdicts(t, d, bothHeld) })
}

func TestErrorsOfKubectlMatterOnlyInADump(t *testing.T) {
	t.Parallel()
	const failures = "Error from server (Forbidden): no\nerror: no\n"
	eachWay(t, map[string]string{"stderr.log": failures, "dump.yaml": failures + lease("cart", "x", 0)}, func(d *dump.Dump) {
		if wantWarning(t, d, "dump.yaml: line 1 is an error from kubectl"); len(d.Warnings) != 1 {
			t.Errorf("warnings are %q", d.Warnings)
		}
	})
}

func TestPodsWithoutAKind(t *testing.T) {
	t.Parallel()
	const pod = `{"metadata": {"name": "cart-0", "namespace": "shop"}, "spec": {"nodeName": "node-1", "hostNetwork": true, "containers": [{"name": "c"}]}}`
	const internal = `{"selfLink": "/api/v1/namespaces/shop/pods", "Items": [{"name": "cart-0", "namespace": "shop", "selfLink": "/api/v1/namespaces/shop/pods/cart-0",
		"Spec": {"NodeName": "node-1", "SecurityContext": {"HostNetwork": true}, "Containers": [{"Name": "c"}]}}]}`
	for path, text := range map[string]string{
		"config/pod/shop/cart-0.json":      pod,
		"cluster-resources/pods/shop.json": "[" + pod + "]",
		"shop/pods.json":                   `{"metadata": {}, "items": [` + pod + `]}`,
		"old-cluster-info.txt":             internal,
	} {
		eachWay(t, map[string]string{path: text, "unknown.json": "[" + strings.Replace(pod, "cart-0", "other", 1) + "]"}, func(d *dump.Dump) {
			wantWarning(t, d, "")
			if pod := d.Snapshot.Pods[snapshot.Key{Namespace: "shop", Name: "cart-0"}]; pod == nil || pod.Node != "node-1" || !pod.HostNetwork || len(d.Snapshot.Pods) != 1 {
				t.Errorf("%s: pods are %+v", path, d.Snapshot.Pods)
			}
		})
	}
}

func TestNullIsAHolderUnlessTheCollectorWritesIt(t *testing.T) {
	t.Parallel()
	leases := list(lease("cart", `"null"`, 0))
	telling := pod("shop", "a") + "status: {conditions: [{lastProbeTime: \"null\"}]}\n"
	for want, bundles := range map[string][]map[string]string{
		"cart Unknown null": {{"a.yaml": leases}},
		"cart Released":     {{"a.yaml": leases, "b.yaml": telling}, {"b.yaml": leases, "a.yaml": telling}, {"yamls/namespaced/shop/coordination.k8s.io/v1/leases.yaml": leases}},
	} {
		for _, files := range bundles {
			eachWay(t, files, func(d *dump.Dump) {
				wantVerdicts(t, d, want)
				wantWarning(t, d, "")
			})
		}
	}
}

func TestWhatABundleCovers(t *testing.T) {
	t.Parallel()
	const (
		binding = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: b, namespace: shop}\n"
		empty   = "apiVersion: v1\nitems: []\nkind: List\n"
	)
	for _, test := range []struct {
		path, text string
		resource   snapshot.Resource
		want       bool
	}{
		{"rbac.yaml", list(binding), snapshot.RoleBindings, true},
		{"b.yaml", binding, snapshot.RoleBindings, false},
		{"namespaces/shop/rbac.authorization.k8s.io/rolebindings.yaml", list(binding), snapshot.RoleBindings, false},
		{"cluster-resources/rolebindings/shop.json", asJSON(list(binding)), snapshot.RoleBindings, false},
		{"s.yaml", "apiVersion: v1\nkind: Service\nmetadata: {name: s, namespace: shop}\n", snapshot.Services, false},
		{"yamls/namespaced/shop/v1/pods.yaml", empty, snapshot.Pods, true},
		{"yamls/namespaced/shop/metrics.k8s.io/v1beta1/pods.yaml", empty, snapshot.Pods, false},
		{"pods.json", asJSON(empty), snapshot.Pods, false},
	} {
		eachWay(t, map[string]string{test.path: test.text, "lease.yaml": lease("cart", "x", 0)}, func(d *dump.Dump) {
			if got := d.Snapshot.Covers(test.resource, "shop"); got != test.want {
				t.Errorf("%s: covered is %t", test.path, got)
			}
		})
	}
}

func TestAManifestDoesNotReplaceTheObject(t *testing.T) {
	t.Parallel()
	object := pod("shop", "cart-0") + "  resourceVersion: \"7\"\nspec: {nodeName: node-1}\n"
	for _, texts := range [][]string{{object, pod("shop", "cart-0")}, {pod("shop", "cart-0"), object}} {
		d := readFolder(t, append(texts, lease("cart", "cart-0", 0))...)
		if who := election.Ask(d.Snapshot, election.Question{}).All[0].Primary().Who; who.Node != "node-1" {
			t.Errorf("the holder is %+v", who)
		}
	}
}
