package cluster

import (
	"reflect"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/randfill"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

type message interface {
	snapshot.Object
	Marshal() ([]byte, error)
}

func snapshotOf(t testing.TB, r snapshot.Resource, encoded []byte) *snapshot.Snapshot {
	t.Helper()
	obj, err := decodeProtobuf(encoded, NewObject(r))
	if err != nil {
		t.Fatal(err)
	}
	snap := snapshot.New()
	snap.Add(obj, snapshot.Origin{})
	return snap
}

// randomObjects returns a pod and a node in which every field may be set, also to the
// values that a snapshot looks for.
func randomObjects(seed int64) (*corev1.Pod, *corev1.Node) {
	words := []string{"a", "b", "Ready", "True", "DeletionByPodGC", "Always", "Never", "--leader-elect", corev1.LabelTopologyZone, "leader election lost"}
	filler := randfill.NewWithSeed(seed).NilChance(0.2).NumElements(1, 3).Funcs(
		func(text *string, c randfill.Continue) { *text = words[c.Intn(len(words))] },
		func(kind *corev1.PodConditionType, _ randfill.Continue) { *kind = corev1.PodReady },
		func(kind *corev1.NodeConditionType, _ randfill.Continue) { *kind = corev1.NodeReady },
		func(policy *corev1.RestartPolicy, _ randfill.Continue) { *policy = corev1.RestartPolicyNever },
		func(policy *corev1.ContainerRestartPolicy, _ randfill.Continue) {
			*policy = corev1.ContainerRestartPolicyAlways
		},
	)
	pod, node := &corev1.Pod{}, &corev1.Node{}
	filler.Fill(pod)
	filler.Fill(node)
	return pod, node
}

func TestTrimmingChangesNoSnapshot(t *testing.T) {
	t.Parallel()
	for seed := range int64(100) {
		pod, node := randomObjects(seed)
		for r, obj := range map[snapshot.Resource]message{snapshot.Pods: pod, snapshot.Nodes: node} {
			whole, err := obj.Marshal()
			if err != nil {
				t.Fatal(err)
			}
			if !reflect.DeepEqual(snapshotOf(t, r, fieldsToKeep(r).trim(nil, whole)), snapshotOf(t, r, whole)) {
				t.Fatalf("seed %d: a snapshot takes a field of %s that fieldsToKeep leaves out", seed, r)
			}
			if _, err := decodeProtobuf(fieldsToKeep(r).trim(nil, whole[:len(whole)-1]), NewObject(r)); err == nil {
				t.Fatalf("seed %d: trimming hides that one of the %s is cut short", seed, r)
			}
		}
	}
}

func BenchmarkDecodePod(b *testing.B) {
	pod, _ := randomObjects(1)
	whole, err := pod.Marshal()
	if err != nil {
		b.Fatal(err)
	}
	kept := fieldsToKeep(snapshot.Pods)
	for name, prepare := range map[string]func() []byte{"whole": func() []byte { return whole }, "trimmed": func() []byte { return kept.trim(nil, whole) }} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := decodeProtobuf(prepare(), NewObject(snapshot.Pods)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
