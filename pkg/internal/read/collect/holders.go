package collect

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// traceHolders follows the routes from a holder to its pod, the cheapest first.
// Each step asks only about the holders that the earlier ones left untraced.
func (s *reader) traceHolders(ctx context.Context) {
	for _, step := range []func(context.Context){
		s.completePods, s.findByName, s.findSiblings, s.findWaiting, s.findByAddress, s.findByProgram, s.findOwners, s.findNodes, s.findElsewhere, s.findNodeAliases, s.findOnNodes, s.readDetails,
	} {
		step(ctx)
	}
}

// held returns the locks in the answer that name a holder, and pass keep.
func (s *reader) held(keep func(*election.Lock) bool) []*election.Lock {
	var locks []*election.Lock
	a := s.answer()
	// Only its pod can show that an empty ConfigMap is a lock after all.
	lookAlikes := slices.DeleteFunc(slices.Clone(a.All), func(e *election.Election) bool {
		return e.State != election.Heartbeat || e.Primary().Expires() || len(s.q.Refs) > 0 || s.q.Heartbeats
	})
	for _, e := range slices.Concat(a.Elections, lookAlikes) {
		for _, l := range e.Locks {
			if l.Format != lock.FormatHeartbeat && l.Holder != "" && !lock.IsPlaceholder(l.Holder) && keep(l) {
				locks = append(locks, l)
			}
		}
	}
	return locks
}

func untraced(l *election.Lock) bool {
	return l.Who.Match == election.Unresolved || l.Who.Match == election.NotChecked
}

// hostKeys returns the host names of the locks' holders, in the locks' namespaces.
func hostKeys(locks []*election.Lock) sets.Set[snapshot.Key] {
	keys := sets.New[snapshot.Key]()
	for _, l := range locks {
		for _, host := range election.Hosts(l.Lock) {
			keys.Insert(snapshot.Key{Namespace: l.Object.GetNamespace(), Name: host})
		}
	}
	return keys
}

// findByName asks for pods that no list has shown, and again for those whose
// absence or phase is a verdict, which the cache cannot give.
func (s *reader) findByName(ctx context.Context) {
	keys := hostKeys(s.held(func(l *election.Lock) bool {
		namespace := l.Object.GetNamespace()
		switch s.podsIn(namespace) {
		case consistent:
			return false
		case untried, unlisted:
			return l.Who.PodKey.Namespace != namespace || l.Who.Pod == nil || s.pods[namespace] == untried && !l.Expires()
		default:
			return l.Status == election.LockLive && (l.Who.Match == election.Vanished || !l.Expires())
		}
	}))
	failed := s.fetch(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true}, keys, fewHolders, s.add)
	for _, namespace := range namespacesOf(keys) {
		if s.podsIn(namespace) == untried {
			s.record(snapshot.Pods, namespace, nil)
		}
	}
	for key, err := range failed {
		if s.snap.Covers(snapshot.Pods, key.Namespace) {
			s.miss(snapshot.Pods, key.Namespace, err)
		}
	}
}

// findSiblings reads the small namespaces in which a holder's pod is missing, since
// the other pods of its workload show that it is gone.
func (s *reader) findSiblings(ctx context.Context) {
	namespaces := sets.New[string]()
	for key := range hostKeys(s.held(untraced)) {
		if s.pods[key.Namespace] == untried && s.pods[""] <= unlisted && s.snap.Covers(snapshot.Pods, key.Namespace) && len(election.PossibleOwners(key)) > 0 {
			namespaces.Insert(key.Namespace)
		}
	}
	if len(namespaces) <= fewObjects {
		each(namespaces.UnsortedList(), func(namespace string) { s.readPods(ctx, namespace) })
	}
}

// findWaiting reads the namespaces in which a finished pod holds a lock for life. Only a
// pod like it that still runs tells such a lock from what a Job left behind.
func (s *reader) findWaiting(ctx context.Context) {
	s.listPods(ctx, namespacesOf(hostKeys(s.held(func(l *election.Lock) bool {
		pod := l.Who.Pod
		return !l.Expires() && pod != nil && pod.Finished() && (!pod.RunsOnce || lockname.Suggests(l.Name()))
	})))...)
}

func (s *reader) findByAddress(ctx context.Context) {
	each(s.held(func(l *election.Lock) bool { return l.HolderHost != "" && l.Who.PodKey.Namespace != l.Key().Namespace }), func(l *election.Lock) {
		q := cluster.Query{Resource: snapshot.Pods, Namespace: l.Object.GetNamespace(), Cached: true}
		if s.podsIn(q.Namespace) >= fromCache || !s.covers(snapshot.Pods, q.Namespace) {
			return
		}
		name, _, _ := strings.Cut(l.HolderHost, ".")
		q.Fields = fields.OneTermEqualSelector("metadata.name", name).String()
		if _, err := netip.ParseAddr(l.HolderHost); err == nil {
			q.Fields = fields.OneTermEqualSelector("status.podIP", l.HolderHost).String()
		}
		s.miss(snapshot.Pods, q.Namespace, s.list(ctx, q))
	})
}

// findByProgram reads the namespaces of the holders whose identity has no name in it,
// but shows their program.
func (s *reader) findByProgram(ctx context.Context) {
	namespaces := sets.New[string]()
	for _, l := range s.held(func(l *election.Lock) bool { return !l.Product().StartedAt.IsZero() }) {
		namespaces.Insert(l.Key().Namespace)
	}
	s.listPods(ctx, namespaces.UnsortedList()...)
}

// findOwners looks for the workload of a holder whose pod is missing, or whose
// pod does not show which Deployment it is of. Without it the holder is merely
// less well known, and says so, so a failure is no gap.
func (s *reader) findOwners(ctx context.Context) {
	wanted := map[snapshot.Resource]sets.Set[snapshot.Key]{}
	want := func(w snapshot.WorkloadRef) {
		r := snapshot.ResourceOf(w.Kind)
		if s.snap.Workloads[w] != nil || s.snap.Covers(r, w.Namespace) || !s.snap.Covers(snapshot.Pods, w.Namespace) {
			return
		}
		if wanted[r] == nil {
			wanted[r] = sets.New[snapshot.Key]()
		}
		wanted[r].Insert(snapshot.Key{Namespace: w.Namespace, Name: w.Name})
	}
	for _, l := range s.held(func(l *election.Lock) bool { return l.Who.Pod != nil }) {
		if pod := l.Who.Pod; pod.Owner.Kind == snapshot.KindReplicaSet && !pod.Labels.Has(appsv1.DefaultDeploymentUniqueLabelKey) {
			want(pod.Owner)
		}
	}
	for key := range hostKeys(s.held(func(l *election.Lock) bool {
		return l.Who.PodKey.Namespace != l.Object.GetNamespace() || l.Who.Match == election.Vanished && l.Who.Workload.IsZero()
	})) {
		for _, w := range election.PossibleOwners(key) {
			want(w)
		}
	}
	each(sets.List(sets.KeySet(wanted)), func(r snapshot.Resource) {
		s.fetch(ctx, cluster.Query{Resource: r, Brief: s.q.Depth < election.DepthEverything, Cached: true}, wanted[r], fewObjects, s.add)
	})
}

// untracedHosts returns the host names of untraced holders that could be a pod's
// or a node's anywhere.
func (s *reader) untracedHosts() []string {
	hosts := sets.New[string]()
	for key := range hostKeys(s.held(func(l *election.Lock) bool { return untraced(l) && l.HolderUID == "" })) {
		hosts.Insert(strings.ToLower(key.Name))
	}
	return sets.List(hosts)
}

func (s *reader) findNodes(ctx context.Context) {
	if hosts := s.untracedHosts(); len(hosts) <= fewObjects {
		// What fails here is reported by findNodeAliases.
		each(hosts, func(host string) {
			_, _ = s.get(ctx, cluster.Query{Resource: snapshot.Nodes}, snapshot.Key{Name: host})
		})
	}
}

func (s *reader) findElsewhere(ctx context.Context) {
	hosts := s.untracedHosts()
	if s.pods[""] > unlisted || s.answer().PodIndex.Unreadable(snapshot.Pods, "") || len(hosts) == 0 {
		return
	}
	queries := []cluster.Query{{Resource: snapshot.Pods, Brief: true, Cached: true}}
	if len(hosts) <= fewObjects/8 { // The server scans all its pods for each.
		queries = nil
		for _, host := range hosts {
			queries = append(queries, cluster.Query{Resource: snapshot.Pods, Cached: true, Fields: fields.OneTermEqualSelector("metadata.name", host).String()})
		}
	}
	each(queries, func(q cluster.Query) { s.miss(snapshot.Pods, "", s.list(ctx, q)) })
}

// findNodeAliases lists all nodes, since an identity may have a node's name in a
// form that cannot be asked for.
func (s *reader) findNodeAliases(ctx context.Context) {
	if len(s.untracedHosts()) > 0 && !s.snap.Covers(snapshot.Nodes, "") {
		s.record(snapshot.Nodes, "", s.list(ctx, cluster.Query{Resource: snapshot.Nodes, Brief: true, Cached: true}))
	}
}

// findOnNodes reads the pods of the nodes that holders are named after.
func (s *reader) findOnNodes(ctx context.Context) {
	if s.pods[""] >= fromCache {
		return
	}
	type search struct{ node, namespace string }
	searches := sets.New[search]()
	for _, l := range s.held(func(l *election.Lock) bool {
		pod := l.Who.PodKey.Name
		namedAfterPod := pod != "" && (pod == election.Host(l.Holder) || slices.Contains(election.Hosts(l.Lock), pod))
		return l.Expires() && l.Who.Match != election.Vanished && !namedAfterPod
	}) {
		hosts := election.Hosts(l.Lock)
		nodes := s.answer().PodIndex.NodesNamed(hosts)
		if len(nodes) == 0 && !s.snap.Covers(snapshot.Nodes, "") {
			nodes = hosts
		}
		for _, node := range nodes {
			if namespace := l.Object.GetNamespace(); s.snap.Covers(snapshot.Pods, namespace) {
				searches.Insert(search{node, namespace})
			}
		}
	}
	if len(searches) > fewObjects && s.searchPods(ctx, "spec.hostNetwork=true", "") == nil {
		return
	}
	each(searches.UnsortedList(), func(search search) {
		// Other namespaces are a long shot; not being allowed there is no gap.
		_ = s.searchPods(ctx, fields.OneTermEqualSelector("spec.nodeName", search.node).String(), search.namespace)
	})
}
