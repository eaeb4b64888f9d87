package collect

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// smallNamespace is how many pods are read in one go, on the chance that they
// are all there are.
const smallNamespace = 250

// podListing says how much of a namespace's pods has been read.
type podListing int

const (
	untried    podListing = iota
	unlisted              // too many, or not allowed: they are asked for one by one
	briefly               // all that matter, but only their metadata
	useful                // whole, but only those that listUsefulPods keeps
	fromCache             // all, whole
	consistent            // all, whole and up to date
)

func listingOf(q cluster.Query) podListing {
	if q.Brief {
		return briefly
	}
	return fromCache
}

func (s *reader) podsIn(namespace string) podListing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.pods[namespace], s.pods[""])
}

// findHoldersAnywhere lists all pods only if there are so many holders that asking
// for each would cost more.
func (s *reader) findHoldersAnywhere(ctx context.Context, pods *podFilter) {
	select {
	case <-pods.ready:
	case <-s.manyLocks:
	}
	select {
	case <-s.manyLocks:
		s.listSomePods(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true, Brief: true}, pods.wants)
	default:
		s.readPods(ctx, "")
	}
}

// readPods lists the pods of a namespace, or of all, if they are few.
func (s *reader) readPods(ctx context.Context, namespace string) {
	q := cluster.Query{Resource: snapshot.Pods, Namespace: namespace}
	listing, err := s.client.ListFirst(ctx, q, smallNamespace, s.add)
	s.recordList(q, err)
	s.update(func() {
		if s.pods[namespace] = consistent; err != nil || listing.Truncated {
			s.pods[namespace] = unlisted
		}
	})
}

// listPods reads the pods of these namespaces, or of all for "", unless it has them.
func (s *reader) listPods(ctx context.Context, namespaces ...string) {
	each(namespaces, func(namespace string) {
		if s.podsIn(namespace) < fromCache {
			s.listSomePods(ctx, cluster.Query{Resource: snapshot.Pods, Namespace: namespace, Cached: true}, nil)
		}
	})
}

func (s *reader) listSomePods(ctx context.Context, q cluster.Query, wanted cluster.Filter) {
	_, err := s.client.ListSome(ctx, q, wanted, s.add)
	s.recordList(q, err)
	s.update(func() {
		if s.pods[q.Namespace] = listingOf(q); err != nil {
			s.pods[q.Namespace] = unlisted
		}
	})
}

// readReplicas makes sure that the snapshot has every pod of these workloads,
// whole. A workload without a name stands for the bare pods of its namespace.
func (s *reader) readReplicas(ctx context.Context, workloads sets.Set[snapshot.WorkloadRef]) {
	byNamespace := map[string][]snapshot.WorkloadRef{}
	for w := range workloads {
		if !s.hasAllPodsOf(w) {
			byNamespace[w.Namespace] = append(byNamespace[w.Namespace], w)
		}
	}
	each(sets.List(sets.KeySet(byNamespace)), func(namespace string) {
		if s.podsIn(namespace) == untried {
			s.readPods(ctx, namespace)
		}
		if s.podsIn(namespace) >= fromCache || !s.covers(snapshot.Pods, namespace) {
			return
		}
		all := cluster.Query{Resource: snapshot.Pods, Namespace: namespace, Cached: true}
		var queries []cluster.Query
		for _, w := range byNamespace[namespace] {
			q := all
			if len(byNamespace[namespace]) <= fewObjects/4 {
				q.Labels = s.selectorOf(ctx, w)
			}
			if q.Labels == "" {
				s.listPods(ctx, namespace)
				return
			}
			queries = append(queries, q)
		}
		each(queries, func(q cluster.Query) { s.miss(snapshot.Pods, namespace, s.list(ctx, q)) })
	})
}

func (s *reader) covers(r snapshot.Resource, namespace string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.snap.Covers(r, namespace)
}

// selectorOf returns a label selector for a workload's pods, or "" if none can
// be had.
func (s *reader) selectorOf(ctx context.Context, w snapshot.WorkloadRef) string {
	if w.Kind == election.KindStaticPod {
		return s.componentSelector(w)
	}
	resource := snapshot.ResourceOf(w.Kind)
	if resource.GroupVersionKind().Group != "apps" {
		return ""
	}
	if found, _ := s.get(ctx, cluster.Query{Resource: resource}, snapshot.Key{Namespace: w.Namespace, Name: w.Name}); !found {
		return ""
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	selector, err := metav1.LabelSelectorAsSelector(s.snap.Workloads[w].Selector)
	if err != nil {
		return ""
	}
	return selector.String()
}

func (s *reader) componentSelector(w snapshot.WorkloadRef) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	selector := labels.Set{election.ComponentLabel: w.Name}.AsSelector()
	for _, pod := range s.snap.Pods {
		if pod.Namespace == w.Namespace && selector.Matches(pod.Labels) {
			return selector.String()
		}
	}
	return ""
}

// searchPods lists the pods that a field selector picks in every namespace, or
// else in the given one. It reports what kept it from searching them all.
func (s *reader) searchPods(ctx context.Context, selector, namespace string) error {
	q := cluster.Query{Resource: snapshot.Pods, Fields: selector, Cached: true}
	err := s.list(ctx, q)
	if apierrors.IsForbidden(err) && namespace != "" && s.podsIn(namespace) < fromCache {
		q.Namespace = namespace
		s.miss(snapshot.Pods, namespace, s.list(ctx, q))
	}
	return err
}
