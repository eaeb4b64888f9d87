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
	for holders, want := range map[int]int{2 * hashesAtOnce: 2, 2*hashesAtOnce + 1: 3, manyHashes + 1: 1} {
		server := fakeapi.Start(t)
		server.Date = time.Now() // However slow the test is, no lock expires.
		for i := range holders {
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
		if len(requests) != want || len(s.snap.Pods) != holders {
			t.Errorf("%d holders: read %d pods in %d requests, want %d requests", holders, len(s.snap.Pods), len(requests), want)
		}
	}
}
