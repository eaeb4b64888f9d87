package election

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// This file ties what electors logged to locks and holders.

// RunsByLock returns the runs of the logs, and the losses in termination messages, by
// their locks. A run that names no lock gets that of its container, if that takes part in
// one of the elections only. One that names no namespace gets that of the only lock of its
// name. Otherwise a key lacks what no line names.
func (d *PodIndex) RunsByLock(elections []*Election) map[snapshot.Key][]*electorlog.Run {
	runs := filter(Runs(d.snap), func(r *electorlog.Run) bool { return r.Led || r.Source != snapshot.TerminationMessage })
	if len(runs) == 0 {
		return nil
	}
	named, ofPod := map[string][]snapshot.Key{}, map[string][]*Election{}
	note := func(key snapshot.Key) {
		if key.Namespace != "" && !slices.Contains(named[key.Name], key) && len(named[key.Name]) < 2 {
			named[key.Name] = append(named[key.Name], key)
		}
	}
	nameless := slices.ContainsFunc(runs, func(r *electorlog.Run) bool { return r.Lock.Name == "" && r.Pod.Name != "" })
	for _, e := range elections {
		if note(e.Key); nameless && e.State != Heartbeat {
			for _, pod := range d.Replicas(e) {
				ofPod[pod.Name] = append(ofPod[pod.Name], e)
			}
		}
	}
	for _, r := range runs {
		note(r.Lock)
	}
	byLock := map[snapshot.Key][]*electorlog.Run{}
	for _, r := range runs {
		key, candidates := r.Lock, named[r.Lock.Name]
		if key.Name == "" {
			candidates = d.locksOfWriter(r, ofPod[r.Pod.Name])
		}
		if (key.Name == "" || key.Namespace == "") && len(candidates) == 1 {
			key = candidates[0]
		}
		byLock[key] = append(byLock[key], r)
	}
	return byLock
}

// locksOfWriter returns those of some elections in which the container that wrote r takes part.
func (d *PodIndex) locksOfWriter(r *electorlog.Run, elections []*Election) (keys []snapshot.Key) {
	for _, e := range elections {
		pod := d.snap.Pods[snapshot.Key{Namespace: cmp.Or(r.Pod.Namespace, e.Namespace), Name: r.Pod.Name}]
		if pod != nil && (r.Container == "" || r.Container == Elector(pod, e.Primary()).Name) {
			keys = append(keys, e.Key)
		}
	}
	return keys
}

// Runs returns those of the termination messages, by pod, and then those of the logs.
func Runs(snap *snapshot.Snapshot) (runs []*electorlog.Run) {
	add := func(more []electorlog.Run) {
		for i := range more {
			runs = append(runs, &more[i])
		}
	}
	for _, pod := range snap.Pods {
		for _, status := range pod.Statuses {
			if status.LastExit != nil {
				add(status.LastExit.Runs)
			}
		}
	}
	slices.SortStableFunc(runs, func(a, b *electorlog.Run) int { return CompareKeys(a.Pod, b.Pod) })
	add(snap.Runs)
	return runs
}

// Replicas returns the pods that take part in e, or did.
func (d *PodIndex) Replicas(e *Election) (pods []*snapshot.Pod) {
	for _, w := range d.Workloads(e) {
		pods = append(pods, d.PodsOf(w)...)
	}
	for _, l := range e.Locks {
		if holder := l.Who.Pod; holder != nil && !slices.Contains(pods, holder) {
			pods = append(pods, holder)
		}
	}
	return pods
}

// byLog traces a holder to the one pod whose log takes the lock at its acquire time. An
// elector writes that time before its request, and the line after it.
func (d *PodIndex) byLog(l lock.Lock, _ []string) (Holder, bool) {
	const longestRequest = 3 * time.Second
	key := snapshot.KeyOf(l.Object)
	var pods []*snapshot.Pod
	for _, r := range d.takesByLock()[key.Name] {
		pod, after := d.snap.Pods[snapshot.Key{Namespace: cmp.Or(r.Pod.Namespace, key.Namespace), Name: r.Pod.Name}], r.Acquired.Sub(l.AcquireTime)
		if pod != nil && cmp.Or(r.Lock.Namespace, key.Namespace) == key.Namespace && after > -time.Second && after <= longestRequest && !slices.Contains(pods, pod) {
			pods = append(pods, pod)
		}
	}
	if len(pods) != 1 || l.Role != "" {
		return Holder{}, false
	}
	return d.holderOf(pods[0], "the pod's log says that it took the lock at its acquire time"), true
}

// indexTakes has the runs that show a pod taking a lock, by the lock's name.
func (d *PodIndex) indexTakes() map[string][]*electorlog.Run {
	index := map[string][]*electorlog.Run{}
	for i := range d.snap.Runs {
		if r := &d.snap.Runs[i]; !r.Acquired.IsZero() && r.Pod.Name != "" {
			index[r.Lock.Name] = append(index[r.Lock.Name], r)
		}
	}
	return index
}

// UnreadLock stands for a lock that was not read. Its kind is assumed, and it has no Format.
func UnreadLock(key snapshot.Key) lock.Lock {
	return lock.Lock{Kind: lock.Lease, Object: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}}
}

// Unread reports whether only logs tell of e. Its one lock is then an UnreadLock.
func (e *Election) Unread() bool { return e.Primary().Format == "" }

// AddLogged adds the elections that the question asks for, and of which only logs or
// termination messages tell. Their state is Unknown.
func (a *Answer) AddLogged() {
	runs, q := a.PodIndex.RunsByLock(a.All), a.Question
	for _, e := range a.All {
		delete(runs, snapshot.KeyOf(e.Primary().Object))
	}
	for _, key := range slices.SortedFunc(maps.Keys(runs), CompareKeys) {
		names := func(r Ref) bool { return a.namesLogged(r, key, runs[key]) }
		if key.Name == "" || q.Namespace != "" && cmp.Or(key.Namespace, q.Namespace) != q.Namespace || len(q.Refs) > 0 && !slices.ContainsFunc(q.Refs, names) {
			continue
		}
		a.Missing = slices.DeleteFunc(a.Missing, func(err *NotFoundError) bool { return names(err.Ref) })
		a.Elections = append(a.Elections, &Election{
			Key: key, State: Unknown, Locks: []*Lock{{Lock: UnreadLock(key), Status: LockUnknown, Who: Holder{Match: NotChecked}}},
			Notes: []string{fmt.Sprintf("its lock is not in the files, and only %s tells of it", runs[key][0].Source)},
		})
	}
	if len(q.Refs) == 0 {
		slices.SortStableFunc(a.Elections, func(x, y *Election) int { return CompareKeys(x.Key, y.Key) })
	}
}

func (a *Answer) namesLogged(ref Ref, key snapshot.Key, runs []*electorlog.Run) bool {
	if ref.WorkloadKind == "" {
		return ref.Name == key.Name
	}
	return slices.ContainsFunc(runs, func(r *electorlog.Run) bool {
		var w snapshot.WorkloadRef
		if pod := a.Snapshot.Pods[snapshot.Key{Namespace: cmp.Or(r.Pod.Namespace, key.Namespace), Name: r.Pod.Name}]; pod != nil {
			w, _ = a.PodIndex.WorkloadOf(pod)
		}
		return ref.is(KindPod, r.Pod.Name) || ref.is(w.Kind, w.Name)
	})
}
