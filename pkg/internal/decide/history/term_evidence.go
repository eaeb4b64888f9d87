package history

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Each source tells of a part of a term: its beginning, or its end. This file turns
// each such statement into a Term of its own, and term_merge.go joins them.

// Story is the rebuilt past of one election.
type Story struct {
	snapshot.Key
	// Election is nil if only Events or logs tell of it.
	Election *election.Election
	// Terms are oldest first. Others may have come between them.
	Terms []*Term
}

// Former returns the last term before the present leader's, or nil.
func (s Story) Former() *Term {
	for _, t := range slices.Backward(s.Terms) {
		if !t.Current {
			return t
		}
	}
	return nil
}

// Stories rebuilds the past of the elections in an answer. It adds those of the
// locks that were not read, and of which Events or logs tell, if lockless keeps them.
func Stories(answer *election.Answer, lockless func(snapshot.Key) bool) (stories []Story) {
	r := rebuilder{past: NewPast(answer), pods: answer.PodIndex, snap: answer.Snapshot, events: map[snapshot.Key][]*snapshot.Event{}}
	keys := slices.Clone(r.past.LoggedLocks())
	for _, event := range r.snap.Events {
		r.events[event.Lock.Key], keys = append(r.events[event.Lock.Key], event), append(keys, event.Lock.Key)
	}
	for _, e := range answer.Elections {
		stories = append(stories, r.story(e.Key, e))
	}
	if lockless == nil {
		return stories
	}
	read := map[snapshot.Key]bool{}
	for _, e := range answer.All {
		read[snapshot.KeyOf(e.Primary().Object)] = true
	}
	slices.SortFunc(keys, election.CompareKeys)
	for _, key := range slices.Compact(keys) {
		if !read[key] && lockless(key) {
			stories = append(stories, r.story(key, nil))
		}
	}
	return stories
}

type rebuilder struct {
	past   *Past
	pods   *election.PodIndex
	snap   *snapshot.Snapshot
	events map[snapshot.Key][]*snapshot.Event
}

// story finds no Events or logs for one of several roles in an object, since its
// key is not the object's: those do not say which role they are about.
func (r rebuilder) story(key snapshot.Key, e *election.Election) Story {
	story := Story{Key: key, Election: e}
	like := lock.Lock{Kind: lock.Lease, Format: lock.FormatLease, Object: &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}}}
	var known []End
	switch {
	case e == nil:
		known = r.past.LoggedEnds(key)
	case e.State == election.Heartbeat:
		return story
	case e.Primary().Role != "":
	default:
		like, known = e.Primary().Lock, r.past.Ends(e)
	}

	begins, ends := r.fromEvents(key, like)
	for _, run := range r.past.Runs(key) {
		if !run.Acquired.IsZero() {
			t := r.ofRun(key, run)
			t.First, t.Last, t.Began = run.Acquired, run.Until, true
			begins = append(begins, t)
		}
	}
	for _, end := range known {
		if !end.At.IsZero() {
			ends = append(ends, r.fromEnd(key, end))
		}
	}

	var terms termList
	terms.addBeginnings(begins)
	if e != nil {
		for _, l := range e.Locks {
			terms.addLock(l)
		}
	}
	terms.addEnds(ends)
	story.Terms = terms.settled()
	story.Name = cmp.Or(story.Name, "<unknown>") // A log may not name its lock.
	return story
}

// fromEvents takes the first and the last time of an Event that was repeated. Those
// in between are not kept by Kubernetes.
func (r rebuilder) fromEvents(key snapshot.Key, like lock.Lock) (begins []*Term, ends []ending) {
	slices.SortFunc(r.events[key], func(a, b *snapshot.Event) int { return cmp.Compare(a.Name, b.Name) })
	for _, event := range r.events[key] {
		identity, kind := event.Subject()
		if identity == "" || lock.IsPlaceholder(identity) {
			continue
		}
		times := []time.Time{event.First}
		if event.Count > 1 && kind != snapshot.Yielded {
			times = append(times, event.Last)
		}
		for _, at := range slices.DeleteFunc(times, time.Time.IsZero) {
			t := &Term{Holder: r.pods.ResolveOther(like, identity), naming: byIdentity, First: at, Last: at, beginSources: []Source{FromEvent}}
			if t.Began = kind == snapshot.BecameLeader; t.Began {
				begins = append(begins, t)
			} else {
				t.Ended, t.Yielded, t.endSources = true, kind == snapshot.Yielded, t.beginSources
				ends = append(ends, ending{Term: t, led: true})
			}
		}
	}
	return begins, ends
}

// ending is the end of a term, or an exit that may have been a standby's.
type ending struct {
	*Term
	led bool
}

func (r rebuilder) fromEnd(key snapshot.Key, end End) ending {
	t := &Term{}
	if end.Run != nil {
		t = r.ofRun(key, end.Run)
		t.First, t.Began = cmp.Or(end.Run.Acquired, end.Run.FirstFailure), !end.Run.Acquired.IsZero()
	}
	if end.Exit != nil {
		t.Holder, t.naming = r.ofPod(end.Pod), byPod
		t.beginSources = withSources(t.beginSources, FromStatus)
	}
	t.First, t.Last, t.Ended = snapshot.Earliest(cmp.Or(t.First, end.At), end.At), end.At, true
	t.Lost, t.Yielded, t.Cause, t.Exit, t.Inferred = end.Lost, end.Yielded, end.Cause, end.Exit, !end.Lost
	t.endSources = t.beginSources
	return ending{Term: t, led: end.Led}
}

// ofRun names the holder after the pod, the process or the file, as far as the log tells.
func (r rebuilder) ofRun(key snapshot.Key, run *electorlog.Run) *Term {
	t := &Term{beginSources: []Source{FromLog}}
	file := path.Base(strings.ReplaceAll(run.Source, `\`, "/"))
	for _, extension := range []string{".gz", ".log", ".txt"} {
		file = strings.TrimSuffix(file, extension)
	}
	switch pod := (snapshot.Key{Namespace: cmp.Or(run.Pod.Namespace, key.Namespace), Name: cmp.Or(run.Pod.Name, file)}); {
	case run.Pod.Name != "", run.Process == "" && r.snap.Pods[pod] != nil:
		t.Holder, t.naming = r.ofPod(pod), byPod
	case run.Process != "":
		t.Holder.Identity = run.Process
	case run.Source != file && r.sharesFileName(key, run.Source):
		t.Holder.Identity = run.Source
	default:
		t.Holder.Identity = file
	}
	return t
}

// sharesFileName reports whether a log has the same file name as the first log of the
// lock, in another folder.
func (r rebuilder) sharesFileName(key snapshot.Key, source string) bool {
	runs := r.past.Runs(key)
	return len(runs) > 0 && runs[0].Source != source && path.Base(runs[0].Source) == path.Base(source)
}

func (r rebuilder) ofPod(key snapshot.Key) election.Holder {
	h := election.Holder{Identity: key.Name, PodKey: key, Pod: r.snap.Pods[key]}
	if h.Pod != nil {
		h.Match, h.Node = election.Resolved, h.Pod.Node
	}
	return h
}
