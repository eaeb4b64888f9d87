// Package truth holds what really happened to one election on real nodes: what its
// replicas logged of their own work, which faults were made, and when the API
// server showed what. All times are of one machine's clock.
//
// It shares no code with the plugin, whose answers it is there to check.
package truth

import (
	"slices"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
)

// Scene is the whole truth about one election.
type Scene struct {
	Runs   []Run   `json:"runs"`
	Faults []Fault `json:"faults"`
	// Each version of the objects, in order.
	Leases []Version[coordinationv1.Lease] `json:"leases"`
	Pods   []PodVersion                    `json:"pods"`
	Nodes  []Version[corev1.Node]          `json:"nodes"`
}

// Version is an object as a watch delivered it. From Seen on, at the latest, every
// reader of the API could know of it.
type Version[T any] struct {
	Seen    time.Time `json:"seen"`
	Deleted bool      `json:"deleted,omitempty"`
	Object  *T        `json:"object"`
}

// PodVersion is a version of a pod.
type PodVersion = Version[corev1.Pod]

// FaultName says what was done to an election.
type FaultName string

// The faults.
const (
	Rollout      FaultName = "rollout"
	Drain        FaultName = "drain"
	Sigkill      FaultName = "sigkill"
	CrashLoop    FaultName = "crash-loop"
	FailedProbe  FaultName = "failed-probe"
	Pause        FaultName = "pause"
	StopKubelet  FaultName = "stop-kubelet"
	WithdrawRBAC FaultName = "withdraw-rbac"
	DeleteLease  FaultName = "delete-lease"
	StopEtcd     FaultName = "stop-etcd"
	Yield        FaultName = "yield"
)

// Fault lasted from just before it was made until it had been undone.
type Fault struct {
	Name FaultName `json:"name"`
	// Pod is the one that it was aimed at, if any.
	Pod string `json:"pod,omitempty"`
	Span
}

// Had reports whether such a fault was in force at some time of the span.
func (s *Scene) Had(name FaultName, span Span) bool {
	return slices.ContainsFunc(s.Faults, func(f Fault) bool { return f.Name == name && f.Overlaps(span) })
}

// Run is one process of a replica.
type Run struct {
	Pod string  `json:"pod"`
	Log []Entry `json:"log"`
}

// Life lasts from the run's first line to its last.
func (r Run) Life() Span {
	last := slices.MaxFunc(r.Log, func(a, b Entry) int { return a.Span().To.Compare(b.Span().To) })
	return Span{r.Log[0].At, last.Span().To}
}

// Node is where it ran.
func (r Run) Node() string { return r.Log[0].Detail }

// Logged reports whether the run has such an entry in the span, with one of the
// details if any are given.
func (r Run) Logged(kind Kind, span Span, details ...string) bool {
	return slices.ContainsFunc(r.Log, func(e Entry) bool {
		return e.Kind == kind && e.Span().Overlaps(span) && (len(details) == 0 || slices.Contains(details, e.Detail))
	})
}

// WorkedThrough reports whether the run worked at every tick of the span.
func (r Run) WorkedThrough(span Span) bool {
	return slices.ContainsFunc(r.Log, func(e Entry) bool { return e.Kind == Work && e.Span().Covers(span) })
}

// First returns the time of the first such entry, or Forever.
func (r Run) First(kind Kind) time.Time {
	if i := slices.IndexFunc(r.Log, func(e Entry) bool { return e.Kind == kind }); i >= 0 {
		return r.Log[i].At
	}
	return Forever()
}

// Term is the time in which a run believed that it led.
type Term struct {
	Run Run
	Span
	// Stopped is set if the run was told of the end. Otherwise the term lasts as long as its log.
	Stopped bool
}

// Terms returns the terms in the order in which they began.
func (s *Scene) Terms() []Term {
	var terms []Term
	for _, run := range s.Runs {
		for _, entry := range run.Log {
			switch entry.Kind {
			case Lead:
				terms = append(terms, Term{Run: run, Span: Span{entry.At, run.Life().To}})
			case Stop:
				terms[len(terms)-1].To, terms[len(terms)-1].Stopped = entry.At, true
			}
		}
	}
	slices.SortFunc(terms, func(a, b Term) int { return a.From.Compare(b.From) })
	return terms
}

// Workers returns the pods that worked at some time of the span.
func (s *Scene) Workers(span Span) []string {
	var pods []string
	for _, run := range s.Runs {
		if run.Logged(Work, span.Widen(Tick, Tick)) && !slices.Contains(pods, run.Pod) {
			pods = append(pods, run.Pod)
		}
	}
	return pods
}

// SteadyWorker returns a pod that worked all through the span, or "".
func (s *Scene) SteadyWorker(span Span) string {
	for _, run := range s.Runs {
		if run.WorkedThrough(span) {
			return run.Pod
		}
	}
	return ""
}

// RunAt returns the pod's last run that had started by then.
func (s *Scene) RunAt(pod string, at time.Time) (Run, bool) {
	for _, run := range slices.Backward(s.Runs) {
		if run.Pod == pod && !run.Life().From.After(at) {
			return run, true
		}
	}
	return Run{}, false
}
