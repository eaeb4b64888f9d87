package cluster

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// byChecksum depends on all that BySpec may, and takes half of the pods.
func byChecksum(spec *corev1.PodSpec) bool {
	text := fmt.Append(nil, spec.HostNetwork, len(spec.Containers))
	for _, c := range slices.Concat(spec.Containers, spec.InitContainers) {
		text = fmt.Append(text, c.Name, c.Image, c.Command, c.Args)
	}
	return crc32.ChecksumIEEE(text)%2 == 0
}

func TestFiltersTakeTheSamePodsFromProtobuf(t *testing.T) {
	t.Parallel()
	pods := []*corev1.Pod{{}}
	for seed := range int64(40) {
		pod, _ := randomObjects(seed)
		other := pod.DeepCopy()
		other.Spec.HostNetwork = !pod.Spec.HostNetwork
		pods = append(pods, pod, other)
	}
	wanted := &selection{Filter: Filter{ByName: func(key snapshot.Key) bool { return key.Name == "a" }, BySpec: byChecksum}}
	random, i, taken := rand.New(rand.NewPCG(1, 1)), 0, 0
	const rounds = 1000
	for round := range rounds {
		i = (i + random.IntN(2)) % len(pods) // Often the same again, as replicas are.
		encoded, err := pods[i].Marshal()
		if err != nil {
			t.Fatal(err)
		}
		want := wanted.takes(pods[i])
		if got := wanted.takesProtobuf(encoded); got != want {
			t.Fatalf("round %d, pod %d: taken from protobuf: %t, want %t", round, i, got, want)
		}
		if want {
			taken++
		}
	}
	if taken < rounds/4 || taken > rounds*3/4 {
		t.Errorf("%d of %d pods were taken, which tests little", taken, rounds)
	}
}
