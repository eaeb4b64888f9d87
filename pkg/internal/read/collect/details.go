package collect

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// readDetails reads standbys and nodes. Below DepthPlaces it reads only the nodes
// that decide whether a lock is stuck.
func (s *reader) readDetails(ctx context.Context) {
	if s.q.Depth >= election.DepthDetails {
		workloads, coordinated := s.contenders()
		podless := s.held(func(l *election.Lock) bool { return l.Who.Pod == nil && l.Product().ControlPlane })
		together(
			func() { s.readReplicas(ctx, workloads) },
			func() { s.readCandidates(ctx, coordinated) },
			func() { s.readServerVersion(ctx, podless) },
		)
	} else {
		brief := sets.New[snapshot.Key]()
		for _, l := range s.held(func(l *election.Lock) bool { return l.Who.Pod != nil && l.Who.Pod.Brief }) {
			brief.Insert(l.Who.PodKey)
		}
		s.fetchFew(ctx, cluster.Query{Resource: snapshot.Pods}, brief)
	}
	nodes := sets.New[snapshot.Key]()
	want := func(name string) {
		if known := s.snap.Nodes[name]; name != "" && (known == nil || known.Ready == "") {
			nodes.Insert(snapshot.Key{Name: name})
		}
	}
	a := s.answer()
	for _, e := range a.Elections {
		for _, l := range e.Locks {
			if e.State == election.Heartbeat || s.q.Depth < election.DepthPlaces && l.Expires() {
				continue
			}
			want(l.Who.Node)
			if s.q.Depth >= election.DepthDetails {
				standbys, _ := a.PodIndex.Standbys(e, l)
				for _, standby := range standbys {
					want(standby.Node)
				}
			}
		}
	}
	s.fetchFew(ctx, cluster.Query{Resource: snapshot.Nodes}, nodes)
}

// contenders returns where standbys are to be found: in workloads, and in the
// namespaces that may have LeaseCandidates.
func (s *reader) contenders() (workloads sets.Set[snapshot.WorkloadRef], coordinated []string) {
	workloads = sets.New[snapshot.WorkloadRef]()
	namespaces := sets.New[string]()
	a := s.answer()
	for _, e := range a.Elections {
		workloads.Insert(a.PodIndex.Workloads(e)...)
		for _, l := range e.Locks {
			if l.Who.Pod != nil && l.Who.Workload.IsZero() {
				workloads.Insert(snapshot.WorkloadRef{Namespace: l.Who.Pod.Namespace})
			}
			// A release erases the mark of a coordinated Lease.
			if l.Format == lock.FormatCoordinated || l.Format == lock.FormatLease && l.Status == election.LockReleased {
				namespaces.Insert(e.Namespace)
			}
		}
	}
	return workloads, sets.List(namespaces)
}

// readCandidates tries each version of the API, which is cheaper than discovery.
func (s *reader) readCandidates(ctx context.Context, namespaces []string) {
	each(s.fewOrAll(namespaces), func(namespace string) {
		var err error
		for _, version := range []string{"v1beta1", "v1alpha2", "v1alpha1", "v1"} {
			err = s.list(ctx, cluster.Query{Resource: snapshot.LeaseCandidates, Version: version, Namespace: namespace})
			if !apierrors.IsNotFound(err) {
				break
			}
		}
		// Most clusters have none, and few roles mention them.
		if !apierrors.IsForbidden(err) || s.hasCoordinatedLease() {
			s.record(snapshot.LeaseCandidates, namespace, err)
		}
	})
}

func (s *reader) hasCoordinatedLease() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, reading := range s.snap.Locks {
		if reading.Locks[0].Format == lock.FormatCoordinated {
			return true
		}
	}
	return false
}

// fewOrAll returns the namespaces, or "" for all if they are many and the user is
// known to have rights across namespaces.
func (s *reader) fewOrAll(namespaces []string) []string {
	if len(namespaces) > fewObjects/8 && s.covers(snapshot.Leases, "") {
		return []string{""}
	}
	return namespaces
}

// readEvents reads the Events of the elections' locks. The server keeps no cache
// of Events, so this is slow where there are many.
func (s *reader) readEvents(ctx context.Context, elections []*election.Election) {
	namespaces := sets.New[string]()
	for _, e := range elections {
		if !s.snap.Covers(snapshot.Events, e.Namespace) {
			namespaces.Insert(e.Namespace)
		}
	}
	each(s.fewOrAll(sets.List(namespaces)), func(namespace string) {
		selectors := []fields.Set{{"reason": snapshot.ReasonElection}, {"reason": snapshot.ReasonYield}, {"reason": snapshot.ReasonRelease}}
		if names := s.lockNames(); len(names) == 1 {
			selectors = []fields.Set{{"involvedObject.name": names[0]}}
		}
		each(selectors, func(selector fields.Set) {
			s.record(snapshot.Events, namespace, s.list(ctx, cluster.Query{Resource: snapshot.Events, Namespace: namespace, Fields: selector.String()}))
		})
	})
}

// readServerVersion helps to tell which distribution runs the holders of these
// locks. Their nodes and field managers show that too, so a failure is no gap.
func (s *reader) readServerVersion(ctx context.Context, locks []*election.Lock) {
	if len(locks) == 0 {
		return
	}
	if version, err := s.client.Version(ctx); err == nil {
		s.update(func() { s.snap.ServerVersion = version })
	}
}
