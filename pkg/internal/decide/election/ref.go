package election

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// KindPod is the WorkloadKind of a Ref that names a pod.
const KindPod = "Pod"

// Ref is a NAME from the command line: an election, one of its locks, or a
// workload or pod that takes part in it.
type Ref struct {
	Name string
	// At most one of the kinds is set.
	LockKind     lock.Kind
	WorkloadKind string
}

// ParseRef reads NAME or TYPE/NAME, with the types spelt as kubectl spells them.
func ParseRef(text string) (Ref, error) {
	kind, name, typed := strings.Cut(text, "/")
	if !typed {
		kind, name = "", text
	}
	if name == "" || strings.ContainsAny(name, "/%") || name == "." || name == ".." {
		return Ref{}, fmt.Errorf("%q is not a name: use NAME or TYPE/NAME", text)
	}
	resource, _, _ := strings.Cut(strings.ToLower(kind), ".")
	for ref, spellings := range map[Ref]string{
		{}:                                       "election elections",
		{LockKind: lock.Lease}:                   "lease leases",
		{LockKind: lock.ConfigMap}:               "configmap configmaps cm",
		{LockKind: lock.Endpoints}:               "endpoints endpoint ep",
		{WorkloadKind: snapshot.KindDeployment}:  "deployment deployments deploy",
		{WorkloadKind: snapshot.KindStatefulSet}: "statefulset statefulsets sts",
		{WorkloadKind: snapshot.KindDaemonSet}:   "daemonset daemonsets ds",
		{WorkloadKind: snapshot.KindReplicaSet}:  "replicaset replicasets rs",
		{WorkloadKind: KindPod}:                  "pod pods po",
	} {
		if ref.Name = name; slices.Contains(strings.Fields(spellings), cmp.Or(resource, "election")) {
			return ref, nil
		}
	}
	return Ref{}, fmt.Errorf("unknown type %q in %q: use lease, configmap, endpoints, deploy, sts, ds, rs or pod", kind, text)
}

func (r Ref) String() string {
	if kind := string(r.LockKind) + r.WorkloadKind; kind != "" {
		return strings.ToLower(kind) + "/" + r.Name
	}
	return r.Name
}

// ObjectName returns the name of the lock's object: Name without a role.
func (r Ref) ObjectName() string {
	name, _, _ := strings.Cut(r.Name, ":")
	return name
}

// is reports whether r has this kind of workload, and this name.
func (r Ref) is(kind, name string) bool { return r == Ref{WorkloadKind: kind, Name: name} }

// Named returns the elections that r names in the namespace of the question. The locks of
// a workload may be in another namespace than it is.
func (a *Answer) Named(r Ref) []*Election {
	d, namespace := a.PodIndex, a.Question.Namespace
	in := func(ns string) bool { return namespace == "" || ns == namespace }
	if r.WorkloadKind == "" {
		named := filter(a.All, func(e *Election) bool {
			return in(e.Namespace) && (e.Name == r.Name || e.Primary().Object.GetName() == r.Name) && (r.LockKind == "" || e.LockOf(r.LockKind) != nil)
		})
		return prefer(named, func(e *Election) bool { return e.State != Heartbeat })
	}
	holds := func(l *Lock) bool { return in(l.Who.PodKey.Namespace) && d.namesHolder(r, l.Who) }
	takesPart := func(w snapshot.WorkloadRef) bool { return in(w.Namespace) && d.namesWorkload(r, w) }
	return filter(a.All, func(e *Election) bool {
		return e.State != Heartbeat && (slices.ContainsFunc(e.Locks, holds) || slices.ContainsFunc(d.Workloads(e), takesPart))
	})
}

// namesWorkload lets a pod or a ReplicaSet stand for its workload, as a standby takes part too.
func (d *PodIndex) namesWorkload(r Ref, w snapshot.WorkloadRef) bool {
	return r.is(w.Kind, w.Name) || slices.ContainsFunc(d.PodsOf(w), func(p *snapshot.Pod) bool {
		return r.is(KindPod, p.Name) || r.is(p.Owner.Kind, p.Owner.Name)
	})
}

// namesHolder reports whether r names the pod of h or, if that has no workload, another like it.
func (d *PodIndex) namesHolder(r Ref, h Holder) bool {
	pod := d.snap.Pods[snapshot.Key{Namespace: h.PodKey.Namespace, Name: r.Name}]
	bothBare := pod != nil && pod.Owner.IsZero() && h.Pod != nil && h.Workload.IsZero()
	return r.is(KindPod, h.PodKey.Name) || r.WorkloadKind == KindPod && bothBare && looksOf(pod) == looksOf(h.Pod)
}
