package election

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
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
		pods = append(pods, d.onHostNetwork(node)...)
	}
	pods, clue := d.narrow(l, pods)
	where := "node " + strings.Join(nodes, " or ")
	h, found := d.oneOf(pods, fmt.Sprintf("the identity names %s; of its hostNetwork pods, %s", where, clue))
	switch {
	case found:
	case len(nodes) > 1:
		h = Holder{Match: Ambiguous, Evidence: "the identity names " + where}
	case !d.snap.Covers(snapshot.Pods, l.Object.GetNamespace()):
		h = Holder{Match: NodeOnly, Evidence: "the identity names " + where + "; its pods were not read"}
	default:
		h = Holder{Match: NodeOnly, Evidence: "the identity names " + where + ", and none of its hostNetwork pods fits the lock"}
	}
	if len(nodes) == 1 {
		h.Node, h.Zone = nodes[0], d.zoneOf(nodes[0])
	}
	return h, true
}

// NodesNamed returns the nodes that one of hosts names: exactly if any does,
// and otherwise as hosts and electors are known to change a node's name.
func (d *PodIndex) NodesNamed(hosts []string) []string {
	aliases := d.nodeAliases()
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

// narrow keeps the pods with the strongest tie to the lock, and says which.
func (d *PodIndex) narrow(l lock.Lock, pods []*snapshot.Pod) ([]*snapshot.Pod, string) {
	known, name := product.Of(l), l.Object.GetName()
	if known.HostProcess {
		return nil, ""
	}
	longest := 0
	for _, p := range pods {
		longest = max(longest, d.sharedName(p, name))
	}
	for _, clue := range []struct {
		text string
		fits func(*snapshot.Pod) bool
	}{
		{"this has the lock's name as its component", func(p *snapshot.Pod) bool { return p.Labels[ComponentLabel] == name }},
		{"this has the lock's name in its flags", func(p *snapshot.Pod) bool { return namesLock(p.Template, p.Namespace, snapshot.KeyOf(l.Object)) }},
		{"this runs " + known.Program, func(p *snapshot.Pod) bool { return d.runs(p, known.Program) }},
		{"this is named like the lock's field manager", func(p *snapshot.Pod) bool { return d.runs(p, l.Manager) }},
		{"this is named like the lock", func(p *snapshot.Pod) bool { return longest > 0 && d.sharedName(p, name) == longest }},
		{"this is in the lock's namespace", func(p *snapshot.Pod) bool {
			workload, _ := d.WorkloadOf(p)
			return p.Namespace == l.Object.GetNamespace() && !known.ControlPlane && !product.IsNodeAgent(workload.Name)
		}},
	} {
		if fitting := filter(pods, clue.fits); len(fitting) > 0 {
			if local := filter(fitting, func(p *snapshot.Pod) bool { return p.Namespace == l.Object.GetNamespace() }); len(local) > 0 {
				fitting = local
			}
			return fitting, clue.text
		}
	}
	return nil, ""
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
		slices.ContainsFunc(p.Containers, func(c snapshot.Container) bool { return c.Name == program }))
}

// sharedName returns the length of the longest of a pod's program names that
// the lock's name contains as whole words.
func (d *PodIndex) sharedName(p *snapshot.Pod, lockName string) int {
	words := func(s string) string { return "-" + strings.ReplaceAll(s, ".", "-") + "-" }
	longest := 0
	for _, name := range d.programNames(p) {
		if strings.Contains(words(lockName), words(name)) {
			longest = max(longest, len(name))
		}
	}
	return longest
}
