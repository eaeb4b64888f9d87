package election

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Workloads returns the workloads that take part in e: those of its holders or,
// if no holder leads to one, those that its Events, their flags or their names
// point to.
func (d *PodIndex) Workloads(e *Election) (found []snapshot.WorkloadRef) {
	for _, l := range e.Locks {
		if w := l.Who.Workload; !w.IsZero() && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	if len(found) > 0 || e.State == Heartbeat {
		return found
	}
	for _, former := range slices.Backward(d.FormerLeaders(e)) {
		if !former.Workload.IsZero() {
			return []snapshot.WorkloadRef{former.Workload}
		}
	}
	if named := d.WorkloadsByFlags(e); len(named) > 0 || e.State == Held {
		return slices.Clone(named)
	}
	return d.WorkloadsByName(e)
}

// WorkloadsByFlags returns the workloads whose flags, or defaults, name the lock of e.
func (d *PodIndex) WorkloadsByFlags(e *Election) []snapshot.WorkloadRef {
	return d.workloadsByFlags()[snapshot.KeyOf(e.Primary().Object)]
}

// indexFlags maps each lock that some workload's flags name to those workloads.
func (d *PodIndex) indexFlags() map[snapshot.Key][]snapshot.WorkloadRef {
	claims := map[snapshot.Key][]snapshot.WorkloadRef{}
	for _, w := range d.allWorkloads() {
		named := sets.New[snapshot.Key]()
		if known := d.snap.Workloads[w]; known != nil {
			named.Insert(LocksNamedBy(known.Template, w.Namespace)...)
		}
		for _, p := range d.PodsOf(w) {
			named.Insert(LocksNamedBy(p.Template, w.Namespace)...)
		}
		for key := range named {
			claims[key] = append(claims[key], w)
		}
	}
	return claims
}

// WorkloadsByName returns the workloads that the lock of e is named after, or that run
// the product whose lock it is. A name has to fit whole: a shared word is no
// evidence.
func (d *PodIndex) WorkloadsByName(e *Election) []snapshot.WorkloadRef {
	if known := e.Primary().Product(); known.Driver != "" {
		return d.workloadsOf(d.withSidecar(known, d.withProgram(e.Namespace, known.Program)))
	} else if known.Program != "" {
		return d.workloadsOf(d.withProgram(e.Namespace, known.Program))
	}
	var labelled []*snapshot.Pod
	for _, name := range lockname.Stems(e.Name) {
		for _, kind := range []string{snapshot.KindDeployment, snapshot.KindStatefulSet, snapshot.KindDaemonSet, KindStaticPod} {
			if w := (snapshot.WorkloadRef{Kind: kind, Namespace: e.Namespace, Name: name}); d.exists(w) {
				return []snapshot.WorkloadRef{w}
			}
		}
		labelled = append(labelled, d.withProgram(e.Namespace, name)...)
	}
	// A chart prefixes the workload's name, but not its labels. Several workloads
	// with one label are the parts of a product, of which any may be the elector.
	if workloads := d.workloadsOf(labelled); len(workloads) == 1 {
		return workloads
	}
	return nil
}

func (d *PodIndex) workloadsOf(pods []*snapshot.Pod) (found []snapshot.WorkloadRef) {
	for _, p := range pods {
		if w, _ := d.WorkloadOf(p); !w.IsZero() && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	return found
}

func compareWorkloads(a, b snapshot.WorkloadRef) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
}
