package election

import (
	"slices"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Depth is how far beyond the locks to read. Each includes the ones
// before it.
type Depth int

const (
	// DepthLocks reads nothing else.
	DepthLocks Depth = iota
	// DepthNamedPods adds the pods that the holders name, and searches for no others.
	DepthNamedPods
	// DepthNames finds each holder's pod, and all that a state depends on.
	DepthNames
	// DepthNodes adds each holder's node and zone.
	DepthNodes
	// DepthDetails adds standbys.
	DepthDetails
	// DepthHistory adds the Events about the locks.
	DepthHistory
	// DepthLogs adds the logs of the electors that restarted lately, or do not take a
	// vacant lock.
	DepthLogs
	// DepthEverything adds all that the rules of doctor read.
	DepthEverything
)

// Question says which elections to read.
type Question struct {
	// Namespace is empty for all.
	Namespace string
	// Refs narrow the question. Without any, it is about every election.
	Refs []Ref
	// Heartbeats includes the Leases that are not elections, also if not named.
	Heartbeats bool
	Depth      Depth
	// Fallback has namespaces to try if the user may list neither in all of them
	// nor the namespaces themselves.
	Fallback []string
}

// NamesWorkloads reports whether a Ref names a workload or a pod.
func (q Question) NamesWorkloads() bool {
	return slices.ContainsFunc(q.Refs, func(r Ref) bool { return r.WorkloadKind != "" })
}

// Answer has the elections that a Question asked for.
type Answer struct {
	Question Question
	Snapshot *snapshot.Snapshot
	PodIndex *PodIndex
	// Elections are in the order of the Refs, or else by namespace and name.
	Elections []*Election
	// Missing has an error for each Ref that names no election.
	Missing []*NotFoundError
	// Gaps has those of the Snapshot that bear on the question.
	Gaps []snapshot.Gap
	// All has every election that was read, asked for or not.
	All []*Election

	// Workloads indexes All, on first need.
	Workloads func() *WorkloadIndex
	// Vacancies returns those of the Elections, and of the workloads that were asked about.
	// They are found on first need, and the caller must not change them.
	Vacancies func() []*Vacancy
}

// Ask answers q from a snapshot alone.
func Ask(snap *snapshot.Snapshot, q Question) *Answer {
	pods := NewPodIndex(snap)
	a := &Answer{Question: q, Snapshot: snap, PodIndex: pods, Gaps: snap.Gaps, All: Judge(snap.Readings(), pods.Resolve)}
	a.Workloads = sync.OnceValue(func() *WorkloadIndex { return newWorkloadIndex(pods, a.All) })
	a.Vacancies = sync.OnceValue(func() []*Vacancy { return a.Workloads().vacancies(a.Elections, q) })
	if len(q.Refs) == 0 {
		a.Elections = slices.DeleteFunc(slices.Clone(a.All), func(e *Election) bool {
			return q.Namespace != "" && e.Namespace != q.Namespace || e.State == Heartbeat && !q.Heartbeats
		})
	}
	for _, ref := range q.Refs {
		named := a.Named(ref)
		if len(named) == 0 {
			a.Missing = append(a.Missing, NotFound(a.All, ref, q.Namespace))
		}
		for _, e := range named {
			if !slices.Contains(a.Elections, e) {
				a.Elections = append(a.Elections, e)
			}
		}
	}
	return a
}
