package collect

import (
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// podFilter picks, by name alone, the pods of a cluster that can tell who a holder is.
// They are usually few, and decoding the others would take most of the time.
type podFilter struct {
	// ready is closed once the locks are known. The list of pods may be asked for
	// before that, since the server takes longer over it.
	ready chan struct{}
	// hosts has the names that holders' pods would have, in any namespace. It is nil
	// if every pod is wanted.
	hosts sets.Set[string]
	// owners has the workloads that could have made those pods. Their other pods
	// show that a missing one is gone.
	owners sets.Set[snapshot.Key]
	// unclear has the namespaces of the locks whose holder is not named like a workload's pod.
	unclear sets.Set[string]
	// hashed has the holders that are named like a Deployment's pod, and hashes the
	// revisions in those names. others counts the rest.
	hashed sets.Set[snapshot.Key]
	hashes sets.Set[string]
	others int
}

func (f *podFilter) fill(readings map[snapshot.LockKey]snapshot.Reading) {
	n := len(readings)
	f.hosts, f.owners, f.unclear = make(sets.Set[string], n), make(sets.Set[snapshot.Key], 2*n), sets.New[string]()
	f.hashed, f.hashes = make(sets.Set[snapshot.Key], n), make(sets.Set[string], n)
	for key, reading := range readings {
		for _, l := range reading.Locks {
			plain, hashed := false, false
			for _, host := range election.Hosts(l) {
				f.hosts.Insert(host)
				for _, w := range election.PossibleOwners(snapshot.Key{Namespace: key.Namespace, Name: host}) {
					f.owners.Insert(snapshot.Key{Namespace: w.Namespace, Name: w.Name})
					plain = plain || w.Kind != snapshot.KindReplicaSet
					if w.Kind == snapshot.KindDeployment {
						hashed = true
						f.hashed.Insert(snapshot.Key{Namespace: key.Namespace, Name: host})
						f.hashes.Insert(host[len(w.Name)+1 : strings.LastIndexByte(host, '-')])
					}
				}
			}
			if l.Format != lock.FormatHeartbeat && l.Holder != "" && !hashed {
				f.others++
			}
			if l.Format != lock.FormatHeartbeat && (!plain || !l.Expires()) {
				f.unclear.Insert(key.Namespace)
			}
		}
	}
}

func (f *podFilter) wants(pod snapshot.Key) bool {
	if <-f.ready; f.hosts == nil || f.hosts.Has(pod.Name) {
		return true
	}
	for range 2 { // NAME-RANDOM, and a Deployment's NAME-HASH-RANDOM.
		if pod.Name = pod.Name[:max(strings.LastIndexByte(pod.Name, '-'), 0)]; f.owners.Has(pod) {
			return true
		}
	}
	return false
}
