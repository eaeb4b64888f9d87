package history

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// End is the end of an elector's term, or of its container. What is not known is zero.
type End struct {
	// Pod may lack its namespace.
	Pod             snapshot.Key
	Container, Node string
	At              time.Time
	// Lost is set if the elector itself says that it lost the lock. Led is set then,
	// and also if it only follows from other times that it was the leader.
	Lost, Led bool
	// Yielded is set if kubectl leader yield ended the term. There is no Cause then.
	Yielded bool
	Cause   electorlog.Cause
	// Evidence has the lines and statuses that show all this. They are untrusted.
	Evidence []string

	// Exit and Run are what it is known from. At least one is set.
	Exit *snapshot.Exit
	Run  *electorlog.Run
}

// Past finds how terms ended, from container statuses, Events and logs. The
// snapshot must not change while it is in use.
type Past struct {
	snap   *snapshot.Snapshot
	pods   *election.PodIndex
	runs   map[snapshot.Key][]*electorlog.Run
	locks  []snapshot.Key
	ofPod  map[string][]*electorlog.Run
	probes map[snapshot.Key][]*snapshot.ProbeFailure
	yields map[snapshot.Key][]*snapshot.Event
}

// NewPast takes time in proportion to the Runs and Events of the answer's snapshot.
func NewPast(answer *election.Answer) *Past {
	p := &Past{
		snap: answer.Snapshot, pods: answer.PodIndex,
		runs: map[snapshot.Key][]*electorlog.Run{}, ofPod: map[string][]*electorlog.Run{},
		probes: map[snapshot.Key][]*snapshot.ProbeFailure{}, yields: map[snapshot.Key][]*snapshot.Event{},
	}
	p.indexRuns(answer.All)
	for _, f := range p.snap.ProbeFailures {
		p.probes[f.Pod] = append(p.probes[f.Pod], f)
	}
	for _, event := range p.snap.Events {
		if event.Reason == snapshot.ReasonYield {
			p.yields[event.Lock.Key] = append(p.yields[event.Lock.Key], event)
		}
	}
	return p
}

// indexRuns gives a run that names no namespace that of the only lock of its name.
func (p *Past) indexRuns(elections []*election.Election) {
	if len(p.snap.Runs) == 0 {
		return
	}
	namespaces := map[string]string{}
	note := func(key snapshot.Key) {
		if known, found := namespaces[key.Name]; key.Namespace != "" && found && known != key.Namespace {
			namespaces[key.Name] = ""
		} else if key.Namespace != "" && !found {
			namespaces[key.Name] = key.Namespace
		}
	}
	for _, e := range elections {
		note(e.Key)
	}
	for i := range p.snap.Runs {
		note(p.snap.Runs[i].Lock)
	}
	for i := range p.snap.Runs {
		r := &p.snap.Runs[i]
		key := snapshot.Key{Namespace: cmp.Or(r.Lock.Namespace, namespaces[r.Lock.Name]), Name: r.Lock.Name}
		if r.Pod.Name != "" {
			p.ofPod[r.Pod.Name] = append(p.ofPod[r.Pod.Name], r)
		}
		if p.runs[key] = append(p.runs[key], r); len(p.runs[key]) == 1 {
			p.locks = append(p.locks, key)
		}
	}
	slices.SortFunc(p.locks, election.CompareKeys)
}

// LoggedLocks returns the locks that logs tell of. A key lacks what no line names.
func (p *Past) LoggedLocks() []snapshot.Key { return p.locks }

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

// Replicas returns the pods that take part in e, or did.
func (p *Past) Replicas(e *election.Election) (pods []*snapshot.Pod) {
	for _, w := range p.pods.Workloads(e) {
		pods = append(pods, p.pods.PodsOf(w)...)
	}
	if holder := e.Primary().Who.Pod; holder != nil && !slices.Contains(pods, holder) {
		pods = append(pods, holder)
	}
	return pods
}

// Ends returns the last exit of the elector's container in each replica of e, and
// each loss in a log, oldest first.
func (p *Past) Ends(e *election.Election) []End {
	l, key := e.Primary(), snapshot.KeyOf(e.Primary().Object)
	var ends []End
	replicas := p.Replicas(e)
	for _, pod := range replicas {
		container := election.Elector(pod, l)
		runs := slices.DeleteFunc(p.RunsIn(pod, container), func(r *electorlog.Run) bool {
			return !agree(r.Lock.Name, key.Name) || !agree(r.Lock.Namespace, key.Namespace)
		})
		if status := pod.StatusOf(container); status.LastExit != nil {
			end := p.endOfContainer(pod, status, append(runs, p.unplaced(key)...))
			end.Led = end.Led || p.ledUntil(e, pod, status.LastExit, len(replicas) == 1)
			ends = append(ends, end)
		}
	}
	if lock.IsPlaceholder(l.Holder) {
		return p.complete(key, ends, l.Acquired())
	}
	return p.complete(key, ends, time.Time{})
}

// EndOf returns the last exit of a container, which must have one.
func (p *Past) EndOf(pod *snapshot.Pod, container snapshot.Container) End {
	return p.endOfContainer(pod, pod.StatusOf(container), p.RunsIn(pod, container))
}

// LoggedEnds is Ends for one of LoggedLocks whose object was not read.
func (p *Past) LoggedEnds(key snapshot.Key) []End { return p.complete(key, nil, time.Time{}) }

// unplaced returns the runs of a lock in logs that do not name their pod.
func (p *Past) unplaced(key snapshot.Key) []*electorlog.Run {
	return slices.DeleteFunc(slices.Clone(p.runs[key]), func(r *electorlog.Run) bool { return r.Pod.Name != "" })
}

// complete adds the losses that no exit accounts for, and marks the yields.
// blocked is when the placeholder that is in the lock now was written.
func (p *Past) complete(key snapshot.Key, ends []End, blocked time.Time) []End {
	exits := len(ends)
	for _, r := range p.runs[key] {
		if r.Lost && !slices.ContainsFunc(ends[:exits], func(end End) bool { return end.accountsFor(r) }) {
			ends = append(ends, p.endOfRun(r))
		}
	}
	for i := range ends {
		// A yield makes a request conflict, and the deadline may cut the last one short. Some
		// programs then panic to stop.
		ofYield := []electorlog.Cause{"", electorlog.Conflict, electorlog.Timeout, electorlog.ClientThrottled, electorlog.Crash}
		if end := &ends[i]; end.Led && slices.Contains(ofYield, end.Cause) && p.yielded(key, end.At, blocked) {
			end.Yielded, end.Cause = true, ""
		}
	}
	slices.SortStableFunc(ends, func(a, b End) int { return a.At.Compare(b.At) })
	return ends
}

// yielded reports whether a yield had begun shortly before a time. It allows for the
// longest usual renew deadline, OpenShift's 107 s, and for a node's clock that is slow.
func (p *Past) yielded(key snapshot.Key, at, blocked time.Time) bool {
	const deadline, slow = 2 * time.Minute, 5 * time.Second
	follows := func(began time.Time) bool { return at.After(began.Add(-slow)) && at.Sub(began) <= deadline }
	return follows(blocked) || slices.ContainsFunc(p.yields[key], func(event *snapshot.Event) bool { return follows(event.First) })
}

// ledUntil reports whether the times show that a container led when it ended.
func (p *Past) ledUntil(e *election.Election, pod *snapshot.Pod, exit *snapshot.Exit, alone bool) bool {
	l, announced := e.Primary(), false
	during := func(t time.Time) bool {
		return !t.Before(exit.Started) && !t.After(exit.Finished.Add(election.Truncation))
	}
	if l.Who.Pod == pod && during(l.Renewed) {
		return true
	}
	if acquired := l.Acquired(); !acquired.IsZero() && exit.Finished.Sub(acquired) > election.Truncation {
		return l.Who.Pod == pod && l.Status == election.LockLive // The same identity took it again.
	}
	for _, former := range p.pods.FormerLeaders(e) {
		if former.Event.Last.Before(exit.Finished) {
			if announced = former.Pod == pod && during(former.Event.Last); !announced && during(former.Event.Last) {
				alone = false
			}
		}
	}
	wait := l.Acquired().Sub(exit.Finished)
	return announced || alone && exit.Finished.Sub(exit.Started) > l.Length() || wait >= -election.Truncation && wait <= 2*l.Length()
}

// agree reports whether two names are equal, as far as they are known.
func agree(a, b string) bool { return a == "" || b == "" || a == b }
