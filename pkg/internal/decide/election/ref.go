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

// Named returns the elections that r names in namespace, or in any if that is
// empty. The locks of a workload may be in another namespace than it is.
func (a *Answer) Named(r Ref, namespace string) []*Election {
	d := a.PodIndex
	in := func(ns string) bool { return namespace == "" || ns == namespace }
	if r.WorkloadKind == "" {
		named := filter(a.All, func(e *Election) bool {
			return in(e.Namespace) && (e.Name == r.Name || e.Primary().Object.GetName() == r.Name) && (r.LockKind == "" || e.LockOf(r.LockKind) != nil)
		})
		return prefer(named, func(e *Election) bool { return !isHeartbeat(e) })
	}

	isNamed := func(w snapshot.WorkloadRef) bool {
		return w.Kind == r.WorkloadKind && w.Name == r.Name && in(w.Namespace)
	}
	// A pod or a ReplicaSet stands for its workload, as a standby takes part too.
	var parents []snapshot.WorkloadRef
	var bare []*snapshot.Pod
	for _, p := range d.snap.Pods {
		if r.WorkloadKind == KindPod && p.Name == r.Name && in(p.Namespace) || r.WorkloadKind == snapshot.KindReplicaSet && isNamed(p.Owner) {
			if w, _ := d.WorkloadOf(p); w.IsZero() {
				bare = append(bare, p)
			} else {
				parents = append(parents, w)
			}
		}
	}
	return filter(a.All, func(e *Election) bool {
		return !isHeartbeat(e) && (slices.ContainsFunc(e.Locks, func(l *Lock) bool {
			h := l.Who
			return isNamed(snapshot.WorkloadRef{Kind: KindPod, Namespace: h.PodKey.Namespace, Name: h.PodKey.Name}) ||
				slices.ContainsFunc(bare, func(p *snapshot.Pod) bool {
					return h.Pod != nil && h.Workload.IsZero() && looksOf(p) == looksOf(h.Pod)
				})
		}) || slices.ContainsFunc(d.Workloads(e), func(w snapshot.WorkloadRef) bool { return isNamed(w) || slices.Contains(parents, w) }))
	})
}

func isHeartbeat(e *Election) bool { return e.State == Heartbeat }
