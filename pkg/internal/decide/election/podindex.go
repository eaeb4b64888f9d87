package election

import (
	"maps"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// PodIndex answers questions about the pods of a snapshot. It indexes them on
// first need, so the snapshot must not change while it is in use, and it is not
// safe for concurrent use. Pods are returned by namespace and name.
type PodIndex struct {
	snap *snapshot.Snapshot

	version     *string
	locksByHost map[snapshot.Key][]lock.Lock
	aliases     map[string][]string
	events      map[snapshot.Key][]*snapshot.Event
	takes       map[string][]*electorlog.Run

	byProgram  podsBy[snapshot.Key]
	byHost     podsBy[snapshot.Key]
	byLooks    podsBy[snapshot.Key]
	byPodName  podsBy[string]
	byHostNode podsBy[string]
	byOwner    podsBy[snapshot.WorkloadRef]
	byWorkload podsBy[snapshot.WorkloadRef]
	claims     map[snapshot.Key][]snapshot.WorkloadRef
	workloads  []snapshot.WorkloadRef
}

// NewPodIndex is cheap.
func NewPodIndex(s *snapshot.Snapshot) *PodIndex { return &PodIndex{snap: s} }

// Unreadable reports whether reading r in namespace was tried, and failed.
func (d *PodIndex) Unreadable(r snapshot.Resource, namespace string) bool {
	_, failed := d.snap.Failure(r, namespace)
	return failed
}

// podsBy is an index that is built, and sorted, on first need.
type podsBy[K comparable] map[K]*podList

type podList struct {
	pods   []*snapshot.Pod
	sorted bool
}

// lookup calls keysOf for each pod to build the index. A pod may have any number of
// keys.
func (x *podsBy[K]) lookup(s *snapshot.Snapshot, key K, keysOf func(p *snapshot.Pod, add func(K))) []*snapshot.Pod {
	if *x == nil {
		*x = podsBy[K]{}
		var p *snapshot.Pod
		var none K
		add := func(k K) {
			switch list := (*x)[k]; {
			case k == none:
			case list == nil:
				(*x)[k] = &podList{pods: []*snapshot.Pod{p}}
			case list.pods[len(list.pods)-1] != p:
				list.pods = append(list.pods, p)
			}
		}
		for _, p = range s.Pods {
			keysOf(p, add)
		}
	}
	return (*x)[key].inOrder()
}

func (list *podList) inOrder() []*snapshot.Pod {
	if list == nil {
		return nil
	}
	if !list.sorted {
		slices.SortFunc(list.pods, func(a, b *snapshot.Pod) int { return CompareKeys(a.Key, b.Key) })
		list.sorted = true
	}
	return list.pods
}

func (d *PodIndex) named(name string) []*snapshot.Pod {
	return d.byPodName.lookup(d.snap, name, func(p *snapshot.Pod, add func(string)) { add(p.Name) })
}

func (d *PodIndex) ownedBy(owner snapshot.WorkloadRef) []*snapshot.Pod {
	return d.byOwner.lookup(d.snap, owner, func(p *snapshot.Pod, add func(snapshot.WorkloadRef)) { add(p.Owner) })
}

func (d *PodIndex) onHostNetwork(node string) []*snapshot.Pod {
	return d.byHostNode.lookup(d.snap, node, func(p *snapshot.Pod, add func(string)) {
		if p.HostNetwork && !p.Finished() {
			add(p.Node)
		}
	})
}

// withHost returns the unfinished pods of a namespace with this spec.hostname or,
// without a namespace, those with this IP.
func (d *PodIndex) withHost(namespace, host string) []*snapshot.Pod {
	return d.byHost.lookup(d.snap, snapshot.Key{Namespace: namespace, Name: host}, func(p *snapshot.Pod, add func(snapshot.Key)) {
		if !p.Finished() {
			add(snapshot.Key{Name: p.IP})
		}
		if !p.Finished() && p.Hostname != "" {
			add(snapshot.Key{Namespace: p.Namespace, Name: p.Hostname})
		}
	})
}

// withProgram returns the pods that have name as one of their programNames, or that
// run the product with that Program.
func (d *PodIndex) withProgram(namespace, name string) []*snapshot.Pod {
	products := map[*snapshot.Template][]string{}
	return d.byProgram.lookup(d.snap, snapshot.Key{Namespace: namespace, Name: name}, func(p *snapshot.Pod, add func(snapshot.Key)) {
		if products[p.Template] == nil {
			for _, c := range p.Containers {
				products[p.Template] = append(products[p.Template], product.InContainer(c.Name, c.Image).Program)
			}
		}
		for _, name := range append(d.programNames(p), products[p.Template]...) {
			if name != "" {
				add(snapshot.Key{Namespace: p.Namespace, Name: name})
			}
		}
	})
}

// alikeTo returns the pods of the namespace with the same images and program labels
// as pod, which is among them.
func (d *PodIndex) alikeTo(pod *snapshot.Pod) []*snapshot.Pod {
	return d.byLooks.lookup(d.snap, looksOf(pod), func(p *snapshot.Pod, add func(snapshot.Key)) { add(looksOf(p)) })
}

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
func (d *PodIndex) PodsOf(workload snapshot.WorkloadRef) []*snapshot.Pod {
	if d.byWorkload == nil {
		d.indexWorkloads()
	}
	return d.byWorkload[workload].inOrder()
}

// indexWorkloads finds the workload once for the pods of a ReplicaSet, which share their
// Template with no others.
func (d *PodIndex) indexWorkloads() {
	d.byWorkload = make(podsBy[snapshot.WorkloadRef], len(d.snap.Pods)/3)
	byTemplate := make(map[*snapshot.Template]*podList, len(d.snap.Pods)/3)
	for _, p := range d.snap.Pods {
		list := byTemplate[p.Template]
		if list == nil {
			w, _ := d.WorkloadOf(p)
			if w.IsZero() {
				continue
			}
			if list = d.byWorkload[w]; list == nil {
				list = &podList{}
				d.byWorkload[w] = list
			}
			if p.Owner.Kind == snapshot.KindReplicaSet {
				byTemplate[p.Template] = list
			}
		}
		list.pods = append(list.pods, p)
	}
}

// allWorkloads returns, in order, the workloads that were read or have pods. A Deployment
// stands for its ReplicaSets.
func (d *PodIndex) allWorkloads() []snapshot.WorkloadRef {
	if d.workloads == nil {
		d.PodsOf(snapshot.WorkloadRef{})
		d.workloads = slices.AppendSeq(make([]snapshot.WorkloadRef, 0, len(d.byWorkload)), maps.Keys(d.byWorkload))
		for _, w := range d.snap.Workloads {
			if w.Owner.Kind != snapshot.KindDeployment && d.byWorkload[w.WorkloadRef] == nil {
				d.workloads = append(d.workloads, w.WorkloadRef)
			}
		}
		slices.SortFunc(d.workloads, compareWorkloads)
	}
	return d.workloads
}

// nodeAliases maps every alias to its nodes. Nodes that were not read are still
// known by the pods on them.
func (d *PodIndex) nodeAliases() map[string][]string {
	if d.aliases != nil {
		return d.aliases
	}
	d.aliases = map[string][]string{}
	add := func(node, name string) {
		for _, alias := range aliasesOf(strings.ToLower(name)) {
			if i, found := slices.BinarySearch(d.aliases[alias], node); alias != "" && !found {
				d.aliases[alias] = slices.Insert(d.aliases[alias], i, node)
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
	return d.aliases
}

func (d *PodIndex) zoneOf(node string) string {
	if n := d.snap.Nodes[node]; n != nil {
		return n.Zone
	}
	return ""
}

func (d *PodIndex) versionOn(node string) string {
	if n := d.snap.Nodes[node]; n != nil && n.Version != "" {
		return n.Version
	}
	if d.snap.ServerVersion != "" {
		return d.snap.ServerVersion
	}
	if d.version == nil {
		d.version = new(string)
		for _, n := range d.snap.Nodes {
			*d.version = max(*d.version, n.Version) // The same one in every run.
		}
	}
	return *d.version
}

func filter(pods []*snapshot.Pod, keep func(*snapshot.Pod) bool) []*snapshot.Pod {
	var kept []*snapshot.Pod
	for _, p := range pods {
		if keep(p) {
			kept = append(kept, p)
		}
	}
	return kept
}

// prefer returns the pods that fit or, if none does, all of them.
func prefer(pods []*snapshot.Pod, fits func(*snapshot.Pod) bool) []*snapshot.Pod {
	if kept := filter(pods, fits); len(kept) > 0 {
		return kept
	}
	return pods
}
