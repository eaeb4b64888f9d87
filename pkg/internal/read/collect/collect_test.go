package collect_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/collect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/fakeapi"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func shop(t *testing.T) *fakeapi.Server {
	server := fakeapi.Start(t)
	server.PutPod("shop", "cart-0")
	server.PutLease("shop", "cart", "cart-0")
	return server
}

func TestAQuestionMakesOnlyTheRequestsThatItNeeds(t *testing.T) {
	for name, test := range map[string]struct {
		question election.Question
		want     string
	}{
		"locks": {election.Question{Namespace: "shop"}, "list configmaps shop/, list endpoints shop/, list leases shop/"},
		"a name": {
			election.Question{Namespace: "shop", Refs: []election.Ref{{Name: "cart"}}, Depth: election.DepthNames},
			"get configmaps shop/cart, get endpoints shop/cart, get leases shop/cart, list pods shop/",
		},
		"all namespaces": {election.Question{}, "list configmaps /, list endpoints /, list leases /, list leases kube-node-lease/"},
	} {
		server := shop(t)
		answer, err := collect.Live(t.Context(), server.Client, test.question)
		if err != nil || len(answer.Elections) != 1 || answer.Elections[0].State != election.Held {
			t.Fatalf("%s: %+v, %v", name, answer, err)
		}
		if got := strings.Join(server.Requests(), ", "); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.want)
		}
	}
}

func TestAFailedReadIsAGapOrAnError(t *testing.T) {
	for _, test := range []struct {
		resource     snapshot.Resource
		code         int
		gap, failure string
	}{
		{resource: snapshot.Pods, code: http.StatusForbidden, gap: "forbidden"},
		{resource: snapshot.Pods, code: http.StatusNotFound, gap: "404 Not Found"},
		{resource: snapshot.ConfigMaps, code: http.StatusForbidden, gap: "forbidden"},
		{resource: snapshot.Leases, code: http.StatusForbidden, failure: "plugins/rbac/read.yaml"},
		{resource: snapshot.Leases, code: http.StatusNotFound, failure: "may not be a Kubernetes API server"},
		{resource: snapshot.Leases, code: http.StatusUnauthorized, failure: "must be logged in"},
	} {
		server := shop(t)
		server.Fail(test.resource, test.code)
		answer, err := collect.Live(t.Context(), server.Client, election.Question{Namespace: "shop", Depth: election.DepthNames})
		if err != nil || test.failure != "" {
			if test.failure == "" || !strings.Contains(fmt.Sprint(err), test.failure) {
				t.Errorf("%+v: error %v", test, err)
			}
			continue
		}
		if gap, _ := answer.Snapshot.Failure(test.resource, "shop"); gap.Reason.String() != test.gap || answer.Elections[0].Leader().Condition != election.Healthy {
			t.Errorf("%+v: gap %+v, leader %+v", test, gap, answer.Elections[0].Leader())
		}
	}
}

func TestALockOfAnotherNamespaceIsReadWithItsData(t *testing.T) {
	server := shop(t)
	server.Put(snapshot.ConfigMaps, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: "kube-system", Name: "leaders"}, Data: map[string]string{"leader.id.cron": "cart-0"},
	})
	q := election.Question{Namespace: "shop", Refs: []election.Ref{{WorkloadKind: election.KindPod, Name: "cart-0"}}}
	answer, err := collect.Live(t.Context(), server.Client, q)
	if err != nil || !slices.ContainsFunc(answer.All, func(e *election.Election) bool { return e.Name == "leaders:cron" }) {
		t.Errorf("%v; requests: %v", err, server.Requests())
	}
}

func TestRereadTellsAMissingLockFromAFailedRead(t *testing.T) {
	server := shop(t)
	server.Fail(snapshot.ConfigMaps, http.StatusForbidden)
	key := func(kind lock.Kind) snapshot.LockKey {
		return snapshot.LockKey{Kind: kind, Key: snapshot.Key{Namespace: "shop", Name: "cart"}}
	}
	fresh, failed := collect.Reread(t.Context(), server.Client, sets.New(key(lock.Lease), key(lock.ConfigMap), key(lock.Endpoints)))
	if _, read := fresh[key(lock.Lease)]; !read || len(fresh) != 1 || failed[key(lock.ConfigMap)] == nil || len(failed) != 1 {
		t.Errorf("read %v, failed %v", fresh, failed)
	}
}
