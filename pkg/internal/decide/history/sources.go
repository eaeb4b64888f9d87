package history

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// This file has the facts of each source in a snapshot. Those of a recording are in recording.go.

// factsOf takes a nil election if the lock was not read.
func (p *Past) factsOf(key snapshot.Key, e *election.Election, runs []*electorlog.Run) (fs facts) {
	like := election.UnreadLock(key)
	if e != nil {
		if e.State == election.Heartbeat {
			return fs
		}
		like = e.Primary().Lock
		fs.addLocks(e)
	}
	for _, event := range p.pods.EventsByLock()[key] {
		fs.addEvent(event, func(identity string) actor { return identified(p.pods.ResolveOther(like, identity)) })
	}
	writers := map[*electorlog.Run]actor{}
	for _, r := range runs {
		writers[r] = p.writerOf(key, r, runs)
	}
	if like.Role == "" {
		p.addContainers(&fs, key, e, runs, writers)
	}
	for _, r := range runs {
		fs.addRun(r, writers[r])
	}
	for _, f := range fs.list {
		if f.kind == led || f.end != nil {
			fs.end = snapshot.Latest(fs.end, f.to)
		}
	}
	return fs
}

func (fs *facts) addLocks(e *election.Election) {
	first := e.Primary()
	fs.oneLock, fs.waitsOutDeletion, fs.end = len(e.Locks) == 1, first.OffersHandover(), first.Now
	for _, l := range e.Locks {
		if lock.IsPlaceholder(l.Holder) && !l.Acquired().IsZero() {
			// It has the acquire time of the leader that it replaced, and does not say when it came.
			fs.lease = cmp.Or(fs.lease, l.Length())
			fs.add(fact{kind: blocked, source: FromLock, from: l.Acquired(), to: l.Renewed, over: l.Now})
		} else if l.Holder != "" && !lock.IsPlaceholder(l.Holder) {
			fs.addHolder(e, l)
		}
	}
	created := first.Object.GetCreationTimestamp().UTC()
	if fs.oneLock && !created.IsZero() && first.Expires() {
		fs.add(fact{kind: deleted, source: FromLock, from: created, to: created})
		if first.Counted && first.Role == "" {
			fs.add(fact{kind: counted, source: FromLock, from: created, to: snapshot.Latest(first.Now, first.Renewed), count: first.Transitions})
		}
	}

	silence := fact{kind: quiet, source: FromLock, from: first.Renewed, to: first.Now, why: Reason(e.State)}
	switch {
	case lock.IsPlaceholder(first.Holder) && !first.Acquired().IsZero():
		silence.from = first.Renewed.Add(first.Length()) // The leader that it replaced may work on for a term.
	case e.State == election.Stuck:
		silence.from = cmp.Or(first.Acquired(), first.Now.Add(-instant))
	case e.HasHolder() && first.Expires():
		silence.why = Unknown
	case e.State != election.Released && e.State != election.Expired:
		return
	}
	if !silence.from.IsZero() && !slices.ContainsFunc(e.Live(), func(l *election.Lock) bool { return l.Holder != first.Holder }) {
		fs.add(silence)
	}
}

func (fs *facts) addHolder(e *election.Election, l *election.Lock) {
	if e.State == election.Disputed && l.RenewTime.Equal(l.AcquireTime) {
		return // A multilock replica writes one half without leading.
	}
	f := fact{kind: led, source: FromLock, who: identified(l.Who), from: l.Acquired(), to: l.Renewed, renewed: true}
	f.current = l.Status == election.LockLive || l.Status == election.LockUnknown
	live := l.Status == election.LockLive
	switch {
	case l.Expires():
		fs.lease = cmp.Or(fs.lease, l.Length())
	case e.State == election.Stuck || l.Who.Ended():
		f.to, f.over, f.current, f.renewed = time.Time{}, l.Now, false, false
	case live:
		f.to = l.Now
	}
	if f.elected, f.from = !f.from.IsZero(), cmp.Or(f.from, f.to, f.over); f.from.IsZero() {
		return
	}
	f.to = snapshot.Latest(f.from, f.to)
	// A holder leads until its next renewal is overdue, and may do so until its term runs out.
	if _, known := l.Age(); known && l.Expires() && l.Status != election.LockUnknown {
		if !live || l.OverdueAt(l.Now) || l.Who.Ended() {
			f.over, f.current = f.to.Add(l.Length()), f.current && !l.Who.Ended()
		} else {
			defer fs.add(fact{kind: led, source: FromLock, who: f.who, from: f.to, to: snapshot.Latest(f.to, l.Now)})
		}
	}
	fs.add(f)
}

// addEvent takes the first and the last time of an Event that was repeated. Kubernetes
// does not keep those in between.
func (fs *facts) addEvent(event *snapshot.Event, resolve func(string) actor) {
	identity, says, successor := event.Identity, event.Says, event.Successor
	if identity == "" || event.First.IsZero() {
		return
	}
	sign := func(identity string, at time.Time) fact {
		return fact{kind: led, source: FromEvent, who: resolve(identity), from: at, to: at}
	}
	ended := func(at time.Time) fact {
		f := sign(identity, at)
		f.end = &End{At: at, Freed: says == snapshot.Released, Sources: []Source{FromEvent}}
		return f
	}
	switch says {
	case snapshot.Yielded:
		if !lock.IsPlaceholder(identity) && event.HolderLed {
			fs.add(sign(identity, event.First))
			fs.add(fact{kind: asked, source: FromEvent, who: resolve(identity), from: event.First, to: event.Last, sure: successor != ""})
		}
		if successor != "" {
			fs.add(sign(successor, event.Last))
		}
	case snapshot.Released:
		if at := event.Ended; !at.IsZero() {
			fs.add(ended(at))
			fs.add(fact{kind: quiet, source: FromEvent, from: at, to: event.First, why: Unknown})
		}
	case snapshot.BecameLeader, snapshot.StoppedLeading:
		for _, at := range slices.Compact([]time.Time{event.First, cmp.Or(event.Last, event.First)}) {
			f := ended(at)
			if says == snapshot.BecameLeader {
				f.elected, f.end = true, nil
			}
			fs.add(f)
		}
	}
}

func (fs *facts) addRun(r *electorlog.Run, who actor) {
	if !r.Led || r.Until.IsZero() && !r.Lost {
		return
	}
	f := fact{kind: led, source: FromLog, who: who, from: cmp.Or(r.Acquired, r.Until), to: r.Until, elected: !r.Acquired.IsZero()}
	if r.Source == snapshot.TerminationMessage {
		f.source = FromStatus
	}
	if f.to = snapshot.Latest(f.from, f.to); r.Lost || r.Stopped {
		f.end = &End{At: r.Until, Container: r.Container, Sources: []Source{f.source}}
	}
	if r.Lost {
		f.end.noteLoss(r)
		f.from = snapshot.Earliest(f.from, cmp.Or(f.end.failing, f.from))
	}
	fs.add(f)
}

// addContainers adds the runs of the container that elects, in each pod that takes part.
// It places in a pod the logs that name none, but end with its exit.
func (p *Past) addContainers(fs *facts, key snapshot.Key, e *election.Election, runs []*electorlog.Run, writers map[*electorlog.Run]actor) {
	var pods []*snapshot.Pod
	containers := map[*snapshot.Pod]snapshot.Container{}
	if e != nil {
		pods = p.pods.Replicas(e)
		for _, pod := range pods {
			containers[pod] = election.Elector(pod, e.Primary())
		}
	}
	var unplaced []*electorlog.Run
	for _, r := range runs {
		pod := writers[r].Pod
		if _, listed := containers[pod]; pod != nil && !listed {
			pods, containers[pod] = append(pods, pod), election.Elector(pod, nil)
		}
		if pod != nil && r.Container != "" && r.Led {
			containers[pod] = snapshot.Container{Name: r.Container}
		} else if !writers[r].placed {
			unplaced = append(unplaced, r)
		}
	}
	for _, pod := range pods {
		status, who := pod.StatusOf(containers[pod]), p.inPod(pod.Key)
		own := slices.DeleteFunc(p.RunsIn(pod, containers[pod]), func(r *electorlog.Run) bool {
			return !agree(r.Lock.Name, key.Name) || !agree(r.Lock.Namespace, key.Namespace)
		})
		if exit := status.LastExit; status.HasExit() {
			end, loss := p.endOfContainer(pod, status, slices.Concat(own, unplaced))
			if loss != nil && slices.Contains(unplaced, loss) {
				writers[loss] = who
			}
			fs.add(fact{
				kind: ran, source: FromStatus, who: who, from: exit.Started, to: exit.Finished, end: &end,
				sure: end.Lost || e != nil && !onlyStoodBy(own, exit) && probablyLed(e.Primary(), pod, status, end.Cause, len(pods) == 1),
			})
		} else if end := p.endWithoutExit(pod, status, own); end != nil {
			fs.add(fact{kind: killed, source: FromStatus, who: who, from: pod.Created, to: end.At, end: end})
		}
		if !status.Started.IsZero() {
			fs.add(fact{kind: ran, source: FromStatus, who: who, from: status.Started})
		}
	}
}

// onlyStoodBy reports whether the log of the run that ended shows its start, and no term.
func onlyStoodBy(runs []*electorlog.Run, exit *snapshot.Exit) bool {
	runs = slices.DeleteFunc(slices.Clone(runs), func(r *electorlog.Run) bool { return !endsWithin(r, exit) })
	return slices.ContainsFunc(runs, func(r *electorlog.Run) bool { return r.Attempted && !r.Started.After(exit.Finished) }) &&
		!slices.ContainsFunc(runs, func(r *electorlog.Run) bool { return r.Led })
}

// probablyLed reports whether the times suggest that a container led when it last ended.
func probablyLed(l *election.Lock, pod *snapshot.Pod, status snapshot.ContainerStatus, cause electorlog.Cause, alone bool) bool {
	exit := status.LastExit
	ran, wait := exit.Finished.Sub(exit.Started), l.Acquired().Sub(exit.Finished)
	restarted := status.Restarts > 1 || status.Restarts == 1 && status.Started.IsZero()
	sudden := cause == electorlog.Crash || cause == electorlog.OOMKilled
	switch {
	case restarted && ran < l.Length() && election.HasRandomPart(l.Lock):
		return false // As in a crash loop: it ended before it could outwait any holder, its own last run too.
	case !l.Acquired().IsZero() && wait < -slack:
		return l.Who.Pod == pod && l.Status == election.LockLive // The same identity took it again.
	case sudden && !alone && l.Who.Pod != pod && wait < renewDeadline(l.Length()):
		return false // It had no time to release the lock, and that would not have expired yet.
	}
	return alone && ran > l.Length() || wait >= -slack && wait <= 2*l.Length()
}

// PodOf returns the pod that wrote a run about a lock, or nil if that is not known.
func (p *Past) PodOf(key snapshot.Key, r *electorlog.Run) *snapshot.Pod {
	return p.writerOf(key, r, []*electorlog.Run{r}).Pod
}

// writerOf names the writer of a run after its pod, its process or its file, as far as the
// log tells. others are the runs of the same lock.
func (p *Past) writerOf(key snapshot.Key, r *electorlog.Run, others []*electorlog.Run) actor {
	file := path.Base(strings.ReplaceAll(r.Source, `\`, "/"))
	for _, extension := range []string{".gz", ".log", ".txt"} {
		file = strings.TrimSuffix(file, extension)
	}
	pod := snapshot.Key{Namespace: cmp.Or(r.Pod.Namespace, key.Namespace), Name: cmp.Or(r.Pod.Name, file)}
	if r.Pod.Name != "" || r.Process == "" && p.snap.Pods[pod] != nil {
		return p.inPod(pod)
	}
	who := actor{Holder: election.Holder{Identity: cmp.Or(r.Process, file)}, log: r.Writer()}
	if host, _, journald := strings.Cut(r.Process, " "); journald {
		who.Node = host
	}
	if first := others[0].Source; r.Process == "" && first != r.Source && path.Base(first) == path.Base(r.Source) {
		who.Identity = r.Source
	}
	return who
}

func (p *Past) inPod(key snapshot.Key) actor {
	h := election.Holder{Identity: key.Name, PodKey: key, Pod: p.snap.Pods[key]}
	if h.Pod != nil {
		h.Match, h.Node = election.Resolved, h.Pod.Node
		h.Workload, h.Revision = p.pods.WorkloadOf(h.Pod)
	}
	return actor{Holder: h, placed: true, log: key.Name}
}
