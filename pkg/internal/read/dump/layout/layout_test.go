package layout_test

import (
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/dump/layout"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const uid = "0d1c4697-03cc-42a9-b751-9105f467afbd"

func TestLogsOfPods(t *testing.T) {
	t.Parallel()
	for path, previous := range map[string]bool{
		"a/namespaces/shop/pods/cart-0/my-app/my-app/logs/current.log":                          false,
		"namespaces/shop/pods/cart-0/my-app/my-app/logs/previous.insecure.log":                  true,
		"namespaces/shop/pods/cart-0/my-app/my-app/logs/rotated/0.log.20260310-120000.gz":       false,
		"config/pod/shop/logs/cart-0/my-app_previous.log":                                       true,
		"conditional/namespaces/shop/pods/cart-0/containers/my-app/logs/last-50-lines.log":      false,
		"b.tar.gz/b/cluster-resources/pods/logs/shop/cart-0/my-app.log":                         false,
		"cluster-resources/pods/logs/shop/cart-0/my-app-previous.log":                           true,
		"logs/shop/cart-0/my-app.log":                                                           false,
		"logs/shop/cart-0/my-app.log.1":                                                         true,
		"logs/node/pods/shop_cart-0_" + uid + "/my-app/3.log.20260310-120000.gz":                false,
		"logs/node/containers/cart-0_shop_my-app-" + strings.Repeat("0a", 32) + ".log-20260310": false,
	} {
		f := layout.Of(path)
		if f.Content != layout.Log || f.Pod.String() != "shop/cart-0" || f.Container != "my-app" || f.Previous != previous {
			t.Errorf("%s is %+v", path, f)
		}
	}
}

func TestObjects(t *testing.T) {
	t.Parallel()
	for path, want := range map[string]snapshot.Scope{
		"namespaces/shop/core/pods.yaml":                       {Resource: snapshot.Pods, Namespace: "shop"},
		"namespaces/shop/coordination.k8s.io/leases/cart.yaml": {Resource: snapshot.Leases, Namespace: "shop"},
		"namespaces/shop/pods/events/events.yaml":              {Resource: snapshot.Pods},
		"config/node/node-1.json":                              {Resource: snapshot.Nodes},
		"cluster-resources/clusterRoleBindings.json":           {Resource: snapshot.ClusterRoleBindings},
		"cluster-resources/jobs/shop.json":                     {Namespace: "shop"},
		"yamls/namespaced/shop/v1/endpoints.yaml":              {Resource: snapshot.Endpoints, Namespace: "shop"},
		"shop/events.json":                                     {Resource: snapshot.Events},
	} {
		if f := layout.Of(path); f.Content != layout.Objects || f.Scope != want {
			t.Errorf("%s is %+v", path, f)
		}
	}
}

func TestOtherFiles(t *testing.T) {
	t.Parallel()
	for want, paths := range map[layout.Content][]string{
		layout.Text:    {"a.YAML", "a.json.gz", "a.txt", "a.csv", "a.log.1", "a.log-20260310.xz", "a.log.2026-03-10", "shop/cart-0/logs.txt"},
		layout.Archive: {"a.tgz", "a.tar.xz", "nodes/node-1.zip"},
		layout.Times:   {"a/timestamp", "metadata.yaml"},
		layout.Other:   {"a.html", "a.gz", "a.logo", "insights-data/insights-operator/a.tar.gz", "namespaces/shop/core/secrets.yaml", "nodes/node-1.zip/node-1/configs/a.yaml"},
	} {
		for _, path := range paths {
			if got := layout.Of(path).Content; got != want {
				t.Errorf("%s has the content %d, want %d", path, got, want)
			}
		}
	}
}

func TestRotatedFilesAreOneStream(t *testing.T) {
	t.Parallel()
	for _, current := range []string{"a.log", "shop_cart-0_" + uid + "/my-app/0.log"} {
		for _, suffix := range []string{"", ".1", "-20260310", ".20260310-120000.gz"} {
			if got := layout.Of(current + suffix).Stream; got != current {
				t.Errorf("the stream of %s is %s", current+suffix, got)
			}
		}
	}
}
