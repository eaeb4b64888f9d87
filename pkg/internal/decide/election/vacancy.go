package election

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Vacancy is a lock that nobody holds, and who could.
type Vacancy struct {
	// Election is nil if the lock does not exist.
	Election *Election
	Intent
	// KindsKnown is set if flags give the Kinds of a lock that does not exist.
	KindsKnown bool
	// Workload is zero if none is known to use the lock.
	Workload snapshot.WorkloadRef
	// Pods are the running pods that would take the lock.
	Pods []*snapshot.Pod
	// Elsewhere is another lock that the workload holds, having probably left this
	// one behind. Pods is then empty, unless the flags of their only elector name
	// this one.
	Elsewhere *Lock
	// MovedTo is the lock in another namespace through which a component of the
	// control plane now leads.
	MovedTo *Lock
	// Account is the ServiceAccount of the newest pod; zero if that is not known to
	// be what it acts as.
	Account snapshot.Key
	// Migrating is set if Kinds has a Lease only because new pods have left a
	// ConfigMap or Endpoints lock unrenewed, as a multilock does that may not read
	// its Lease.
	Migrating bool
}

// Primary returns the election's primary lock, or nil if it does not exist.
func (v *Vacancy) Primary() *Lock {
	if v.Election == nil {
		return nil
	}
	return v.Election.Primary()
}

// RenewVerbs returns the verb with which the elector renews, or both if its library
// is not known. One of them is enough then.
func (v *Vacancy) RenewVerbs() []string {
	if v.Election != nil {
		switch l := v.Election.Primary(); {
		case l.Product().Patches:
			return []string{snapshot.VerbPatch}
		case l.Kind != lock.Lease, IsClientGoIdentity(l.Holder):
			return []string{snapshot.VerbUpdate}
		}
	}
	return []string{snapshot.VerbUpdate, snapshot.VerbPatch}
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
			for _, verb := range v.RenewVerbs() {
				add(verb, v.Lock.Name)
			}
		}
		if v.Election == nil || v.Election.LockOf(kind) == nil {
			add(snapshot.VerbCreate, "")
		}
	}
	return accesses
}

// vacancies returns those of the elections, and then those that the workloads in q
// should fill. Unless the user has named the workloads, their election must be
// known to be switched on.
func (r *WorkloadIndex) vacancies(elections []*Election, q Question) []*Vacancy {
	var vacancies []*Vacancy
	seen, covered := sets.New[*Election](), sets.New[snapshot.WorkloadRef]()
	// released has, by namespace, the released locks that lead to no workload.
	released := map[string][]*Vacancy{}
	add := func(e *Election) {
		if seen.Has(e) || e.State != Expired && e.State != Released || e.Primary().Product().OnDemand {
			return
		}
		v := r.vacancyOf(e)
		vacancies = append(vacancies, v)
		seen.Insert(e)
		covered.Insert(v.Workload)
		if v.Workload.IsZero() && e.State == Released {
			released[e.Namespace] = append(released[e.Namespace], v)
		}
	}
	for _, e := range elections {
		add(e)
	}
	for _, w := range r.WorkloadsOf(q.Refs, q.Namespace) {
		if len(r.held[w]) > 0 {
			continue
		}
		for _, intent := range r.IntentsOf(w) {
			e, namespace := r.elections[intent.Lock], intent.Lock.Namespace
			switch {
			case intent.HasKubeconfig || !intent.Certain && len(q.Refs) == 0:
				continue
			case e != nil:
				add(e)
				continue
			case covered.Has(w) || intent.Lock.Name == "" && r.untraced[namespace]:
				continue
			}
			v := &Vacancy{Intent: intent, KindsKnown: len(intent.Kinds) > 0}
			if len(v.Kinds) == 0 {
				v.Kinds = []lock.Kind{lock.Lease}
			}
			// A release erases the only trace of whose lock it was.
			if intent.Lock.Name == "" && len(released[namespace]) == 1 {
				v, released[namespace] = released[namespace][0], nil
			} else {
				vacancies = append(vacancies, v)
			}
			v.Workload, v.Pods, v.Account = w, r.Electors(w), accountOf(r.templateOf(w), w)
			covered.Insert(w)
		}
	}
	return vacancies
}

func (r *WorkloadIndex) vacancyOf(e *Election) *Vacancy {
	first := e.Primary()
	v := &Vacancy{Election: e, Intent: Intent{Lock: snapshot.KeyOf(first.Object)}}
	byFlags := r.WorkloadsByFlags(e)
	for _, w := range slices.Concat(r.Workloads(e), byFlags) {
		pods, held := r.Electors(w), r.held[w]
		v.Workload = cmp.Or(v.Workload, w)
		if len(held) > 0 {
			v.Elsewhere = held[0]
		}
		if len(pods) > 0 && (len(held) == 0 || stillWants(newest(pods), first, held)) {
			if v.Workload, v.Pods = w, pods; len(held) == 0 || len(Intents(newest(pods).Template, w.Namespace)) != 1 || !NamesLock(newest(pods), v.Lock) {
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
		v.setAccount(newest(v.Pods))
	} else if first.Product().Essential {
		v.MovedTo = r.successorOf(first)
	}
	return v
}

// successorOf returns the lock in another namespace that has replaced a component's
// usual one. OpenShift's bootstrap node leaves kube-system/kube-scheduler behind so.
// A second scheduler, which ran beside the first for long, has not replaced it.
func (r *WorkloadIndex) successorOf(old *Lock) (found *Lock) {
	const day = 24 * time.Hour
	age, _ := old.Age()
	for _, e := range r.elections {
		l := e.Primary()
		if e.State != Held || e.Name != old.Name() && !strings.HasSuffix(e.Name, "-"+old.Name()) {
			continue
		}
		created := l.Object.GetCreationTimestamp()
		tookOver := e.Name == old.Name() && !created.IsZero() && old.Renewed.Sub(created.Time).Abs() < time.Hour && age > time.Hour
		replaces := e.Namespace != old.Key().Namespace && (tookOver || old.Who.Node == "" && age > day)
		if replaces && (found == nil || CompareKeys(e.Key, found.Key().Key) < 0) {
			found = l
		}
	}
	return found
}

// setAccount works out as whom, and in which kinds of object, a pod would lead.
func (v *Vacancy) setAccount(pod *snapshot.Pod) {
	for _, intent := range Intents(pod.Template, pod.Namespace) {
		if intent.Lock == v.Lock || intent.Lock.Name == "" {
			v.Kinds, v.HasKubeconfig = intent.Kinds, intent.HasKubeconfig
		}
	}
	if !v.HasKubeconfig {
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
