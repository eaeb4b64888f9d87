package election

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// PodIndex answers questions about the pods of a snapshot. It indexes them on
// first need, so the snapshot must not change while it is in use. It is safe for
// concurrent use. Pods are returned by namespace and name.
type PodIndex struct {
	snap *snapshot.Snapshot

	podsByName     func() map[string][]*snapshot.Pod
	podsByIP       func() map[string][]*snapshot.Pod
	podsOnHost     func() map[string][]*snapshot.Pod
	podsByHostname func() map[snapshot.Key][]*snapshot.Pod
	podsByLooks    func() map[snapshot.Key][]*snapshot.Pod
	podsByProgram  func() map[snapshot.Key][]*snapshot.Pod
	podsByOwner    func() map[snapshot.WorkloadRef][]*snapshot.Pod
	podsByWorkload func() map[snapshot.WorkloadRef][]*snapshot.Pod

	allWorkloads     func() []snapshot.WorkloadRef
	workloadsByFlags func() map[snapshot.Key][]snapshot.WorkloadRef
	nodesByAlias     func() map[string][]string
	kubeletVersion   func() string
	locksByHost      func() map[snapshot.Key][]lock.Lock
	takesByLock      func() map[string][]*electorlog.Run
	// EventsByLock has the Events by the name of their object. See Events.
	EventsByLock func() map[snapshot.Key][]*snapshot.Event
}

// NewPodIndex is cheap.
func NewPodIndex(s *snapshot.Snapshot) *PodIndex {
	d := &PodIndex{snap: s}
	d.podsByName = podsBy(s, func(p *snapshot.Pod) []string { return []string{p.Name} })
	d.podsByIP = podsBy(s, func(p *snapshot.Pod) []string { return only(!p.Finished(), p.IP) })
	d.podsOnHost = podsBy(s, func(p *snapshot.Pod) []string { return only(p.HostNetwork && !p.Finished(), p.Node) })
	d.podsByHostname = podsBy(s, func(p *snapshot.Pod) []snapshot.Key {
		return only(p.Hostname != "" && !p.Finished(), snapshot.Key{Namespace: p.Namespace, Name: p.Hostname})
	})
	d.podsByLooks = podsBy(s, func(p *snapshot.Pod) []snapshot.Key { return []snapshot.Key{looksOf(p)} })
	d.podsByProgram = podsBy(s, d.programsOf)
	d.podsByOwner = podsBy(s, func(p *snapshot.Pod) []snapshot.WorkloadRef { return []snapshot.WorkloadRef{p.Owner} })

	d.podsByWorkload = sync.OnceValue(d.indexWorkloads)
	d.allWorkloads = sync.OnceValue(d.listWorkloads)
	d.workloadsByFlags = sync.OnceValue(d.indexFlags)
	d.nodesByAlias = sync.OnceValue(d.indexAliases)
	d.kubeletVersion = sync.OnceValue(d.anyKubeletVersion)
	d.locksByHost = sync.OnceValue(d.indexLocks)
	d.EventsByLock = sync.OnceValue(d.indexEvents)
	d.takesByLock = sync.OnceValue(d.indexTakes)
	return d
}

// Unreadable reports whether reading r in namespace was tried, and failed.
func (d *PodIndex) Unreadable(r snapshot.Resource, namespace string) bool {
	_, failed := d.snap.Failure(r, namespace)
	return failed
}

// podsBy returns an index that is built on first need. A pod may have any number of keys.
func podsBy[K comparable](s *snapshot.Snapshot, keysOf func(*snapshot.Pod) []K) func() map[K][]*snapshot.Pod {
	return sync.OnceValue(func() map[K][]*snapshot.Pod {
		index := map[K][]*snapshot.Pod{}
		for _, p := range s.Pods {
			for _, key := range keysOf(p) {
				index[key] = append(index[key], p)
			}
		}
		return sortPods(index)
	})
}

func sortPods[K comparable](index map[K][]*snapshot.Pod) map[K][]*snapshot.Pod {
	for _, pods := range index {
		slices.SortFunc(pods, func(a, b *snapshot.Pod) int { return CompareKeys(a.Key, b.Key) })
	}
	return index
}

// only returns key if the condition holds, and no keys otherwise.
func only[K comparable](condition bool, key K) []K {
	if !condition {
		return nil
	}
	return []K{key}
}

// programsOf returns the pod's programNames, and the Program of each product that it runs.
func (d *PodIndex) programsOf(p *snapshot.Pod) (keys []snapshot.Key) {
	names := d.programNames(p)
	for _, c := range p.Containers {
		names = append(names, product.InContainer(c.Name, c.Image).Program)
	}
	for _, name := range names {
		if key := (snapshot.Key{Namespace: p.Namespace, Name: name}); name != "" && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func (d *PodIndex) withProgram(namespace, name string) []*snapshot.Pod {
	return d.podsByProgram()[snapshot.Key{Namespace: namespace, Name: name}]
}

// alikeTo returns the pods of the namespace with the same images and program labels
// as pod, which is among them.
func (d *PodIndex) alikeTo(pod *snapshot.Pod) []*snapshot.Pod { return d.podsByLooks()[looksOf(pod)] }

func looksOf(p *snapshot.Pod) snapshot.Key {
	var parts []string
	for _, key := range append(appLabels(), product.ClusterLabels()...) {
		parts = append(parts, p.Labels[key])
	}
	for _, c := range p.Containers {
		parts = append(parts, c.Image)
	}
	return snapshot.Key{Namespace: p.Namespace, Name: strings.Join(parts, " ")}
}

// PodsOf returns the pods of a workload, as WorkloadOf names it, in any phase.
func (d *PodIndex) PodsOf(w snapshot.WorkloadRef) []*snapshot.Pod { return d.podsByWorkload()[w] }

// indexWorkloads finds the workload once for the pods of a ReplicaSet, which share their
// Template with no others. See BenchmarkAsk for what that saves.
func (d *PodIndex) indexWorkloads() map[snapshot.WorkloadRef][]*snapshot.Pod {
	index := make(map[snapshot.WorkloadRef][]*snapshot.Pod, len(d.snap.Pods)/3)
	replicas := make(map[*snapshot.Template][]*snapshot.Pod, len(d.snap.Pods)/3)
	add := func(pods ...*snapshot.Pod) {
		if w, _ := d.WorkloadOf(pods[0]); !w.IsZero() {
			index[w] = append(index[w], pods...)
		}
	}
	for _, p := range d.snap.Pods {
		if p.Owner.Kind == snapshot.KindReplicaSet {
			replicas[p.Template] = append(replicas[p.Template], p)
		} else {
			add(p)
		}
	}
	for _, pods := range replicas {
		add(pods...)
	}
	return sortPods(index)
}

// listWorkloads returns, in order, the workloads that were read or have pods. A Deployment
// stands for its ReplicaSets.
func (d *PodIndex) listWorkloads() []snapshot.WorkloadRef {
	index := d.podsByWorkload()
	workloads := slices.AppendSeq(make([]snapshot.WorkloadRef, 0, len(index)), maps.Keys(index))
	for _, w := range d.snap.Workloads {
		if w.Owner.Kind != snapshot.KindDeployment && d.PodsOf(w.WorkloadRef) == nil {
			workloads = append(workloads, w.WorkloadRef)
		}
	}
	slices.SortFunc(workloads, compareWorkloads)
	return workloads
}

// indexAliases maps every alias to its nodes. Nodes that were not read are still
// known by the pods on them.
func (d *PodIndex) indexAliases() map[string][]string {
	aliases := map[string][]string{}
	add := func(node, name string) {
		for _, alias := range aliasesOf(strings.ToLower(name)) {
			if i, found := slices.BinarySearch(aliases[alias], node); alias != "" && !found {
				aliases[alias] = slices.Insert(aliases[alias], i, node)
			}
		}
	}
	for _, node := range d.snap.Nodes {
		add(node.Name, node.Name)
		add(node.Name, node.Hostname)
	}
	for _, pod := range d.snap.Pods {
		if d.snap.Nodes[pod.Node] == nil {
			add(pod.Node, pod.Node)
		}
	}
	return aliases
}

// nodeOrZero returns a node, or the zero Node if it was not read.
func (d *PodIndex) nodeOrZero(name string) snapshot.Node {
	return ptr.Deref(d.Node(name), snapshot.Node{})
}

// anyKubeletVersion returns the same one whatever the order of the nodes.
func (d *PodIndex) anyKubeletVersion() (version string) {
	for _, n := range d.snap.Nodes {
		version = max(version, n.Version)
	}
	return version
}

// filter returns the items to keep, in a new slice.
func filter[T any](items []T, keep func(T) bool) (kept []T) {
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

// prefer returns the items that fit or, if none does, all of them.
func prefer[T any](items []T, fits func(T) bool) []T {
	if kept := filter(items, fits); len(kept) > 0 {
		return kept
	}
	return items
}
