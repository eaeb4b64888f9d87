package election

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Match says how far a holder could be traced.
type Match string

// The matches. Their names are part of the JSON output.
const (
	NoHolder    Match = ""
	Resolved    Match = "Resolved"    // exactly one pod
	Ambiguous   Match = "Ambiguous"   // several pods, or nodes
	Vanished    Match = "Vanished"    // a pod that no longer exists
	NodeOnly    Match = "NodeOnly"    // a node, but none of its pods
	Unresolved  Match = "Unresolved"  // nothing, which does not show that it is dead
	NotChecked  Match = "NotChecked"  // pods were not read
	Placeholder Match = "Placeholder" // nobody: yield wrote it
)

// Holder is an identity, and the pod or node that has it. What is not known is zero.
type Holder struct {
	Identity string
	Match    Match
	// Evidence says what Match rests on.
	Evidence  string
	Condition Condition
	// Stopped is the container that the Condition is about, if it is about one.
	Stopped snapshot.ContainerStatus

	// PodKey is set if Match is Resolved or Vanished, and Pod if it is Resolved.
	PodKey snapshot.Key
	Pod    *snapshot.Pod
	// Pods are those that fit if Match is Ambiguous.
	Pods []*snapshot.Pod

	Node, Zone string
	Workload   snapshot.WorkloadRef
	Revision   string
	// Version is that of Kubernetes on Node or, if that is not known, in the cluster.
	Version string
	// NodeLabels has the labels of Node that show a distribution.
	NodeLabels []string

	// awaited is set if Pod has finished, and another like it runs.
	awaited bool
}

// Name returns the pod's name, or else the identity.
func (h Holder) Name() string { return cmp.Or(h.PodKey.Name, h.Identity) }

// Unchecked returns what the identity of the holder of l tells by itself.
func Unchecked(l lock.Lock) Holder {
	identity := l.Holder
	switch {
	case identity == "":
		return Holder{}
	case lock.IsPlaceholder(identity):
		return Holder{Identity: identity, Match: Placeholder, Evidence: "a placeholder written by kubectl leader yield; no process has this identity"}
	}
	return Holder{Identity: identity, Match: NotChecked, Evidence: "pods were not read"}
}

// Resolve traces the holder of l. Names are matched whole, never by prefix.
func (d *PodIndex) Resolve(l lock.Lock) Holder {
	h := d.trace(l)
	node := d.nodeOrZero(h.Node)
	h.Version, h.NodeLabels = cmp.Or(node.Version, d.snap.ServerVersion, d.kubeletVersion()), node.ProductLabels
	if pod := h.Pod; pod != nil && !l.Expires() {
		h.awaited = pod.Finished() && slices.ContainsFunc(d.alikeTo(pod), (*snapshot.Pod).Running)
		if pod.Unready && (h.Condition == Healthy || h.Condition == Terminating) && product.Of(l).NeedsReady {
			h.Condition = Unready
		}
	}
	return h
}

// ResolveOther traces another identity as if it held l.
func (d *PodIndex) ResolveOther(l lock.Lock, identity string) Holder {
	if identity != l.Holder {
		l.Holder, l.HolderUID, l.HolderHost, l.AcquireTime = identity, "", "", time.Time{}
	}
	return d.Resolve(l)
}

// route is one way to trace the holder of a lock, which has these Hosts.
type route func(l lock.Lock, hosts []string) (h Holder, found bool)

func (d *PodIndex) trace(l lock.Lock) Holder {
	fallback := Unchecked(l)
	if fallback.Match != NotChecked {
		return fallback
	}
	routes := []route{d.byAddress, anyHost(d.byName), anyHost(d.byHostname), anyHost(d.asVanished), anyHost(d.byNameElsewhere), d.byStartTime, d.byLog, d.byNode}
	if !l.Expires() {
		routes = []route{d.asOwnPod}
		if l.HolderUID == "" { // Spring and Camel can keep their lock in another namespace.
			routes = append(routes, anyHost(d.byNameElsewhere))
		}
	}
	hosts := Hosts(l)
	for _, route := range routes {
		if h, found := route(l, hosts); found {
			h.Identity = l.Holder
			return h
		}
	}
	namespace := l.Object.GetNamespace()
	switch {
	case product.Of(l).Remote:
		fallback.Match, fallback.Evidence = Unresolved, "the record says that the holder runs in another cluster"
	case len(hosts) == 0 && l.HolderHost == "":
		fallback.Match, fallback.Evidence = Unresolved, "the identity is not a host name"
	case d.lookedFor(l, ""):
		fallback.Match, fallback.Evidence = Unresolved, "no pod has this name; it may run outside the cluster"
	case d.lookedFor(l, namespace):
		fallback.Match, fallback.Evidence = Unresolved, "no pod that could be read has this name; it may run elsewhere"
	}
	return fallback
}

// lookedFor reports whether the holder's pod would have been read, if it were in namespace.
func (d *PodIndex) lookedFor(l lock.Lock, namespace string) bool {
	return slices.ContainsFunc(append(Hosts(l), l.HolderHost), func(host string) bool {
		return d.snap.Has(snapshot.ByName(snapshot.Pods, snapshot.Key{Namespace: namespace, Name: host}))
	})
}

// asOwnPod traces the holder of a lock that is tied to a pod of its namespace.
// Only here does a missing pod prove by itself that the holder is gone.
func (d *PodIndex) asOwnPod(l lock.Lock, _ []string) (Holder, bool) {
	key := snapshot.Key{Namespace: l.Object.GetNamespace(), Name: l.Holder}
	switch pod := d.snap.Pods[key]; {
	case pod != nil && (l.HolderUID == "" || pod.UID == ""):
		return d.holderOf(pod, "the identity is the pod's name"), true
	case pod != nil && pod.UID == l.HolderUID:
		return d.holderOf(pod, "the pod owns the lock, by UID"), true
	case pod != nil:
		return d.vanished(key, "the pod that owns the lock was replaced by another of the same name"), true
	case !d.snap.Has(snapshot.ByName(snapshot.Pods, key)):
		return Holder{}, false
	case l.HolderUID != "":
		return d.vanished(key, "the pod that owns the lock does not exist"), true
	}
	return d.asVanished(key)
}

func (d *PodIndex) byAddress(l lock.Lock, _ []string) (Holder, bool) {
	if l.HolderHost == "" {
		return Holder{}, false
	}
	namespace, evidence := l.Object.GetNamespace(), "the holder's address "+l.HolderHost+" is the pod's"
	if _, err := netip.ParseAddr(l.HolderHost); err != nil {
		name, _, _ := strings.Cut(l.HolderHost, ".")
		pod := d.snap.Pods[snapshot.Key{Namespace: namespace, Name: name}]
		return d.oneOf(only(pod != nil, pod), evidence)
	}
	// Addresses are used again, so a pod that is newer than the last renewal is another.
	pods := filter(d.podsByIP()[l.HolderHost], func(p *snapshot.Pod) bool { return existedAtRenewal(p, l) })
	pods = prefer(pods, func(p *snapshot.Pod) bool { return p.Namespace == namespace })
	return d.oneOf(pods, evidence)
}

// existedAtRenewal allows for a holder's clock that is a minute slow.
func existedAtRenewal(p *snapshot.Pod, l lock.Lock) bool {
	return l.RenewTime.IsZero() || !p.Created.After(l.RenewTime.Add(time.Minute))
}

// anyHost makes a route of one that takes a single name, in the lock's namespace.
func anyHost(find func(host snapshot.Key) (Holder, bool)) route {
	return func(l lock.Lock, hosts []string) (Holder, bool) {
		for _, host := range hosts {
			if h, found := find(snapshot.Key{Namespace: l.Object.GetNamespace(), Name: host}); found {
				return h, true
			}
		}
		return Holder{}, false
	}
}

func (d *PodIndex) byName(host snapshot.Key) (Holder, bool) {
	pod := d.snap.Pods[host]
	return d.oneOf(only(pod != nil, pod), "the identity has the pod's name")
}

func (d *PodIndex) byHostname(host snapshot.Key) (Holder, bool) {
	return d.oneOf(d.podsByHostname()[host], "the identity has the pod's spec.hostname")
}

// asVanished comes before other namespaces are searched: a StatefulSet's pod has
// the same name in every namespace that it is installed in.
func (d *PodIndex) asVanished(host snapshot.Key) (Holder, bool) {
	workload, _ := d.ownerByPodName(host)
	absent := d.snap.Has(snapshot.ByName(snapshot.Pods, host)) || d.snap.Has(snapshot.PodsOf(workload))
	if workload.IsZero() || !absent || d.snap.Nodes[host.Name] != nil {
		return Holder{}, false
	}
	return d.vanished(host, fmt.Sprintf("%s names its pods like this, but has no such pod", workload)), true
}

func (d *PodIndex) byNameElsewhere(host snapshot.Key) (Holder, bool) {
	return d.oneOf(d.podsByName()[host.Name], "the identity has the name of a pod in another namespace")
}

func (d *PodIndex) oneOf(pods []*snapshot.Pod, evidence string) (Holder, bool) {
	switch len(pods) {
	case 0:
		return Holder{}, false
	case 1:
		return d.holderOf(pods[0], evidence), true
	}
	h := Holder{Match: Ambiguous, Pods: pods, Evidence: fmt.Sprintf("%s, which fits %d pods", evidence, len(pods))}
	h.Workload, _ = d.WorkloadOf(pods[0])
	for _, p := range pods {
		if own, _ := d.WorkloadOf(p); own != h.Workload {
			h.Workload = snapshot.WorkloadRef{}
		}
	}
	return h, true
}

func (d *PodIndex) holderOf(pod *snapshot.Pod, evidence string) Holder {
	h := Holder{Match: Resolved, Evidence: evidence, PodKey: pod.Key, Pod: pod, Node: pod.Node, Zone: d.nodeOrZero(pod.Node).Zone}
	h.Workload, h.Revision = d.WorkloadOf(pod)
	switch {
	case pod.Finished() && pod.Reason == "Evicted":
		h.Condition = Evicted
	case pod.Finished():
		h.Condition = Finished
	case d.snap.Nodes[pod.Node].NotReady():
		h.Condition = Unreachable
	case pod.Terminating():
		h.Condition = Terminating
	}
	return h
}

func (d *PodIndex) vanished(key snapshot.Key, evidence string) Holder {
	h := Holder{Match: Vanished, Evidence: evidence, Condition: Gone, PodKey: key}
	h.Workload, h.Revision = d.ownerByPodName(key)
	return h
}
