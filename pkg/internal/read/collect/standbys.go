package collect

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func (s *reader) readStandbys(ctx context.Context) {
	s.follow(ctx, replicaRounds(contenders)...)
	s.follow(ctx, atOnce(troubledNamespaces, candidates))

	// The version helps to tell which distribution runs a control plane without pods. Nodes
	// and field managers show that too, so a failure is no gap.
	if len(s.known().held(func(l *election.Lock) bool { return l.Who.Pod == nil && l.Product().ControlPlane })) > 0 {
		if version, err := s.client.Version(ctx); err == nil {
			s.update(func() { s.snap.ServerVersion = version })
		}
	}
}

// contenders returns the workloads in which standbys are to be found.
func contenders(k known) (workloads []snapshot.WorkloadRef) {
	for _, e := range k.Elections {
		workloads = append(workloads, k.PodIndex.Workloads(e)...)
	}
	return workloads
}

// replicaRounds get every pod of some workloads: with the rest of a small namespace, or
// else by the workload's selector, or else with the rest of a large namespace.
func replicaRounds(wanted func(known) []snapshot.WorkloadRef) []round {
	incomplete := func(k known) map[string][]snapshot.WorkloadRef {
		byNamespace := map[string][]snapshot.WorkloadRef{}
		for w := range sets.New(wanted(k)...) {
			if !k.Snapshot.Has(snapshot.PodsOf(w)) && k.mayRead(w.Namespace) {
				byNamespace[w.Namespace] = append(byNamespace[w.Namespace], w)
			}
		}
		return byNamespace
	}
	const fewSelectors = fewObjects / 4

	smallNamespaces := func(k known) (needs []need) {
		for namespace := range incomplete(k) {
			needs = append(needs, fewPods(namespace))
		}
		if len(needs) > fewObjects {
			return []need{list(snapshot.Pods, "").ifPossible()}
		}
		return needs
	}
	selectors := func(k known) (needs []need) {
		for _, workloads := range incomplete(k) {
			for _, w := range workloads {
				if len(workloads) <= fewSelectors && snapshot.ResourceOf(w.Kind).GroupVersionKind().Group == appsv1.GroupName {
					needs = append(needs, workload(w))
				}
			}
		}
		return needs
	}
	replicas := func(k known) (needs []need) {
		for namespace, workloads := range incomplete(k) {
			for _, w := range workloads {
				n := list(snapshot.Pods, namespace)
				if selector := k.selectorOf(w); selector != "" && len(workloads) <= fewSelectors {
					n = n.labelled(selector).showing(snapshot.PodsOf(w))
				}
				needs = append(needs, n)
			}
		}
		return needs
	}
	return []round{smallNamespaces, selectors, replicas}
}

// workload is optional, since its pods show well enough that a workload exists.
func workload(w snapshot.WorkloadRef) need {
	return object(snapshot.ResourceOf(w.Kind), snapshot.Key{Namespace: w.Namespace, Name: w.Name}).ifPossible()
}

// selectorOf returns a label selector for a workload's pods, or "" if none is known.
func (k known) selectorOf(w snapshot.WorkloadRef) string {
	if pods := k.PodIndex.PodsOf(w); w.Kind == election.KindStaticPod && len(pods) > 0 && pods[0].Labels[election.ComponentLabel] == w.Name {
		return labels.Set{election.ComponentLabel: w.Name}.String()
	}
	if read := k.Snapshot.Workloads[w]; read != nil {
		if selector, err := metav1.LabelSelectorAsSelector(read.Selector); err == nil {
			return selector.String()
		}
	}
	return ""
}

// troubledNamespaces needs every pod of the namespaces in which an election is more than
// one workload taking turns with its lock. Any of them may matter then.
func troubledNamespaces(k known) []need {
	if k.Snapshot.Extent(snapshot.Pods, "") == snapshot.Whole {
		return nil
	}
	namespaces := sets.New[string]()
	for _, e := range k.Elections {
		if !k.isSimple(e) {
			namespaces.Insert(e.Namespace, e.Primary().Who.PodKey.Namespace)
		}
	}
	if k.Question.Depth >= election.DepthLogs {
		for _, v := range k.Vacancies() {
			namespaces.Insert(v.Workload.Namespace)
		}
	}
	maps.DeleteFunc(namespaces, func(namespace string, _ sets.Empty) bool {
		return namespace == "" || k.Snapshot.Extent(snapshot.Pods, namespace) == snapshot.Whole || !k.mayRead(namespace)
	})
	return lists(snapshot.Pods, k.fewOrAll(namespaces, fewObjects)...)
}

func (k known) isSimple(e *election.Election) bool {
	first := e.Primary()
	own := first.Who.Workload
	switch {
	case e.State == election.Heartbeat:
		return true
	case e.State != election.Held:
		return false
	case own.IsZero():
		return first.Who.Pod == nil && first.Product().ControlPlane // A provider's, or a process on a node.
	}
	return !slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return l.Who.Workload != own }) &&
		!slices.ContainsFunc(k.PodIndex.FormerLeaders(e), func(former election.FormerLeader) bool { return former.Workload != own })
}

// candidates needs the LeaseCandidates of the namespaces that may have some.
func candidates(k known) []need {
	namespaces, coordinated := sets.New[string](), false
	for _, e := range k.Elections {
		for _, l := range e.Locks {
			coordinated = coordinated || l.Format == lock.FormatCoordinated
			// A release erases the mark of a coordinated Lease.
			if l.Format == lock.FormatCoordinated || l.Format == lock.FormatLease && l.Status == election.LockReleased {
				namespaces.Insert(e.Namespace)
			}
		}
	}
	needs := lists(snapshot.LeaseCandidates, k.fewOrAll(namespaces, fewNamespaces)...)
	for i := range needs {
		// Most clusters have none, and few roles mention them.
		needs[i].Cached, needs[i].optional = false, !coordinated
	}
	return needs
}
