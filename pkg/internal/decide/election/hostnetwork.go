package election

import (
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// byNode traces a holder whose host name is a node's: a process on that node,
// or any of its hostNetwork pods.
func (d *PodIndex) byNode(l lock.Lock, hosts []string) (Holder, bool) {
	nodes := d.NodesNamed(hosts)
	if len(nodes) == 0 {
		return Holder{}, false
	}
	var pods []*snapshot.Pod
	for _, node := range nodes {
		pods = append(pods, d.podsOnHost()[node]...)
	}
	pods, clue := d.narrow(l, pods)
	where := "node " + strings.Join(nodes, " or ")
	h, found := d.oneOf(pods, fmt.Sprintf("the identity names %s; of its hostNetwork pods, %s", where, clue))
	switch {
	case found:
	case len(nodes) > 1:
		h = Holder{Match: Ambiguous, Evidence: "the identity names " + where}
	case !d.snap.Covers(snapshot.Pods, l.Object.GetNamespace()) && !d.snap.Has(snapshot.OnNode(nodes[0], l.Object.GetNamespace())):
		h = Holder{Match: NodeOnly, Evidence: "the identity names " + where + "; its pods were not read"}
	default:
		h = Holder{Match: NodeOnly, Evidence: "the identity names " + where + ", and none of its hostNetwork pods fits the lock"}
	}
	if len(nodes) == 1 {
		h.Node, h.Zone = nodes[0], d.nodeOrZero(nodes[0]).Zone
	}
	return h, true
}

// NodesNamed returns the nodes that one of hosts names: exactly if any does,
// and otherwise as hosts and electors are known to change a node's name.
func (d *PodIndex) NodesNamed(hosts []string) []string {
	aliases := d.nodesByAlias()
	for _, host := range hosts {
		if slices.Contains(aliases[host], host) {
			return []string{host}
		}
	}
	for _, host := range hosts {
		host = strings.ToLower(host)
		if nodes := aliases[host]; len(nodes) > 0 {
			return nodes
		}
		// The identity is the long form. The node must then be the short one
		// itself, not another long form of it.
		if short := shortName(host); slices.Contains(aliases[short], short) {
			return []string{short}
		}
	}
	return nil
}

// aliasesOf returns the names that a process on a node may take for its own: the
// node's, short, and with dots replaced as the CSI sidecars do.
func aliasesOf(name string) []string {
	return []string{name, shortName(name), strings.ReplaceAll(name, ".", "-")}
}

func shortName(host string) string {
	short, _, _ := strings.Cut(host, ".")
	return short
}

// narrow keeps the hostNetwork pods with the best evidence that they hold the lock,
// and says what that is. One shared word is no evidence: node agents share words
// with the controllers beside them.
func (d *PodIndex) narrow(l lock.Lock, pods []*snapshot.Pod) (kept []*snapshot.Pod, evidence string) {
	known, key := product.Of(l), snapshot.KeyOf(l.Object)
	local := func(p *snapshot.Pod) bool { return p.Namespace == key.Namespace }
	switch {
	case known.HostProcess:
		return nil, ""
	case known.Driver != "":
		return d.withSidecar(known, filter(pods, func(p *snapshot.Pod) bool { return local(p) || electsIn(p, l) })), "this one uses leader election in its " + known.Program
	}
	pods = filter(pods, func(p *snapshot.Pod) bool { return !electsOnlyElsewhere(p, l) })
	// An ordinary pod is none of those that are known to be on the node for another reason.
	ordinary := func(p *snapshot.Pod) bool {
		workload, _ := d.WorkloadOf(p)
		return !known.ControlPlane && !product.IsNodeAgent(workload.Name)
	}
	electing := func(p *snapshot.Pod) bool { return ordinary(p) && electsIn(p, l) }
	sameName := func(p *snapshot.Pod) bool { return d.namedLike(p, key.Name) }
	for _, clue := range []struct {
		text string
		fits func(*snapshot.Pod) bool
	}{
		{"this has the lock's name in its flags", func(p *snapshot.Pod) bool { return NamesLock(p, key) }},
		{"this has the lock's name as its component", func(p *snapshot.Pod) bool { return p.Labels[ComponentLabel] == key.Name }},
		{"this runs " + known.Program, func(p *snapshot.Pod) bool { return d.runs(p, known.Program) }},
		{"this elects for the CSI driver that the lock is named after", func(p *snapshot.Pod) bool { return electing(p) && driverOf(p) == key.Name }},
		{"this is named like the lock's field manager", func(p *snapshot.Pod) bool { return d.runs(p, l.Manager) && (local(p) || sameName(p)) }},
		{"this has election switched on, and is named like the lock", func(p *snapshot.Pod) bool { return electing(p) && sameName(p) }},
		// A controller may elect without a flag, so its name counts as much as another's flag.
		{"this one has leader election enabled, or has a name similar to the lock's", func(p *snapshot.Pod) bool {
			return electing(p) && !d.flagsExplained(p, l, pods) || sameName(p) && p.Owner.Kind != snapshot.KindDaemonSet
		}},
		{"this is named like the lock", sameName},
		{"the lock's name begins with the name of this one", func(p *snapshot.Pod) bool {
			return ordinary(p) && p.Owner.Kind != snapshot.KindDaemonSet && slices.ContainsFunc(d.programNames(p), func(name string) bool {
				return strings.Contains(name, "-") && strings.HasPrefix(key.Name, name+"-")
			})
		}},
	} {
		if fitting := filter(pods, clue.fits); len(fitting) > 0 {
			return prefer(fitting, local), clue.text
		}
	}
	pods = filter(pods, func(p *snapshot.Pod) bool { return local(p) && ordinary(p) })
	if len(pods) == 1 && key.Namespace == metav1.NamespaceSystem {
		return nil, "" // Unrelated programs share that namespace.
	}
	return pods, "this is in the lock's namespace"
}

func (d *PodIndex) namedLike(p *snapshot.Pod, lockName string) bool {
	return slices.ContainsFunc(lockname.Stems(lockName), func(name string) bool { return d.runs(p, name) })
}

// flagsExplained reports whether other locks that are held from the same node account
// for every container of p that has election switched on. Its flags then say nothing
// of l.
func (d *PodIndex) flagsExplained(p *snapshot.Pod, l lock.Lock, onNode []*snapshot.Pod) bool {
	const unused = 10 * time.Minute
	electors := len(filter(p.Containers, func(c snapshot.Container) bool { return mayTake(c, p.Namespace, l) }))
	others := sets.New[string]()
	for _, other := range d.locksByHost()[hostOf(l)] {
		if other.Name() != l.Name() && l.RenewTime.Sub(other.RenewTime) < unused && electsIn(p, other) &&
			!slices.ContainsFunc(onNode, func(q *snapshot.Pod) bool { return q != p && d.namedLike(q, other.Name()) }) &&
			others.Insert(other.Name()).Len() >= electors {
			return true
		}
	}
	return false
}

// indexLocks leaves out heartbeats, and the locks of the control plane.
func (d *PodIndex) indexLocks() map[snapshot.Key][]lock.Lock {
	index := map[snapshot.Key][]lock.Lock{}
	for _, reading := range d.snap.Locks {
		if l := reading.Locks[0]; l.Format != lock.FormatHeartbeat && !product.Of(l).ControlPlane {
			index[hostOf(l)] = append(index[hostOf(l)], l)
		}
	}
	return index
}

func hostOf(l lock.Lock) snapshot.Key {
	return snapshot.Key{Namespace: l.Object.GetNamespace(), Name: Host(l.Holder)}
}

// programNames returns what a pod's workload and labels call it.
func (d *PodIndex) programNames(p *snapshot.Pod) []string {
	workload, _ := d.WorkloadOf(p)
	names := []string{workload.Name}
	for _, key := range appLabels() {
		names = append(names, p.Labels[key])
	}
	return names
}

func (d *PodIndex) runs(p *snapshot.Pod, program string) bool {
	return program != "" && (slices.Contains(d.programNames(p), program) ||
		slices.ContainsFunc(p.Containers, func(c snapshot.Container) bool {
			return c.Name == program || path.Base(product.Repository(c.Image)) == program
		}))
}
