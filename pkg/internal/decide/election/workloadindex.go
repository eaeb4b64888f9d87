package election

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// WorkloadIndex looks at elections from the side of the workloads: which locks each
// holds, and which it should hold but does not.
type WorkloadIndex struct {
	*PodIndex
	elections map[snapshot.Key]*Election
	held      map[snapshot.WorkloadRef][]*Lock
	// untraced has the namespaces with a live lock that any workload might hold.
	untraced map[string]bool
}

// NewWorkloadIndex takes all the elections of the directory's snapshot.
func NewWorkloadIndex(d *PodIndex, all []*Election) *WorkloadIndex {
	r := &WorkloadIndex{PodIndex: d, elections: map[snapshot.Key]*Election{}, held: map[snapshot.WorkloadRef][]*Lock{}, untraced: map[string]bool{}}
	for _, e := range all {
		if e.State == Heartbeat {
			continue
		}
		r.elections[e.Key] = e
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
	found := map[snapshot.WorkloadRef]bool{}
	consider := func(w snapshot.WorkloadRef, aliases ...Ref) {
		named := slices.ContainsFunc(refs, func(ref Ref) bool {
			return ref == Ref{Name: w.Name, WorkloadKind: w.Kind} || slices.Contains(aliases, ref)
		})
		if !w.IsZero() && (namespace == "" || w.Namespace == namespace) && (named || len(refs) == 0) {
			found[w] = true
		}
	}
	for _, p := range r.snap.Pods {
		w, _ := r.WorkloadOf(p)
		consider(w, Ref{Name: p.Name, WorkloadKind: KindPod}, Ref{Name: p.Owner.Name, WorkloadKind: p.Owner.Kind})
	}
	for _, w := range r.snap.Workloads {
		if w.Owner.Kind != snapshot.KindDeployment {
			consider(w.WorkloadRef)
		}
	}
	return slices.SortedFunc(maps.Keys(found), func(a, b snapshot.WorkloadRef) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Kind, b.Kind))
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

// Vacancy is a lock that nobody holds, and who could.
type Vacancy struct {
	// Election is nil if the lock does not exist.
	Election *Election
	Intent
	// Workload is zero if none is tied to the lock.
	Workload snapshot.WorkloadRef
	// Pods are the running pods that would take the lock.
	Pods []*snapshot.Pod
	// Elsewhere is another lock that the workload holds, having probably left this
	// one behind. Pods is then empty, unless flags name this one.
	Elsewhere *Lock
	// Account is the ServiceAccount of the newest pod; zero if that is not known to
	// be what it acts as.
	Account snapshot.Key
	// Migrating is set if Kinds has a Lease only because new pods have left a
	// ConfigMap or Endpoints lock unrenewed, as a multilock does that may not read
	// its Lease.
	Migrating bool
}

// Accesses returns the requests that it takes to fill the vacancy.
func (v *Vacancy) Accesses() []snapshot.Access {
	if v.Account.Name == "" {
		return nil
	}
	var accesses []snapshot.Access
	for _, kind := range v.Kinds {
		add := func(verb, name string) {
			accesses = append(accesses, snapshot.Access{
				Account: v.Account, Verb: verb, Lock: snapshot.LockKey{Kind: kind, Key: snapshot.Key{Namespace: v.Lock.Namespace, Name: name}},
			})
		}
		// Without its name, a right that is limited to the lock cannot be asked about.
		if v.Lock.Name != "" {
			add(snapshot.VerbGet, v.Lock.Name)
			add(snapshot.VerbUpdate, v.Lock.Name)
		}
		if v.Election == nil || v.Election.LockOf(kind) == nil {
			add(snapshot.VerbCreate, "")
		}
	}
	return accesses
}

// Vacancies returns those of the elections, and then those that the workloads
// should fill. Unless the user has named the workloads, their election must be
// known to be switched on.
func (r *WorkloadIndex) Vacancies(elections []*Election, workloads []snapshot.WorkloadRef, named bool) []*Vacancy {
	var vacancies []*Vacancy
	seen := map[*Election]bool{}
	add := func(e *Election) {
		if !seen[e] && (e.State == Expired || e.State == Released) && !e.Primary().Product().OnDemand {
			seen[e], vacancies = true, append(vacancies, r.vacancyOf(e))
		}
	}
	for _, e := range elections {
		add(e)
	}
	for _, w := range workloads {
		if len(r.held[w]) > 0 {
			continue
		}
		for _, intent := range r.IntentsOf(w) {
			switch e := r.elections[intent.Lock]; {
			case intent.Foreign || !intent.Certain && !named:
			case e != nil:
				add(e)
			case intent.Lock.Name != "" || !r.untraced[intent.Lock.Namespace]:
				vacancies = r.addLockless(vacancies, w, intent)
			}
		}
	}
	return vacancies
}

// addLockless adds the vacancy of a workload whose lock was not found, unless that
// is one of the vacancies already.
func (r *WorkloadIndex) addLockless(vacancies []*Vacancy, w snapshot.WorkloadRef, intent Intent) []*Vacancy {
	var released []*Vacancy
	for _, v := range vacancies {
		switch {
		case v.Workload == w:
			return vacancies
		case v.Workload.IsZero() && v.Lock.Namespace == intent.Lock.Namespace && v.Election.State == Released:
			released = append(released, v)
		}
	}
	// A release erases the only trace of whose lock it was.
	if intent.Lock.Name == "" && len(released) == 1 {
		released[0].Workload, released[0].Pods = w, r.Electors(w)
		released[0].Account = accountOf(r.templateOf(w), w)
		return vacancies
	}
	if len(intent.Kinds) == 0 {
		intent.Kinds = []lock.Kind{lock.Lease}
	}
	return append(vacancies, &Vacancy{Intent: intent, Workload: w, Pods: r.Electors(w), Account: accountOf(r.templateOf(w), w)})
}

func (r *WorkloadIndex) vacancyOf(e *Election) *Vacancy {
	first := e.Primary()
	v := &Vacancy{Election: e, Intent: Intent{Lock: snapshot.KeyOf(first.Object)}}
	claimants := r.Claimants(e)
	for _, w := range slices.Concat(r.Workloads(e), claimants) {
		pods, held := r.Electors(w), r.held[w]
		v.Workload = cmp.Or(v.Workload, w)
		if len(held) > 0 {
			v.Elsewhere = held[0]
		}
		if len(pods) > 0 && (len(held) == 0 || slices.ContainsFunc(pods, func(p *snapshot.Pod) bool { return namesLock(p.Template, p.Namespace, v.Lock) })) {
			if v.Workload, v.Pods = w, pods; len(held) == 0 {
				v.Elsewhere = nil
				break
			}
		}
	}
	if v.Workload.IsZero() && first.Who.Pod != nil {
		peers, _ := r.peers(e, first)
		v.Pods = filter(peers, elects)
	}
	if len(v.Pods) > 0 {
		v.settleNeeds(newest(v.Pods))
	}
	return v
}

// settleNeeds works out as whom, and in which kinds of object, a pod would lead.
func (v *Vacancy) settleNeeds(pod *snapshot.Pod) {
	for _, intent := range Intents(pod.Template, pod.Namespace) {
		if intent.Lock == v.Lock || intent.Lock.Name == "" {
			v.Kinds, v.Foreign = intent.Kinds, intent.Foreign
		}
	}
	if !v.Foreign {
		v.Account = accountOf(pod.Template, snapshot.WorkloadRef{Kind: v.Workload.Kind, Namespace: pod.Namespace})
	}
	if first := v.Election.Primary(); len(v.Kinds) == 0 {
		v.Kinds = []lock.Kind{first.Kind}
		v.Migrating = first.Format == lock.FormatAnnotation && (first.Who.Pod != pod || pod.Created.After(first.Renewed))
		if v.Migrating {
			v.Kinds = append(v.Kinds, lock.Lease)
		}
	}
}

func accountOf(t *snapshot.Template, w snapshot.WorkloadRef) snapshot.Key {
	if w.Kind == KindStaticPod { // It cannot have one.
		return snapshot.Key{}
	}
	return snapshot.Key{Namespace: w.Namespace, Name: cmp.Or(t.ServiceAccount, "default")}
}
