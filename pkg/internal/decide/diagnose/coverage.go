package diagnose

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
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
	p.open.add(p.Snapshot.WhyUnread(r, namespace), p.rule.Code)
}

// needPods is need, except that files may list the pods of other namespaces only.
func (p *pass) needPods(namespace string) (caveat string, read bool) {
	if !p.Snapshot.Covers(snapshot.Pods, namespace) && p.Snapshot.Dumped(snapshot.Pods) {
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
		if _, failed := p.Snapshot.Failure(snapshot.Nodes, ""); failed || p.Snapshot.Unlabelled {
			p.lack(snapshot.Nodes, "")
		}
	}
}

// needAllLocks reports whether a workload's other locks in namespace would be known.
// Files without Leases may well be of a cluster whose electors have none.
func (p *pass) needAllLocks(namespace string) bool {
	if p.Snapshot.Listed(snapshot.Leases, namespace) || !p.Snapshot.Live {
		return true
	}
	p.lack(snapshot.Leases, namespace)
	return false
}
