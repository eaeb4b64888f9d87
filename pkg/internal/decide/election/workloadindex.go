package election

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// WorkloadIndex looks at elections from the side of the workloads: which locks each
// holds, and which it should hold but does not.
type WorkloadIndex struct {
	*PodIndex
	elections map[snapshot.Key]*Election
	held      map[snapshot.WorkloadRef][]*Lock
	// untraced has the namespaces with a live lock that any workload might hold.
	untraced map[string]bool
	// byNamespace has the elections in order.
	byNamespace map[string][]*Election
}

// newWorkloadIndex takes all the elections of the snapshot of d.
func newWorkloadIndex(d *PodIndex, all []*Election) *WorkloadIndex {
	r := &WorkloadIndex{PodIndex: d, elections: map[snapshot.Key]*Election{}, held: map[snapshot.WorkloadRef][]*Lock{}, untraced: map[string]bool{}, byNamespace: map[string][]*Election{}}
	for _, e := range all {
		if e.State == Heartbeat {
			continue
		}
		r.elections[e.Key], r.byNamespace[e.Namespace] = e, append(r.byNamespace[e.Namespace], e)
		for _, l := range e.Live() {
			if w := l.Who.Workload; !w.IsZero() {
				r.held[w] = append(r.held[w], l)
			} else if l.Who.Pod == nil && !l.Product().ControlPlane {
				r.untraced[e.Namespace] = true
			}
		}
	}
	return r
}

// Election returns the election of that name, or nil.
func (r *WorkloadIndex) Election(key snapshot.Key) *Election { return r.elections[key] }

// HeldBy returns the live locks of a workload's pods.
func (r *WorkloadIndex) HeldBy(w snapshot.WorkloadRef) []*Lock { return r.held[w] }

// PossibleLock returns an election that may be the missing lock of v, or nil. A program
// may add to the name that its flags give. Without a name, a lock may be its own if
// it leads to no workload, or to one that runs the same program.
func (r *WorkloadIndex) PossibleLock(v *Vacancy) *Election {
	program := product.Repository(Elector(v.Pods[0], nil).Image)
	for _, e := range slices.Concat(r.byNamespace[v.Lock.Namespace], r.byNamespace[metav1.NamespaceSystem]) {
		l := e.Primary()
		switch unclaimed := l.Who.Pod == nil && !l.Product().Essential && len(r.Workloads(e)) == 0; {
		case v.Lock.Name != "":
			if strings.Contains(e.Name, v.Lock.Name) && l.Who.Pod == nil {
				return e
			}
		case unclaimed && (e.Namespace == v.Lock.Namespace || !l.Product().ControlPlane):
			return e
		case l.Who.Pod != nil && product.Repository(Elector(l.Who.Pod, l).Image) == program:
			return e
		}
	}
	return nil
}

// Electors returns the pods of a workload that run, and are not kept out of
// elections by a flag.
func (r *WorkloadIndex) Electors(w snapshot.WorkloadRef) []*snapshot.Pod {
	return filter(r.PodsOf(w), elects)
}

func elects(p *snapshot.Pod) bool {
	_, off := SwitchedOff(p.Template)
	return p.Running() && !off
}

// WorkloadsOf returns the workloads in namespace, or in all if that is empty, that
// refs name; without refs, every one.
func (r *WorkloadIndex) WorkloadsOf(refs []Ref, namespace string) []snapshot.WorkloadRef {
	return slices.DeleteFunc(slices.Clone(r.allWorkloads()), func(w snapshot.WorkloadRef) bool {
		names := func(ref Ref) bool { return r.namesWorkload(ref, w) }
		return namespace != "" && w.Namespace != namespace || len(refs) > 0 && !slices.ContainsFunc(refs, names)
	})
}

// templateOf returns that of the workload's newest running pod or, if pods were not
// read, the workload's own. It is nil if nothing is meant to run.
func (r *WorkloadIndex) templateOf(w snapshot.WorkloadRef) *snapshot.Template {
	if pods := filter(r.PodsOf(w), (*snapshot.Pod).Running); len(pods) > 0 {
		return newest(pods).Template
	}
	if known := r.snap.Workloads[w]; known != nil && !known.Brief && known.Replicas > 0 {
		return known.Template
	}
	return nil
}

// IntentsOf returns the Intents of a workload that is meant to run.
func (r *WorkloadIndex) IntentsOf(w snapshot.WorkloadRef) []Intent {
	if t := r.templateOf(w); t != nil {
		return Intents(t, w.Namespace)
	}
	return nil
}

func newest(pods []*snapshot.Pod) *snapshot.Pod {
	return slices.MaxFunc(pods, func(a, b *snapshot.Pod) int { return a.Created.Compare(b.Created) })
}
