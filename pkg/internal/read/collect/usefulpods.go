package collect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Most pods of a large cluster have nothing to do with any election. This file keeps
// them out of the snapshot, and reads a namespace whole where that could change a verdict.

// manyPods is how many pods are kept whatever they are.
const manyPods = 2000

// listUsefulPods lists all pods. Past the first few, it keeps those that the locks' names
// point to, those that show a sign of electing, and those on the host's network.
func (s *reader) listUsefulPods(ctx context.Context, filter *podFilter) {
	type program struct{ container, image string }
	var (
		seen, kept int
		products   = map[program]bool{}
	)
	elects := func(c corev1.Container) bool {
		key := program{c.Name, c.Image}
		if _, known := products[key]; !known {
			products[key] = product.InContainer(c.Name, c.Image).Name != ""
		}
		return products[key] || snapshot.HasElectionFlags(&c)
	}
	byName := func(pod snapshot.Key) bool {
		seen++
		return seen <= s.manyPods || filter.wants(pod) || filter.unclear.Has(pod.Namespace)
	}
	bySpec := func(spec *corev1.PodSpec) bool {
		return spec.HostNetwork || slices.ContainsFunc(spec.Containers, elects) || slices.ContainsFunc(spec.InitContainers, elects)
	}
	q := cluster.Query{Resource: snapshot.Pods, Cached: true}
	_, err := s.client.ListPods(ctx, q, byName, bySpec, func(obj snapshot.Object, from snapshot.Origin) {
		kept++
		s.add(obj, from)
	})
	s.recordList(q, err)
	s.update(func() {
		switch {
		case err != nil:
			s.pods[""] = unlisted
		case kept == seen:
			s.pods[""] = fromCache
		default:
			s.pods[""], s.usefulFor = useful, filter
			for namespace := range filter.unclear {
				s.pods[namespace] = fromCache
			}
		}
	})
}

// hasAllPodsOf reports whether listUsefulPods has kept every pod of a workload.
func (s *reader) hasAllPodsOf(w snapshot.WorkloadRef) bool {
	// Kubernetes cuts a longer name short in the names of its pods.
	const longestName = 46
	return s.usefulFor != nil && len(w.Name) <= longestName && s.usefulFor.owners.Has(snapshot.Key{Namespace: w.Namespace, Name: w.Name}) &&
		(w.Kind == snapshot.KindDeployment || w.Kind == snapshot.KindStatefulSet || w.Kind == snapshot.KindDaemonSet)
}

// completePods reads the other pods of each namespace in which an election is more than
// one workload taking turns with its lock.
func (s *reader) completePods(ctx context.Context) {
	if s.podsIn("") != useful {
		return
	}
	a, namespaces := s.answer(), sets.New[string]()
	for _, e := range a.Elections {
		own := e.Primary().Who.Workload
		if e.State != election.Held || !s.hasAllPodsOf(own) ||
			slices.ContainsFunc(e.Locks, func(l *election.Lock) bool { return l.Who.Workload != own }) ||
			slices.ContainsFunc(a.PodIndex.FormerLeaders(e), func(former election.FormerLeader) bool { return former.Workload != own }) {
			namespaces.Insert(e.Namespace, own.Namespace)
		}
	}
	if s.q.Depth >= election.DepthLogs {
		for _, v := range a.Vacancies() {
			namespaces.Insert(v.Workload.Namespace)
		}
	}
	partial := slices.DeleteFunc(sets.List(namespaces), func(namespace string) bool { return namespace == "" || s.podsIn(namespace) >= fromCache })
	if len(partial) > fewObjects {
		partial = []string{""}
	}
	s.listPods(ctx, partial...)
}
