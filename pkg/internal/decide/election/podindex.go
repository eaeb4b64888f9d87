package election

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// PodIndex answers questions about the pods of a snapshot. It indexes them on
// first need, so the snapshot must not change while it is in use, and it is not
// safe for concurrent use. Pods are returned by namespace and name.
type PodIndex struct {
	snap *snapshot.Snapshot

	byNamespace podsBy[string]
	byPodName   podsBy[string]
	byHostNode  podsBy[string]
	byOwner     podsBy[snapshot.WorkloadRef]
	byWorkload  podsBy[snapshot.WorkloadRef]
	version     *string
	aliases     map[string][]string
	events      map[snapshot.Key][]*snapshot.Event
	claims      map[snapshot.Key][]snapshot.WorkloadRef
}

// NewPodIndex is cheap.
func NewPodIndex(s *snapshot.Snapshot) *PodIndex { return &PodIndex{snap: s} }

// Unreadable reports whether reading r in namespace was tried, and failed.
func (d *PodIndex) Unreadable(r snapshot.Resource, namespace string) bool {
	_, failed := d.snap.Failure(r, namespace)
	return failed
}

type podsBy[K comparable] map[K][]*snapshot.Pod

// lookup builds the index if need be. Pods with the zero key are left out.
func (x *podsBy[K]) lookup(s *snapshot.Snapshot, key K, keyOf func(*snapshot.Pod) K) []*snapshot.Pod {
	if *x == nil {
		*x = podsBy[K]{}
		var none K
		for _, p := range s.Pods {
			if k := keyOf(p); k != none {
				(*x)[k] = append((*x)[k], p)
			}
		}
	}
	pods := (*x)[key]
	slices.SortFunc(pods, func(a, b *snapshot.Pod) int { return CompareKeys(a.Key, b.Key) })
	return pods
}

func (d *PodIndex) inNamespace(namespace string) []*snapshot.Pod {
	return d.byNamespace.lookup(d.snap, namespace, func(p *snapshot.Pod) string { return p.Namespace })
}

func (d *PodIndex) named(name string) []*snapshot.Pod {
	return d.byPodName.lookup(d.snap, name, func(p *snapshot.Pod) string { return p.Name })
}

func (d *PodIndex) ownedBy(owner snapshot.WorkloadRef) []*snapshot.Pod {
	return d.byOwner.lookup(d.snap, owner, func(p *snapshot.Pod) snapshot.WorkloadRef { return p.Owner })
}

func (d *PodIndex) onHostNetwork(node string) []*snapshot.Pod {
	return d.byHostNode.lookup(d.snap, node, func(p *snapshot.Pod) string {
		if !p.HostNetwork || p.Finished() {
			return ""
		}
		return p.Node
	})
}

// PodsOf returns the pods of a workload, as WorkloadOf names it, in any phase.
func (d *PodIndex) PodsOf(workload snapshot.WorkloadRef) []*snapshot.Pod {
	return d.byWorkload.lookup(d.snap, workload, func(p *snapshot.Pod) snapshot.WorkloadRef {
		w, _ := d.WorkloadOf(p)
		return w
	})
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
	if d.version == nil {
		d.version = new(string)
		for _, n := range d.snap.Nodes {
			*d.version = max(*d.version, n.Version) // The same one in every run.
		}
	}
	return *d.version
}

// Events returns the Events about the election's objects, oldest first.
func (d *PodIndex) Events(e *Election) []*snapshot.Event {
	if d.events == nil {
		d.events = map[snapshot.Key][]*snapshot.Event{}
		for _, event := range d.snap.Events {
			d.events[event.Lock.Key] = append(d.events[event.Lock.Key], event)
		}
	}
	events := d.events[snapshot.KeyOf(e.Primary().Object)]
	slices.SortFunc(events, func(a, b *snapshot.Event) int {
		if order := a.Last.Compare(b.Last); order != 0 {
			return order
		}
		return strings.Compare(a.Name, b.Name)
	})
	return events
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
