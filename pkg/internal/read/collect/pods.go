package collect

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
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

const (
	// hashesAtOnce keeps a URL under 15 KiB. The server goes through all its pods for each
	// request, so fewer are cheaper. If a proxy refuses such a URL, all pods are listed.
	hashesAtOnce = 1120
	// manyHashes bounds the work of the server, which compares each pod with each hash.
	manyHashes = 4 * hashesAtOnce
)

// podListing says how much of a namespace's pods has been read.
type podListing int

const (
	untried    podListing = iota
	unlisted              // too many, or not allowed: they are asked for one by one
	holders               // those that can tell who a holder is
	useful                // whole, but only those that listUsefulPods keeps
	fromCache             // all, whole
	consistent            // all, whole and up to date
)

func (s *reader) podsIn(namespace string) podListing {
	s.mu.Lock()
	defer s.mu.Unlock()
	return max(s.pods[namespace], s.pods[""])
}

// hasManyLocks returns as soon as it is known whether asking for each holder would cost
// more than a list.
func (s *reader) hasManyLocks(pods *podFilter) bool {
	select {
	case <-pods.ready:
	case <-s.manyLocks:
	}
	select {
	case <-s.manyLocks:
		return true
	default:
		return false
	}
}

// findHoldersAnywhere lists all pods only if it cannot ask for the holders more cheaply.
func (s *reader) findHoldersAnywhere(ctx context.Context, pods *podFilter) {
	q := cluster.Query{Resource: snapshot.Pods, Cached: true}
	switch {
	case !s.hasManyLocks(pods):
		s.readPods(ctx, "")
	case s.listByRevision(ctx, q, pods):
	case s.q.Depth == election.DepthNames:
		s.listSomePods(ctx, q, pods.wants)
	default:
		s.listUsefulPods(ctx, pods)
	}
}

// listByRevision asks for the pods of the holders' ReplicaSets, by the hash in their names.
// It reports whether the holders that are left are few enough to be asked for by name.
func (s *reader) listByRevision(ctx context.Context, q cluster.Query, pods *podFilter) bool {
	if <-pods.ready; pods.hosts == nil || pods.others > fewHolders || len(pods.hashes) > manyHashes {
		return false
	}
	var failed atomic.Bool
	each(slices.Collect(slices.Chunk(sets.List(pods.hashes), hashesAtOnce)), func(hashes []string) {
		q := q
		q.Labels = appsv1.DefaultDeploymentUniqueLabelKey + " in (" + strings.Join(hashes, ",") + ")"
		if _, err := s.client.ListSome(ctx, q, pods.wants, s.add); err != nil {
			failed.Store(true)
		}
	})
	s.update(func() {
		maps.DeleteFunc(pods.hashed, func(pod snapshot.Key, _ sets.Empty) bool { return s.snap.Pods[pod] != nil })
	})
	if failed.Load() || len(pods.hashed) > fewObjects {
		return false
	}
	s.record(snapshot.Pods, "", nil)
	s.update(func() { s.pods[""] = unlisted })
	return true
}

// listNodesEarly reads the nodes of many holders while their pods are on their way. If
// that fails, readDetails tries again and records the gap.
func (s *reader) listNodesEarly(ctx context.Context, pods *podFilter) {
	if s.q.Depth > election.DepthNames && s.hasManyLocks(pods) && s.list(ctx, cluster.Query{Resource: snapshot.Nodes, Cached: true}) == nil {
		s.record(snapshot.Nodes, "", nil)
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
		switch {
		case err != nil:
			s.pods[q.Namespace] = unlisted
		case wanted != nil:
			s.pods[q.Namespace] = holders
		default:
			s.pods[q.Namespace] = fromCache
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
