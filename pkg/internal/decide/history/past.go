package history

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Lately is how long the end of a term is worth a finding, or a request for a log.
const Lately = 24 * time.Hour

// Past tells the stories in an answer, whose snapshot must not change meanwhile.
type Past struct {
	answer *election.Answer
	snap   *snapshot.Snapshot
	pods   *election.PodIndex

	runs    map[snapshot.Key][]*electorlog.Run
	ofPod   map[string][]*electorlog.Run
	probes  map[snapshot.Key][]*snapshot.ProbeFailure
	stories map[*election.Election]*Story
	// lockless is withoutLocks, run on first need.
	lockless func() []*Story
}

// NewPast takes time in proportion to the Runs and pods of the answer's snapshot.
func NewPast(answer *election.Answer) *Past {
	p := &Past{
		answer: answer, snap: answer.Snapshot, pods: answer.PodIndex,
		runs: answer.PodIndex.RunsByLock(answer.All), ofPod: map[string][]*electorlog.Run{},
		probes: map[snapshot.Key][]*snapshot.ProbeFailure{}, stories: map[*election.Election]*Story{},
	}
	p.lockless = sync.OnceValue(p.withoutLocks)
	for i := range p.snap.Runs {
		if r := &p.snap.Runs[i]; r.Pod.Name != "" {
			p.ofPod[r.Pod.Name] = append(p.ofPod[r.Pod.Name], r)
		}
	}
	for _, f := range p.snap.ProbeFailures {
		p.probes[f.Pod] = append(p.probes[f.Pod], f)
	}
	return p
}

// Story returns the past of e. It finds no Events or logs for one of several roles in an
// object, since those do not say which role they are about.
func (p *Past) Story(e *election.Election) *Story {
	if p.stories[e] == nil {
		s := Story{Key: e.Key}
		if !e.Unread() {
			s.Election = e
		}
		p.stories[e] = s.with(p.factsOf(e.Key, s.Election, p.runs[e.Key]))
	}
	return p.stories[e]
}

// MayShowLoss reports whether the story of e can have a term from a log, or one that ended
// in a loss or for a cause. That takes a log or an exit, and is far quicker to ask than Story.
func (p *Past) MayShowLoss(e *election.Election) bool {
	return len(p.runs[e.Key]) > 0 || slices.ContainsFunc(p.pods.Replicas(e), func(pod *snapshot.Pod) bool {
		return slices.ContainsFunc(pod.Statuses, func(s snapshot.ContainerStatus) bool { return !s.EndedBy().IsZero() })
	})
}

// Lockless returns the stories of the locks that were not read, but of which Events or logs
// tell. A log that names no lock has a story of its own.
func (p *Past) Lockless(keep func(snapshot.Key) bool) []*Story {
	return slices.DeleteFunc(slices.Clone(p.lockless()), func(s *Story) bool { return !keep(s.Key) })
}

func (p *Past) withoutLocks() (stories []*Story) {
	read := map[snapshot.Key]bool{}
	for _, e := range p.answer.All {
		read[snapshot.KeyOf(e.Primary().Object)] = true
	}
	keys := slices.AppendSeq(p.LoggedLocks(), maps.Keys(p.pods.EventsByLock()))
	slices.SortFunc(keys, election.CompareKeys)
	for _, key := range slices.Compact(keys) {
		if read[key] {
			continue
		}
		byWriter := map[string][]*electorlog.Run{}
		if key.Name != "" {
			byWriter[""] = p.runs[key]
		} else {
			for _, r := range p.runs[key] {
				writer := p.writerOf(key, r, p.runs[key]).Identity
				byWriter[writer] = append(byWriter[writer], r)
			}
		}
		for _, writer := range slices.Sorted(maps.Keys(byWriter)) {
			stories = append(stories, Story{Key: key, writer: writer}.with(p.factsOf(key, nil, byWriter[writer])))
		}
	}
	return stories
}

// LoggedLocks returns the locks that logs tell of. A key lacks what no line names.
func (p *Past) LoggedLocks() []snapshot.Key {
	return slices.SortedFunc(maps.Keys(p.runs), election.CompareKeys)
}

// Runs returns what the logs say of a lock, in the order in which they were read.
func (p *Past) Runs(key snapshot.Key) []*electorlog.Run { return p.runs[key] }

// RunsIn returns what one container says in its termination message and its logs.
func (p *Past) RunsIn(pod *snapshot.Pod, container snapshot.Container) (runs []*electorlog.Run) {
	if exit := pod.StatusOf(container).LastExit; exit != nil {
		for i := range exit.Runs {
			runs = append(runs, &exit.Runs[i])
		}
	}
	for _, r := range p.ofPod[pod.Name] {
		if agree(r.Pod.Namespace, pod.Namespace) && agree(r.Container, container.Name) {
			runs = append(runs, r)
		}
	}
	return runs
}
