package election

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Workloads returns the workloads that take part in e: those of its holders or,
// if no holder leads to one, those that its Events, their flags or their names
// tie to it.
func (d *Directory) Workloads(e *Election) []snapshot.WorkloadRef {
	var found []snapshot.WorkloadRef
	add := func(w snapshot.WorkloadRef) {
		if !w.IsZero() && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	for _, l := range e.Locks {
		add(l.Who.Workload)
	}
	if len(found) > 0 || e.State == Heartbeat {
		return found
	}
	for _, event := range slices.Backward(d.Events(e)) {
		former := e.Primary().Lock
		former.Holder, former.HolderUID, former.HolderHost = event.Elected(), "", ""
		if add(d.Resolve(former).Workload); len(found) > 0 {
			return found
		}
	}
	for _, w := range d.claimants()[snapshot.KeyOf(e.Primary().Object)] {
		add(w)
	}
	if len(found) == 0 && e.Leader() == nil {
		add(d.namesake(e.Key))
	}
	return found
}

// claimants maps each lock that some workload's flags name to those workloads.
func (d *Directory) claimants() map[snapshot.Key][]snapshot.WorkloadRef {
	if d.claims != nil {
		return d.claims
	}
	d.claims = map[snapshot.Key][]snapshot.WorkloadRef{}
	claim := func(w snapshot.WorkloadRef, t *snapshot.Template) {
		for _, key := range LocksNamedBy(t, w.Namespace) {
			if !w.IsZero() && !slices.Contains(d.claims[key], w) {
				d.claims[key] = append(d.claims[key], w)
				slices.SortFunc(d.claims[key], func(a, b snapshot.WorkloadRef) int { return strings.Compare(a.String(), b.String()) })
			}
		}
	}
	for _, w := range d.snap.Workloads {
		if w.Owner.Kind != snapshot.KindDeployment {
			claim(w.WorkloadRef, w.Template)
		}
	}
	for _, p := range d.snap.Pods {
		w, _ := d.WorkloadOf(p)
		claim(w, p.Template)
	}
	return d.claims
}

// namesake returns the workload that a lock is named after.
func (d *Directory) namesake(lock snapshot.Key) snapshot.WorkloadRef {
	for _, suffix := range []string{"", "-lock", "-leader", "-lease", "-leader-election", "-leader-lock"} {
		name, ok := strings.CutSuffix(lock.Name, suffix)
		for _, kind := range []string{snapshot.KindDeployment, snapshot.KindStatefulSet, snapshot.KindDaemonSet, KindStaticPod} {
			if w := (snapshot.WorkloadRef{Kind: kind, Namespace: lock.Namespace, Name: name}); ok && d.exists(w) {
				return w
			}
		}
	}
	return snapshot.WorkloadRef{}
}

// LocksNamedBy returns the locks that the flags of a pod in namespace name. A
// namespace taken from the environment is assumed to be the pod's own.
func LocksNamedBy(t *snapshot.Template, namespace string) []snapshot.Key {
	var keys []snapshot.Key
	for _, c := range t.Containers {
		name, _ := c.Flag(snapshot.LockName)
		if name == "" || strings.Contains(name, "$") {
			continue
		}
		key := snapshot.Key{Namespace: namespace, Name: name}
		if other, _ := c.Flag(snapshot.LockNamespace); other != "" && !strings.Contains(other, "$") {
			key.Namespace = other
		}
		keys = append(keys, key)
	}
	return keys
}

func namesLock(t *snapshot.Template, namespace string, lock snapshot.Key) bool {
	return slices.Contains(LocksNamedBy(t, namespace), lock)
}
