package collect

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/fakeapi"
)

func TestManyHoldersTakeFewListsOfPods(t *testing.T) {
	t.Parallel()
	for _, test := range []struct{ holders, longestURL, requests int }{
		{holders: hashesAtOnce, longestURL: 15 << 10, requests: 1},
		{holders: hashesAtOnce + 1, longestURL: 15 << 10, requests: 2},
		{holders: manyHashes + 1, longestURL: 15 << 10, requests: 1},
		{holders: 600, longestURL: 8 << 10, requests: 1},
		{holders: hashesAtOnce, longestURL: 8 << 10, requests: 2}, // One is refused, and then all pods are listed.
	} {
		server := fakeapi.Start(t)
		server.LongestURL = test.longestURL
		server.Date = time.Now() // However slow the test is, no lock expires.
		for i := range test.holders {
			hash := rand.SafeEncodeString(fmt.Sprintf("%010d", i))
			pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{
				Namespace: "shop", Name: "cart-" + hash + "-bcdfg", Labels: map[string]string{appsv1.DefaultDeploymentUniqueLabelKey: hash},
			}}
			server.Put(snapshot.Pods, pod)
			server.PutLease("shop", hash, pod.Name)
		}
		s := newReader(server.Client, election.Question{Depth: election.DepthNames})
		if err := s.readLocksAndPods(t.Context()); err != nil {
			t.Fatal(err)
		}
		requests := slices.DeleteFunc(server.Requests(), func(r string) bool { return !strings.Contains(r, " pods ") })
		if len(requests) != test.requests || len(s.snap.Pods) != test.holders || len(s.snap.Gaps) > 0 {
			t.Errorf("%+v: read %d pods in %d requests, with the gaps %v", test, len(s.snap.Pods), len(requests), s.snap.Gaps)
		}
	}
}
