package collect

import (
	"context"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Most pods of a large cluster have nothing to do with any election, and keeping them
// would take most of the memory.

// manyPods is how many pods are kept whatever they are.
const manyPods = 2000

// siftPods lists all pods. Past the first few, it keeps those that the locks' names
// point to, those that show a sign of electing, and those on the host's network. The
// server takes longer over pods than over locks, so it asks before it calls awaitLocks.
func (s *reader) siftPods(ctx context.Context, awaitLocks func()) {
	sieve := sync.OnceValue(func() *sieve {
		awaitLocks()
		s.mu.Lock()
		defer s.mu.Unlock()
		return newSieve(s.snap)
	})
	seen, kept := 0, 0
	_, err := s.client.List(ctx, list(snapshot.Pods, "").Query, func(obj snapshot.Object, from snapshot.Origin) {
		seen++
		if seen <= s.manyPods || sieve().keeps(snapshot.KeyOf(obj)) || mayElect(obj) {
			kept++
			s.update(func() { s.snap.Add(obj, from) })
		}
	})
	switch {
	case err != nil:
		s.miss(snapshot.Pods, "", err)
	case kept == seen:
		s.update(func() { s.snap.Cover(snapshot.Pods, "") })
	default:
		s.update(func() { sieve().record(s.snap) })
	}
}

// mayElect reports whether a pod is on the host's network, or shows a sign of electing.
func mayElect(obj snapshot.Object) bool {
	elects := func(c corev1.Container) bool {
		return snapshot.HasElectionFlags(&c) || product.InContainer(c.Name, c.Image).Name != ""
	}
	pod, ok := obj.(*corev1.Pod)
	return ok && (pod.Spec.HostNetwork || slices.ContainsFunc(pod.Spec.Containers, elects) || slices.ContainsFunc(pod.Spec.InitContainers, elects))
}

// sieve picks, by name alone, the pods that can tell who a holder is.
type sieve struct {
	// hosts has the names that holders' pods would have, in any namespace.
	hosts sets.Set[string]
	// owners has the workloads that could have made those pods. Their other pods are the
	// standbys, and show that a missing one is gone.
	owners map[snapshot.Key][]snapshot.WorkloadRef
	// unclear has the namespaces of the locks whose holder is not named like a workload's pod.
	unclear sets.Set[string]
}

func newSieve(snap *snapshot.Snapshot) *sieve {
	v := &sieve{hosts: sets.New[string](), owners: map[snapshot.Key][]snapshot.WorkloadRef{}, unclear: sets.New[string]()}
	for key, reading := range snap.Locks {
		for _, l := range reading.Locks {
			plain := false
			for _, host := range election.Hosts(l) {
				v.hosts.Insert(host)
				for _, w := range election.PossibleOwners(snapshot.Key{Namespace: key.Namespace, Name: host}) {
					name := snapshot.Key{Namespace: w.Namespace, Name: w.Name}
					v.owners[name] = append(v.owners[name], w)
					plain = plain || w.Kind != snapshot.KindReplicaSet
				}
			}
			if l.Format != lock.FormatHeartbeat && (!plain || !l.Expires()) {
				v.unclear.Insert(key.Namespace)
			}
		}
	}
	return v
}

func (v *sieve) keeps(pod snapshot.Key) bool {
	if v.hosts.Has(pod.Name) || v.unclear.Has(pod.Namespace) {
		return true
	}
	for range 2 { // NAME-RANDOM, and a Deployment's NAME-HASH-RANDOM.
		pod.Name = pod.Name[:max(strings.LastIndexByte(pod.Name, '-'), 0)]
		if v.owners[pod] != nil {
			return true
		}
	}
	return false
}

// record notes what snap has, after all pods went through the sieve.
func (v *sieve) record(snap *snapshot.Snapshot) {
	// Kubernetes cuts a longer name short in the names of its pods.
	const longestName = 46
	snap.Record(snapshot.Scope{Resource: snapshot.Pods}, snapshot.Sifted)
	for namespace := range v.unclear {
		snap.Cover(snapshot.Pods, namespace)
	}
	for host := range v.hosts {
		snap.RecordPart(snapshot.ByName(snapshot.Pods, snapshot.Key{Name: host}), snapshot.Whole)
	}
	for _, owners := range v.owners {
		for _, w := range owners {
			if len(w.Name) <= longestName && w.Kind != snapshot.KindReplicaSet {
				snap.RecordPart(snapshot.PodsOf(w), snapshot.Whole)
			}
		}
	}
}
