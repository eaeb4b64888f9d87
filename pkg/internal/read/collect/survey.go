// Package collect answers a question about elections by reading what it takes
// from a cluster, and no more: first the locks, then whatever their holders lead
// to. What cannot be read is recorded in the snapshot, and fails the survey only
// if there would be nothing true to say without it.
package collect

import (
	"context"
	"slices"
	"sync"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Depth is how far beyond the locks a survey reads. Each includes the ones
// before it.
type Depth int

const (
	// Locks reads nothing else.
	Locks Depth = iota
	// Names finds each holder's pod, and all that a state depends on.
	Names
	// Details adds nodes, zones and standbys.
	Details
	// History adds the Events about the locks.
	History
	// Everything adds all that the rules of doctor read.
	Everything
)

// Question says which elections to read.
type Question struct {
	// Namespace is empty for all.
	Namespace string
	// Refs narrow the question. Without any, it is about every election.
	Refs []election.Ref
	// Heartbeats includes the Leases that are not elections, also if not named.
	Heartbeats bool
	Depth      Depth
	// Fallback has namespaces to try if the user may list neither in all of them
	// nor the namespaces themselves.
	Fallback []string
}

func (q Question) namesWorkloads() bool {
	return slices.ContainsFunc(q.Refs, func(r election.Ref) bool { return r.WorkloadKind != "" })
}

// Answer has the elections that a Question asked for.
type Answer struct {
	Snapshot  *snapshot.Snapshot
	Directory *election.Directory
	// Elections are in the order of the Refs, or else by namespace and name.
	Elections []*election.Election
	// Missing has an error for each Ref that names no election.
	Missing []*election.NotFoundError
	// Versions has the resourceVersion of each list of locks, to watch from.
	Versions map[cluster.Query]string

	all []*election.Election
}

// Named returns the elections that one Ref of the question names.
func (a *Answer) Named(r election.Ref, namespace string) []*election.Election {
	return a.Directory.Select(a.all, r, namespace)
}

// Of answers q from a snapshot alone.
func Of(snap *snapshot.Snapshot, q Question) *Answer {
	a := &Answer{Snapshot: snap, Directory: election.NewDirectory(snap), all: election.Build(snap)}
	if len(q.Refs) == 0 {
		a.Elections = slices.DeleteFunc(slices.Clone(a.all), func(e *election.Election) bool {
			return q.Namespace != "" && e.Namespace != q.Namespace || e.State == election.Heartbeat && !q.Heartbeats
		})
	}
	for _, ref := range q.Refs {
		named := a.Named(ref, q.Namespace)
		if len(named) == 0 {
			a.Missing = append(a.Missing, election.NotFound(a.all, ref, q.Namespace))
		}
		for _, e := range named {
			if !slices.Contains(a.Elections, e) {
				a.Elections = append(a.Elections, e)
			}
		}
	}
	return a
}

// Live answers q from a cluster.
func Live(ctx context.Context, client *cluster.Client, q Question) (*Answer, error) {
	if q.namesWorkloads() {
		q.Depth = max(q.Depth, Names)
	}
	s := newSurvey(client, q)
	if err := s.readLocksAndPods(ctx); err != nil {
		return nil, err
	}
	if q.namesWorkloads() {
		s.findLocksOfWorkloads(ctx)
	}
	if q.Depth >= Names {
		s.traceHolders(ctx)
		s.confirm(ctx, s.answer().Elections) // Only now can a lock be seen to be stuck.
	}
	if q.Depth >= History {
		s.readEvents(ctx, s.answer().Elections)
	}
	if q.Depth >= Everything {
		s.readEverything(ctx)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	a := s.answer()
	if len(a.Elections) == 0 && s.leasesForbidden != nil {
		return nil, s.leasesForbidden
	}
	if len(a.Missing) > 0 && q.Depth > Locks {
		s.suggest(ctx, a.Missing)
	}
	a.Versions = s.versions
	s.snap.Now, s.snap.Clock = client.Now(), client.Clock()
	return a, nil
}

// Trace returns the elections of these readings, with their holders traced.
func Trace(ctx context.Context, client *cluster.Client, readings []snapshot.Reading, depth Depth) []*election.Election {
	s := newSurvey(client, Question{Depth: depth, Heartbeats: true})
	for _, reading := range readings {
		s.snap.Locks[snapshot.LockKeyOf(reading.Locks[0])] = reading
	}
	s.traceHolders(ctx)
	return s.answer().Elections
}

// survey is one run of Live. Its steps follow one another; within a step,
// requests run side by side and hold mu to store what they read.
type survey struct {
	client *cluster.Client
	q      Question

	mu   sync.Mutex
	snap *snapshot.Snapshot
	// latest is the answer for snap as it stands, or nil.
	latest   *Answer
	versions map[cluster.Query]string
	// pods says how completely each namespace's pods were listed; "" stands for all.
	pods map[string]podListing
	// crowded is closed once lockCount has passed fewHolders.
	crowded   chan struct{}
	lockCount int
	// refused has the lists that were forbidden across namespaces.
	refused []cluster.Query
	// needData has the ConfigMaps whose metadata is not enough.
	needData        []snapshot.Key
	leasesForbidden error
}

func newSurvey(client *cluster.Client, q Question) *survey {
	return &survey{
		client: client, q: q, snap: snapshot.New(),
		versions: map[cluster.Query]string{}, pods: map[string]podListing{}, crowded: make(chan struct{}),
	}
}

// answer must be called between steps, not during one.
func (s *survey) answer() *Answer {
	if s.latest == nil {
		s.latest = Of(s.snap, s.q)
	}
	return s.latest
}

// update changes what the survey knows.
func (s *survey) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.latest = nil
}

// each runs do for all items side by side. The client bounds the requests.
func each[T any](items []T, do func(T)) {
	var wg sync.WaitGroup
	for _, item := range items {
		wg.Go(func() { do(item) })
	}
	wg.Wait()
}

func together(steps ...func()) { each(steps, func(step func()) { step() }) }
