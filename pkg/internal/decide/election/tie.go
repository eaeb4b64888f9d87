package election

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Workloads returns the workloads that take part in e: those of its holders or,
// if no holder leads to one, those that its Events, their flags or their names
// tie to it.
func (d *PodIndex) Workloads(e *Election) []snapshot.WorkloadRef {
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
	for _, w := range d.Claimants(e) {
		add(w)
	}
	if len(found) == 0 && e.Leader() == nil {
		return d.Namesakes(e)
	}
	return found
}

// Claimants returns the workloads whose flags, or defaults, name the lock of e.
func (d *PodIndex) Claimants(e *Election) []snapshot.WorkloadRef {
	return d.claimants()[snapshot.KeyOf(e.Primary().Object)]
}

// claimants maps each lock that some workload's flags name to those workloads.
func (d *PodIndex) claimants() map[snapshot.Key][]snapshot.WorkloadRef {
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

// Namesakes returns the workloads that the lock of e is named after, or that run
// the product whose lock it is. A name has to fit whole: an operator's lock is no
// concern of a workload that merely shares a word with it.
func (d *PodIndex) Namesakes(e *Election) []snapshot.WorkloadRef {
	if known := e.Primary().Product(); known.Program != "" {
		return d.workloadsWith(e.Namespace, func(p *snapshot.Pod) bool {
			return d.runs(p, known.Program) || known.RunsIn("", MainContainer(p.Template).Image)
		})
	}
	var names []string
	for _, suffix := range []string{"", "-lock", "-leader", "-lease", "-election", "-leader-election", "-leader-lock", "-leader-lease", "-leader-election-lock"} {
		name, ok := strings.CutSuffix(e.Name, suffix)
		if !ok {
			continue
		}
		for _, kind := range []string{snapshot.KindDeployment, snapshot.KindStatefulSet, snapshot.KindDaemonSet, KindStaticPod} {
			if w := (snapshot.WorkloadRef{Kind: kind, Namespace: e.Namespace, Name: name}); d.exists(w) {
				return []snapshot.WorkloadRef{w}
			}
		}
		names = append(names, name)
	}
	// A chart prefixes the workload's name, but not its labels. Several workloads
	// with one label are the parts of a product, of which any may be the elector.
	labelled := d.workloadsWith(e.Namespace, func(p *snapshot.Pod) bool {
		return slices.ContainsFunc(appLabels(), func(key string) bool { return slices.Contains(names, p.Labels[key]) })
	})
	if len(labelled) > 1 {
		return nil
	}
	return labelled
}

func (d *PodIndex) workloadsWith(namespace string, fits func(*snapshot.Pod) bool) []snapshot.WorkloadRef {
	var found []snapshot.WorkloadRef
	for _, p := range filter(d.inNamespace(namespace), fits) {
		if w, _ := d.WorkloadOf(p); !w.IsZero() && !slices.Contains(found, w) {
			found = append(found, w)
		}
	}
	return found
}

// Intent is what a container's flags and image say of the lock that it takes.
type Intent struct {
	// Lock has no name if they do not give it.
	Lock snapshot.Key
	// Kinds is empty if they do not give it.
	Kinds []lock.Kind
	// Certain is set if the election is known to be switched on.
	Certain bool
	// Foreign is set if the container is given a kubeconfig, and so may not act as
	// its ServiceAccount, or in this cluster.
	Foreign bool
}

// Intents returns one for each container of a pod in namespace that shows signs
// of electing. A namespace taken from the environment is assumed to be the pod's.
func Intents(t *snapshot.Template, namespace string) []Intent {
	var intents []Intent
	for _, c := range t.Containers {
		key := product.InContainer(c.Name, c.Image).DefaultLock
		known := key.Name != ""
		on, stated := switched(c)
		if stated && !on || !known && len(c.Flags) == 0 {
			continue
		}
		intent := Intent{Lock: snapshot.Key{Namespace: cmp.Or(key.Namespace, namespace), Name: key.Name}, Certain: on || known}
		if name, _ := c.Flag(product.LockName); strings.Contains(name, "$") {
			intent.Lock.Name = ""
		} else if name != "" {
			intent.Lock.Name = name
		}
		if other, _ := c.Flag(product.LockNamespace); strings.Contains(other, "$") {
			intent.Lock.Namespace = namespace
		} else if other != "" {
			intent.Lock.Namespace = other
		}
		kinds, _ := c.Flag(product.LockKind)
		for _, kind := range snapshot.LockKinds() {
			if strings.Contains(strings.ToLower(kinds), strings.ToLower(string(kind))) {
				intent.Kinds = append(intent.Kinds, kind)
			}
		}
		_, intent.Foreign = c.Flag(product.Kubeconfig)
		intents = append(intents, intent)
	}
	return intents
}

// switched reports whether a flag turns the election on or off.
func switched(c snapshot.Container) (on, stated bool) {
	for _, f := range c.Flags {
		setting := f.Setting()
		if value, err := strconv.ParseBool(f.Value); err == nil && (setting == product.Enabled || setting == product.Disabled) {
			on, stated = value == (setting == product.Enabled), true
		}
	}
	return on, stated
}

// SwitchedOff returns the flag that keeps a pod out of all elections, if there is
// one.
func SwitchedOff(t *snapshot.Template) (flag snapshot.Flag, off bool) {
	for _, c := range t.Containers {
		on, stated := switched(c)
		if on {
			return snapshot.Flag{}, false
		}
		for _, f := range c.Flags {
			if stated && (f.Setting() == product.Enabled || f.Setting() == product.Disabled) {
				flag, off = f, true
			}
		}
	}
	return flag, off
}

// LocksNamedBy returns the locks in this cluster that the flags or defaults of a
// pod in namespace name.
func LocksNamedBy(t *snapshot.Template, namespace string) []snapshot.Key {
	var keys []snapshot.Key
	for _, intent := range Intents(t, namespace) {
		// Hosted control planes all name kube-system, each in a cluster of its own.
		if intent.Lock.Name != "" && (!intent.Foreign || intent.Lock.Namespace == namespace) {
			keys = append(keys, intent.Lock)
		}
	}
	return keys
}

func namesLock(t *snapshot.Template, namespace string, lock snapshot.Key) bool {
	return slices.Contains(LocksNamedBy(t, namespace), lock)
}

// MainContainer returns the container that most likely elects; zero if none is
// known.
func MainContainer(t *snapshot.Template) snapshot.Container {
	for _, fits := range []func(snapshot.Container) bool{
		func(c snapshot.Container) bool { return len(c.Flags) > 0 },
		func(c snapshot.Container) bool { return !product.IsSidecar(c.Name) },
	} {
		if i := slices.IndexFunc(t.Containers, fits); i >= 0 {
			return t.Containers[i]
		}
	}
	return snapshot.Container{}
}
