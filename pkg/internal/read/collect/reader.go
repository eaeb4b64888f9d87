package collect

import (
	"context"
	"sync"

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
	answer, err := s.readUnlessStalled(ctx, s.pastStallLimit)
	return answer, s.versions, err
}

// reader is one run of Live. Its rounds follow one another; within a round,
// requests run side by side and hold mu to store what they read.
type reader struct {
	client *cluster.Client
	q      election.Question
	audits bool
	// manyPods is the constant of that name, except in tests.
	manyPods int

	mu   sync.Mutex
	snap *snapshot.Snapshot
	// latest is the answer for snap as it stands, or nil.
	latest *election.Answer
	// sent has the outcome of each request, so that none is sent twice.
	sent     map[request]error
	versions map[cluster.Query]string
}

func newReader(client *cluster.Client, q election.Question) *reader {
	if q.NamesWorkloads() {
		q.Depth = max(q.Depth, election.DepthNames)
	}
	return &reader{client: client, q: q, manyPods: manyPods, snap: snapshot.New(), sent: map[request]error{}, versions: map[cluster.Query]string{}}
}

func (s *reader) readAll(ctx context.Context) (*election.Answer, error) {
	leasesUnread, err := s.readLocksAndPods(ctx)
	if err != nil {
		return nil, err
	}
	if s.q.NamesWorkloads() && s.q.Namespace != "" {
		s.follow(ctx, workloadRounds()...)
		s.readManagedTime(ctx)
		s.confirm(ctx, s.answer().Elections)
	}
	if s.q.Depth >= election.DepthNamedPods {
		s.traceHolders(ctx)
		s.confirm(ctx, s.answer().Elections) // Only now can a lock be seen to be stuck.
	}
	if s.q.Depth >= election.DepthHistory {
		s.follow(ctx, eventsOfElections, troubledNamespaces) // The Events may name the pods of other workloads.
	}
	if s.q.Depth >= election.DepthEverything {
		s.readEverything(ctx)
	}
	if s.q.Depth >= election.DepthLogs {
		s.readLogs(ctx)
	}
	s.rereadOld(ctx)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}

	a := s.finish()
	if len(a.Elections) == 0 && leasesUnread != nil {
		return nil, leasesUnread
	}
	if len(a.Missing) > 0 && s.q.Depth > election.DepthLocks {
		s.suggest(ctx, a.Missing)
	}
	return a, nil
}

// finish dates the snapshot.
func (s *reader) finish() *election.Answer {
	s.snap.Now, s.snap.Clock, s.snap.Live = s.client.Now(), s.client.Clock(), true
	return s.answer()
}

// known is all that a round goes by.
type known struct{ *election.Answer }

// round returns what is missing. That may include what has been read already.
type round func(known) []need

func (s *reader) follow(ctx context.Context, rounds ...round) {
	for _, missing := range rounds {
		s.read(ctx, missing(s.known())...)
	}
}

// atOnce joins rounds of which none depends on another.
func atOnce(rounds ...round) round {
	return func(k known) (needs []need) {
		for _, missing := range rounds {
			needs = append(needs, missing(k)...)
		}
		return needs
	}
}

func (s *reader) known() known { return known{s.answer()} }

// answer must not be called while requests run.
func (s *reader) answer() *election.Answer {
	if s.latest == nil {
		s.latest = election.Ask(s.snap, s.q)
	}
	return s.latest
}

// update changes the snapshot.
func (s *reader) update(change func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	change()
	s.latest = nil
}

// mapped returns the result of convert for each item.
func mapped[From, To any](items []From, convert func(From) To) (results []To) {
	for _, item := range items {
		results = append(results, convert(item))
	}
	return results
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
