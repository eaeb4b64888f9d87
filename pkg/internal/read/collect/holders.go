package collect

import (
	"context"
	"net/netip"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// traceHolders follows the routes from a holder to its pod, the cheapest first.
// Each round asks only about the holders that the earlier ones left untraced.
func (s *reader) traceHolders(ctx context.Context) {
	s.follow(ctx, podsByName)
	if s.q.Depth < election.DepthNames {
		return
	}
	s.follow(ctx,
		atOnce(siblings, podsByAddress, podsByLooks), owners,
		nodesByName, podsElsewhere, nodeAliases, podsOnNodes, atOnce(podsByHostname, wholePods))
	if s.q.Depth >= election.DepthDetails {
		s.readStandbys(ctx)
	}
	s.follow(ctx, nodes)
}

// held returns the locks in the answer that name a holder, and pass keep.
func (k known) held(keep func(*election.Lock) bool) (locks []*election.Lock) {
	// Only its pod can show that an empty ConfigMap is a lock after all.
	lookAlikes := slices.DeleteFunc(slices.Clone(k.All), func(e *election.Election) bool {
		return e.State != election.Heartbeat || e.Primary().Expires() || len(k.Question.Refs) > 0 || k.Question.Heartbeats
	})
	for _, e := range slices.Concat(k.Elections, lookAlikes) {
		for _, l := range e.Locks {
			if l.Format != lock.FormatHeartbeat && l.Holder != "" && !lock.IsPlaceholder(l.Holder) && keep(l) {
				locks = append(locks, l)
			}
		}
	}
	return locks
}

// hosts returns the host names of those locks' holders, in the locks' namespaces.
func (k known) hosts(keep func(*election.Lock) bool) sets.Set[snapshot.Key] {
	keys := sets.New[snapshot.Key]()
	for _, l := range k.held(keep) {
		for _, host := range election.Hosts(l.Lock) {
			keys.Insert(snapshot.Key{Namespace: l.Key().Namespace, Name: host})
		}
	}
	return keys
}

// mayRead is false where pods were tried, and failed. A failure across namespaces counts
// only for a question about all of them, which has tried single ones too.
func (k known) mayRead(namespace string) bool {
	gap, failed := k.Snapshot.Failure(snapshot.Pods, namespace)
	return !failed || gap.Namespace != namespace && (k.Question.Namespace != "" || !k.Snapshot.Covers(snapshot.Leases, namespace))
}

func untraced(l *election.Lock) bool {
	return l.Who.Match == election.Unresolved || l.Who.Match == election.NotChecked
}

func goneWithoutWorkload(l *election.Lock) bool {
	return l.Who.Match == election.Vanished && l.Who.Workload.IsZero()
}

func hasOwnPod(l *election.Lock) bool {
	return l.Who.Pod != nil && l.Who.Pod.Namespace == l.Key().Namespace
}

func namedLikeReplica(pod snapshot.Key) bool { return len(election.PossibleOwners(pod)) > 0 }

// podsByName needs the pods that no list has shown. It needs those again whose absence or
// phase is a verdict: a list may lag, or be older than the lock.
func podsByName(k known) (needs []need) {
	for key := range k.hosts(func(l *election.Lock) bool {
		missing := l.Who.Match == election.Vanished || untraced(l) && namedLikeReplica(snapshot.Key{Name: election.Host(l.Holder)})
		return !hasOwnPod(l) && !k.Snapshot.Covers(snapshot.Pods, l.Key().Namespace) || l.Status == election.LockLive && (missing || !l.Expires())
	}) {
		needs = append(needs, object(snapshot.Pods, key))
	}
	return needs
}

// siblings needs the small namespaces in which a holder's pod is missing, since the other
// pods of its workload show that it is gone.
func siblings(k known) []need {
	namespaces := sets.New[string]()
	for key := range k.hosts(func(l *election.Lock) bool { return untraced(l) || goneWithoutWorkload(l) }) {
		if namedLikeReplica(key) && !k.Snapshot.Covers(snapshot.Pods, key.Namespace) && k.mayRead(key.Namespace) {
			namespaces.Insert(key.Namespace)
		}
	}
	if len(namespaces) > fewObjects {
		return nil
	}
	return mapped(sets.List(namespaces), fewPods)
}

func podsByAddress(k known) (needs []need) {
	for _, l := range k.held(func(l *election.Lock) bool {
		return l.HolderHost != "" && !hasOwnPod(l) && k.mayRead(l.Key().Namespace)
	}) {
		name, _, _ := strings.Cut(l.HolderHost, ".")
		n := list(snapshot.Pods, l.Key().Namespace).where("metadata.name", name)
		if _, err := netip.ParseAddr(l.HolderHost); err == nil {
			n = n.where("status.podIP", l.HolderHost)
		}
		needs = append(needs, n.showing(snapshot.ByName(snapshot.Pods, snapshot.Key{Namespace: n.Namespace, Name: l.HolderHost})))
	}
	return needs
}

// podsByLooks needs the namespaces in which pods are told by what they run. One case is an
// identity that has no name in it, but shows its program. The other is a finished pod that
// holds a lock for life: only a pod like it that still runs tells such a lock from what a
// Job left behind.
func podsByLooks(k known) (needs []need) {
	for _, l := range k.held(func(l *election.Lock) bool {
		pod := l.Who.Pod
		return !l.Product().StartedAt.IsZero() || !l.Expires() && pod != nil && pod.Finished() && (!pod.RunsOnce || lockname.Suggests(l.Name()))
	}) {
		needs = append(needs, list(snapshot.Pods, l.Key().Namespace))
	}
	return needs
}

// owners needs the workload of a holder whose pod is missing, or whose pod does not show
// which Deployment it is of. Without it the holder is merely less well known, and says so.
func owners(k known) (needs []need) {
	var workloads []snapshot.WorkloadRef
	for _, l := range k.held(func(l *election.Lock) bool { return l.Who.Pod != nil }) {
		if pod := l.Who.Pod; pod.Owner.Kind == snapshot.KindReplicaSet && !pod.Labels.Has(appsv1.DefaultDeploymentUniqueLabelKey) {
			workloads = append(workloads, pod.Owner)
		}
	}
	for key := range k.hosts(func(l *election.Lock) bool {
		return l.Who.PodKey.Namespace != l.Key().Namespace || goneWithoutWorkload(l)
	}) {
		workloads = append(workloads, election.PossibleOwners(key)...)
	}
	for _, w := range workloads {
		if k.Snapshot.Workloads[w] == nil && k.mayRead(w.Namespace) {
			n := workload(w)
			n.Brief = k.Question.Depth < election.DepthEverything
			needs = append(needs, n)
		}
	}
	return needs
}

// strangers returns the host names of untraced holders that could be a pod's or a node's
// anywhere.
func (k known) strangers() []string {
	hosts := sets.New[string]()
	for key := range k.hosts(func(l *election.Lock) bool { return untraced(l) && l.HolderUID == "" }) {
		hosts.Insert(key.Name)
	}
	return sets.List(hosts)
}

// nodesByName leaves it to nodeAliases to record a failure.
func nodesByName(k known) (needs []need) {
	hosts := k.strangers()
	if len(hosts) > fewObjects || k.Snapshot.Covers(snapshot.Nodes, "") {
		return nil
	}
	for _, host := range hosts {
		needs = append(needs, object(snapshot.Nodes, snapshot.Key{Name: strings.ToLower(host)}).ifPossible())
	}
	return needs
}

func podsElsewhere(k known) (needs []need) {
	if k.Snapshot.Covers(snapshot.Pods, "") || k.PodIndex.Unreadable(snapshot.Pods, "") {
		return nil
	}
	hosts := k.strangers()
	for _, host := range hosts {
		n := list(snapshot.Pods, "").metadataOnly()
		if len(hosts) <= fewObjects/8 { // The server scans all its pods for each.
			n = list(snapshot.Pods, "").where("metadata.name", host)
		}
		needs = append(needs, n.showing(snapshot.ByName(snapshot.Pods, snapshot.Key{Name: host})))
	}
	return needs
}

// nodeAliases needs all nodes, since an identity may have a node's name in a form that
// cannot be asked for.
func nodeAliases(k known) []need {
	if len(k.strangers()) == 0 {
		return nil
	}
	return []need{list(snapshot.Nodes, "").metadataOnly()}
}

// podsOnNodes needs the pods of the nodes that holders are named after. Other namespaces
// than the lock's are a long shot.
func podsOnNodes(k known) (needs []need) {
	if k.Snapshot.Covers(snapshot.Pods, "") {
		return nil
	}
	nodes, namespaces := sets.New[string](), sets.New[string]()
	for _, l := range k.held(func(l *election.Lock) bool {
		pod := l.Who.PodKey.Name
		namedAfterPod := pod != "" && (pod == election.Host(l.Holder) || slices.Contains(election.Hosts(l.Lock), pod))
		return l.Expires() && l.Who.Match != election.Vanished && !namedAfterPod && k.mayRead(l.Key().Namespace)
	}) {
		named := k.PodIndex.NodesNamed(election.Hosts(l.Lock))
		if len(named) == 0 && !k.Snapshot.Covers(snapshot.Nodes, "") {
			named = election.Hosts(l.Lock)
		}
		for _, node := range named {
			nodes.Insert(node)
			namespaces.Insert(l.Key().Namespace)
			needs = append(needs, podsOn(node, l.Key().Namespace), podsOn(node, "").ifPossible())
		}
	}
	if len(nodes) > fewObjects {
		return append(lists(snapshot.Pods, sets.List(namespaces)...), list(snapshot.Pods, "").where("spec.hostNetwork", "true").ifPossible())
	}
	return needs
}

func podsOn(node, namespace string) need {
	return list(snapshot.Pods, namespace).where("spec.nodeName", node).showing(snapshot.OnNode(node, namespace))
}

// podsByHostname needs the namespaces of the holders that are left, since no request can
// ask for spec.hostname. A control plane that is not found is a provider's.
func podsByHostname(k known) []need {
	namespaces := namespacesOf(k.hosts(func(l *election.Lock) bool {
		return untraced(l) && !l.Product().ControlPlane && k.mayRead(l.Key().Namespace)
	}))
	if len(namespaces) > fewObjects {
		return nil
	}
	return lists(snapshot.Pods, sets.List(namespaces)...)
}

// wholePods needs the rest of the holders' pods of which only the metadata was read.
func wholePods(k known) (needs []need) {
	for _, l := range k.held(func(l *election.Lock) bool { return l.Who.Pod != nil && l.Who.Pod.Brief }) {
		needs = append(needs, object(snapshot.Pods, l.Who.PodKey))
	}
	return needs
}

// nodes needs those of holders and standbys. Below DepthNodes it needs only those that
// decide whether a lock is stuck.
func nodes(k known) (needs []need) {
	want := func(name string) {
		if node := k.Snapshot.Nodes[name]; name != "" && (node == nil || node.Ready == "") {
			needs = append(needs, object(snapshot.Nodes, snapshot.Key{Name: name}))
		}
	}
	for _, e := range k.Elections {
		for _, l := range e.Locks {
			if e.State == election.Heartbeat || k.Question.Depth < election.DepthNodes && l.Expires() {
				continue
			}
			want(l.Who.Node)
			if k.Question.Depth >= election.DepthDetails {
				standbys, _ := k.PodIndex.Standbys(e, l)
				for _, standby := range standbys {
					want(standby.Node)
				}
			}
		}
	}
	return needs
}
