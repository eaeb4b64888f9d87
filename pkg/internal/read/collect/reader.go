// Package collect answers a question about elections by reading what it takes
// from a cluster, and no more: first the locks, then whatever their holders lead
// to. What cannot be read is recorded in the snapshot, and fails the question only
// if there would be nothing true to say without it.
package collect

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Live answers q from a cluster.
func Live(ctx context.Context, client *cluster.Client, q election.Question) (*election.Answer, error) {
	answer, _, err := LiveWithVersions(ctx, client, q)
	return answer, err
}

// LiveWithVersions also returns the resourceVersion of each list of locks, to
// watch from.
func LiveWithVersions(ctx context.Context, client *cluster.Client, q election.Question) (*election.Answer, map[cluster.Query]string, error) {
	s := newReader(client, q)
	// --request-timeout replaces the limit.
	answer, err := s.readUnlessStalled(ctx, func(stall time.Duration) bool { return stall >= cluster.StallLimit && client.Timeout() == 0 })
	return answer, s.versions, err
}

func (s *reader) read(ctx context.Context) (*election.Answer, error) {
	q := s.q
	if err := s.readLocksAndPods(ctx); err != nil {
		return nil, err
	}
	if q.NamesWorkloads() {
		s.findLocksOfWorkloads(ctx)
	}
	if q.Depth >= election.DepthNames {
		s.traceHolders(ctx)
		s.confirm(ctx, s.answer().Elections) // Only now can a lock be seen to be stuck.
	}
	if q.Depth >= election.DepthHistory {
		s.readEvents(ctx, s.answer().Elections)
		s.completePods(ctx) // The Events may name the pods of other workloads.
	}
	if q.Depth >= election.DepthEverything {
		s.readEverything(ctx)
	}
	if q.Depth >= election.DepthLogs {
		s.readLogs(ctx)
	}
	s.rereadOld(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	a := s.answer()
	if len(a.Elections) == 0 && s.leasesUnread != nil {
		return nil, s.leasesUnread
	}
	if len(a.Missing) > 0 && q.Depth > election.DepthLocks {
		s.suggest(ctx, a.Missing)
	}
	s.snap.Now, s.snap.Clock, s.snap.Live = s.client.Now(), s.client.Clock(), true
	return a, nil
}

// reader is one run of Live. Its steps follow one another; within a step,
// requests run side by side and hold mu to store what they read.
type reader struct {
	client *cluster.Client
	q      election.Question

	mu   sync.Mutex
	snap *snapshot.Snapshot
	// latest is the answer for snap as it stands, or nil.
	latest *election.Answer
	// podIndex is that of the last answer, or nil if pods or workloads have changed since.
	podIndex *election.PodIndex
	versions map[cluster.Query]string
	// pods says how completely each namespace's pods were listed; "" stands for all.
	pods map[string]podListing
	// manyPods is the constant of that name, except in tests.
	manyPods int
	// usefulFor is set if listUsefulPods has left pods out.
	usefulFor *podFilter
	// manyLocks is closed once lockCount has passed fewHolders.
	manyLocks chan struct{}
	lockCount int
	// refused has the lists that were forbidden across namespaces.
	refused []cluster.Query
	// needData has the ConfigMaps whose metadata is not enough.
	needData     []snapshot.Key
	leasesUnread error
}

func newReader(client *cluster.Client, q election.Question) *reader {
	if q.NamesWorkloads() {
		q.Depth = max(q.Depth, election.DepthNames)
	}
	return &reader{
		client: client, q: q, manyPods: manyPods, snap: snapshot.New(),
		versions: map[cluster.Query]string{}, pods: map[string]podListing{}, manyLocks: make(chan struct{}),
	}
}

// answer must be called between steps, not during one.
func (s *reader) answer() *election.Answer {
	if s.latest == nil {
		s.podIndex = cmp.Or(s.podIndex, election.NewPodIndex(s.snap)).Renewed()
		s.latest = s.podIndex.Ask(s.q)
	}
	return s.latest
}

// update changes what the reader knows.
func (s *reader) update(change func()) {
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
