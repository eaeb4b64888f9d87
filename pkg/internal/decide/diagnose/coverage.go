package diagnose

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The reasons why a resource was not read, where that was no failure.
const (
	// NotRead says that the survey did not go deep enough.
	NotRead = "not read"
	// NotDumped says that the files do not list it.
	NotDumped = "not in the files"
)

// need reports whether r was read in namespace, and notes it if not.
func (p *pass) need(r snapshot.Resource, namespace string) bool {
	if p.Snapshot.Covers(r, namespace) {
		return true
	}
	p.lack(r, namespace)
	return false
}

// lack notes that the current rule went without r.
func (p *pass) lack(r snapshot.Resource, namespace string) {
	gap, failed := p.gap(r, namespace)
	switch {
	case failed:
	case p.dumped(r):
		gap = snapshot.Gap{Scope: snapshot.Scope{Resource: r, Namespace: namespace}, Reason: NotDumped}
	case p.plainFiles():
		gap = snapshot.Gap{Scope: snapshot.Scope{Resource: r}, Reason: NotDumped}
	default:
		gap = snapshot.Gap{Scope: snapshot.Scope{Resource: r}, Reason: NotRead}
	}
	p.open.add(gap, p.rule.Code)
}

// gap prefers that of the namespace to one of all namespaces.
func (p *pass) gap(r snapshot.Resource, namespace string) (gap snapshot.Gap, found bool) {
	for _, g := range p.Snapshot.Gaps {
		if g.Resource == r && (g.Namespace == namespace || g.Namespace == "" && !found) {
			gap, found = g, true
		}
	}
	return gap, found
}

// plainFiles reports whether the objects are whatever somebody dumped, with no
// word of what was left out.
func (p *pass) plainFiles() bool { return !p.live() && p.Snapshot.Clock != snapshot.SnapshotClock }

// dumped reports whether plain files list r in some namespace. They cannot show that
// another has none, so a finding that goes by this has to say so.
func (p *pass) dumped(r snapshot.Resource) bool {
	return p.plainFiles() && p.coversAny(func(s snapshot.Scope) bool { return s.Resource == r })
}

func (p *pass) coversAny(fits func(snapshot.Scope) bool) bool {
	for scope := range p.Snapshot.Covered {
		if fits(scope) {
			return true
		}
	}
	return false
}

// needPods is need, except that files may list the pods of other namespaces only.
func (p *pass) needPods(namespace string) (caveat string, read bool) {
	if !p.Snapshot.Covers(snapshot.Pods, namespace) && p.dumped(snapshot.Pods) {
		return "the files list pods, but perhaps not all", true
	}
	return "", p.need(snapshot.Pods, namespace)
}

// needHolder reports whether the holder of l could be looked for among pods.
func (p *pass) needHolder(l *election.Lock) bool {
	if l.Who.Pod != nil && !l.Who.Pod.Brief {
		return true
	}
	return p.need(snapshot.Pods, l.Key().Namespace) && l.Who.Pod == nil
}

// needNode notes it if the health of a pod's node is not known.
func (p *pass) needNode(pod *snapshot.Pod) {
	if node := p.Snapshot.Nodes[pod.Node]; pod.Node != "" && (node == nil || node.Ready == "") {
		// A cluster is asked for just the nodes that matter, so there only a gap counts.
		if _, failed := p.gap(snapshot.Nodes, ""); failed || p.plainFiles() {
			p.lack(snapshot.Nodes, "")
		}
	}
}

// needAllLocks reports whether a workload's other locks in namespace would be known.
// Files without Leases may well be of a cluster whose electors have none.
func (p *pass) needAllLocks(namespace string) bool {
	if p.HasAllLocks(namespace) || !p.live() {
		return true
	}
	p.lack(snapshot.Leases, namespace)
	return false
}
