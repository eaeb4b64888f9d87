package collect

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// workloadRounds look for the locks of the workloads that a question names. Besides their
// own namespace they always try those that their flags name and kube-system,
// cert-manager's default; and if that finds none, all.
func workloadRounds() []round {
	return slices.Concat(
		[]round{namedObjects},
		replicaRounds(namedWorkloads),
		[]round{likelyLocks, likelyLocks, replicaSets, eventsOfVacancies, locksAnywhere, gapsOfSearch},
	)
}

func namedObjects(k known) (needs []need) {
	for _, ref := range k.Question.Refs {
		if ref.WorkloadKind != "" {
			needs = append(needs, workload(snapshot.WorkloadRef{Kind: ref.WorkloadKind, Namespace: k.Question.Namespace, Name: ref.Name}))
		}
	}
	return needs
}

// namedWorkloads takes a pod for its workload. That of a bare pod has only a namespace.
func namedWorkloads(k known) (workloads []snapshot.WorkloadRef) {
	for _, ref := range k.Question.Refs {
		w := snapshot.WorkloadRef{Kind: ref.WorkloadKind, Name: ref.Name}
		if pod := k.Snapshot.Pods[snapshot.Key{Namespace: k.Question.Namespace, Name: ref.Name}]; pod != nil && w.Kind == election.KindPod {
			w, _ = k.PodIndex.WorkloadOf(pod)
		} else if w.Kind == "" || w.Kind == election.KindPod {
			continue
		}
		w.Namespace = k.Question.Namespace
		workloads = append(workloads, w)
	}
	return workloads
}

// likelyLocks takes a failure for a gap only in a namespace that turns out to have one of
// the elections. So it runs twice.
func likelyLocks(k known) []need {
	namespaces := sets.New(metav1.NamespaceSystem)
	consider := func(t *snapshot.Template) {
		for _, c := range t.Containers {
			if namespace, _ := c.Flag(product.LockNamespace); len(validation.IsDNS1123Label(namespace)) == 0 {
				namespaces.Insert(namespace)
			}
		}
	}
	for _, w := range namedWorkloads(k) {
		if read := k.Snapshot.Workloads[w]; read != nil {
			consider(read.Template)
		}
		for _, pod := range k.PodIndex.PodsOf(w) {
			consider(pod.Template)
		}
	}
	needs := otherLocks(sets.List(namespaces.Delete(k.Question.Namespace))...)
	for i, n := range needs {
		needs[i].optional = !slices.ContainsFunc(k.Elections, func(e *election.Election) bool { return e.Namespace == n.Namespace })
	}
	return needs
}

// replicaSets needs those of the namespace if a Deployment was not found through its
// pods' names.
func replicaSets(k known) []need {
	if !slices.ContainsFunc(k.Missing, func(err *election.NotFoundError) bool { return err.Ref.WorkloadKind == snapshot.KindDeployment }) {
		return nil
	}
	return []need{list(snapshot.ReplicaSets, k.Question.Namespace).metadataOnly().ifPossible()}
}

// eventsOfVacancies needs those that say who led last, if a name still matches nothing.
func eventsOfVacancies(k known) []need {
	if len(k.Missing) == 0 {
		return nil
	}
	return k.eventsOf(slices.DeleteFunc(slices.Clone(k.All), func(e *election.Election) bool { return !e.Troubled() }))
}

// locksAnywhere is the last resort. Only a failure for Leases is a gap in any case.
func locksAnywhere(k known) []need {
	if len(k.Missing) == 0 {
		return nil
	}
	return append(otherLocks(""), lockList(lock.Lease, ""))
}

// gapsOfSearch makes the other failures of locksAnywhere gaps, if it found nothing.
func gapsOfSearch(k known) []need {
	needs := locksAnywhere(k)
	for i := range needs {
		needs[i].optional = false
	}
	return needs
}
