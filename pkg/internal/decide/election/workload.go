package election

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// KindStaticPod is the kind of the workload that the static pods of one
// component make up. No such object exists.
const KindStaticPod = "StaticPod"

// ComponentLabel names the program in a static pod of the control plane.
const ComponentLabel = "component"

// appLabels are the labels that conventionally say which program a pod runs.
func appLabels() []string {
	return []string{ComponentLabel, "app", "k8s-app", "app.kubernetes.io/name"}
}

// WorkloadOf returns the workload that a pod is a replica of, and the pod's
// revision of it. Both are zero for a bare pod.
func (d *PodIndex) WorkloadOf(p *snapshot.Pod) (workload snapshot.WorkloadRef, revision string) {
	static := snapshot.WorkloadRef{Kind: KindStaticPod, Namespace: p.Namespace, Name: p.Labels[ComponentLabel]}
	switch p.Owner.Kind {
	case snapshot.KindReplicaSet:
		return d.ownerOfReplicaSet(p.Owner, p.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	case "Node":
		if static.Name == "" {
			static.Name = strings.TrimSuffix(p.Name, "-"+p.Owner.Name)
		}
		return static, ""
	case "":
		if static.Name != "" && strings.HasPrefix(p.Name, static.Name+"-") {
			return static, ""
		}
	}
	return p.Owner, p.Labels[appsv1.ControllerRevisionHashLabelKey]
}

// ownerOfReplicaSet does without the ReplicaSet where the pod's hash shows that
// a Deployment made it or, for a pod whose labels were stripped, its name does.
func (d *PodIndex) ownerOfReplicaSet(rs snapshot.WorkloadRef, hash string) (workload snapshot.WorkloadRef, revision string) {
	known := d.snap.Workloads[rs]
	if known != nil && !known.Owner.IsZero() {
		return known.Owner, strings.TrimPrefix(rs.Name, known.Owner.Name+"-")
	}
	if _, suffix := cutLast(rs.Name); known == nil && hash == "" && len(suffix) >= 4 && len(suffix) <= 10 && strings.ContainsAny(suffix, "0123456789") {
		hash = suffix
	}
	if name, ok := strings.CutSuffix(rs.Name, "-"+hash); ok {
		return snapshot.WorkloadRef{Kind: snapshot.KindDeployment, Namespace: rs.Namespace, Name: name}, hash
	}
	return rs, ""
}

// PossibleOwners returns the workloads that, if they existed, could give a pod exactly
// this name.
func PossibleOwners(pod snapshot.Key) []snapshot.WorkloadRef {
	ref := func(kind, name string) snapshot.WorkloadRef {
		return snapshot.WorkloadRef{Kind: kind, Namespace: pod.Namespace, Name: name}
	}
	base, suffix := cutLast(pod.Name)
	var owners []snapshot.WorkloadRef
	if isOrdinal(suffix) {
		owners = append(owners, ref(snapshot.KindStatefulSet, base))
	}
	if len(suffix) == 5 {
		owners = append(owners, ref(snapshot.KindReplicaSet, base))
	}
	if isGenerated(suffix, 5, 5) {
		owners = append(owners, ref(snapshot.KindDaemonSet, base))
	}
	if hash := TemplateHash(pod.Name); hash != "" {
		owners = append(owners, ref(snapshot.KindDeployment, strings.TrimSuffix(base, "-"+hash)))
	}
	return owners
}

// NamedAlike reports whether one workload could give its pods both names.
func NamedAlike(a, b string) bool {
	owners := PossibleOwners(snapshot.Key{Name: a})
	return slices.ContainsFunc(PossibleOwners(snapshot.Key{Name: b}), func(w snapshot.WorkloadRef) bool { return slices.Contains(owners, w) })
}

// TemplateHash returns the hash in the name of a Deployment's pod, or "" for another name.
func TemplateHash(pod string) string {
	replicaSet, suffix := cutLast(pod)
	if _, hash := cutLast(replicaSet); isGenerated(suffix, 5, 5) && isGenerated(hash, 6, 10) {
		return hash
	}
	return ""
}

// ownerByPodName returns the workload of the first of PossibleOwners that exists.
func (d *PodIndex) ownerByPodName(pod snapshot.Key) (workload snapshot.WorkloadRef, revision string) {
	for _, w := range PossibleOwners(pod) {
		siblings := d.podsByOwner()[w]
		switch {
		case w.Kind == snapshot.KindReplicaSet && len(siblings) > 0:
			return d.WorkloadOf(siblings[0])
		case !d.exists(w):
		case w.Kind == snapshot.KindReplicaSet:
			return d.ownerOfReplicaSet(w, "")
		case w.Kind == snapshot.KindDeployment:
			return w, TemplateHash(pod.Name)
		default:
			return w, ""
		}
	}
	return snapshot.WorkloadRef{}, ""
}

func (d *PodIndex) exists(w snapshot.WorkloadRef) bool {
	return d.snap.Workloads[w] != nil || len(d.PodsOf(w)) > 0
}

func cutLast(name string) (base, suffix string) {
	i := strings.LastIndexByte(name, '-')
	if i < 0 {
		return name, ""
	}
	return name[:i], name[i+1:]
}

func isOrdinal(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// isGenerated checks for the alphabet of Kubernetes' generated names.
func isGenerated(s string, shortest, longest int) bool {
	return len(s) >= shortest && len(s) <= longest && strings.Trim(s, "bcdfghjklmnpqrstvwxz2456789") == ""
}
