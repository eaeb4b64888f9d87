package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The thresholds, which docs/design/findings.md explains.
const (
	recently = 10 * time.Minute

	watchedHandovers = 3
	recentElections  = 5
	hourlyElections  = 10

	restartsAtLeast = 5
	restartsEvery   = 4 * time.Hour
)

const flapping Code = "flapping"

var flappingRule = Rule{
	Code: flapping, Severity: Warning, check: checkFlapping,
	Summary: "The leader changes often, or its container restarts often",
}

func checkFlapping(p *pass) {
	for _, e := range p.elections {
		l := e.Primary()
		if !l.Expires() || l.Product().OnDemand {
			continue
		}
		if _, failed := p.Snapshot.Failure(snapshot.Events, e.Namespace); failed {
			p.lack(snapshot.Events, e.Namespace)
		}
		f := Finding{Subject: subjectOf(e), explains: []Code{lostLease}}
		var every time.Duration
		for _, r := range []rate{p.seenHandovers(e), cmp.Or(p.announcedElections(e, recently, recentElections), p.announcedElections(e, time.Hour, hourlyElections)), p.countedTransitions(e)} {
			f.Evidence, every = append(f.Evidence, r.evidence), cmp.Or(every, r.every)
		}
		if every > 0 {
			f.Message = "The leader changes much more often than rollouts explain."
			f.Advice = fmt.Sprintf("Leaders last %s on average, longer than the %s lease, so they fail to renew it or are stopped. To see which:", election.Span(every), election.Span(l.Length()))
			if every < l.Length() {
				f.Advice = fmt.Sprintf("Leaders last %s on average, less than the %s lease, so they release it or another replica takes it. To see which:", election.Span(every), election.Span(l.Length()))
			}
			f.Commands = []string{p.leader("watch", e)}
			if l.Who.Pod != nil {
				f.Commands = append(f.Commands, p.logs(l.Who.Pod, l))
			}
		}
		if l.Status == election.LockLive && p.needHolder(l) && l.Who.Pod != nil {
			if restarts := restartLoop(l); restarts != "" {
				f.Evidence = append(f.Evidence, restarts)
				f.Message = fmt.Sprintf("The leader's container keeps restarting: %d times in pod %s.", election.ElectorStatus(l.Who.Pod, l).Restarts, l.Who.Pod.Name)
				f.Advice = "Most electors exit when a renewal takes too long. If other elections are stable, the cause is probably in this pod. Its previous log says why it exited:"
				f.Commands = []string{p.logs(l.Who.Pod, l, "--previous")}
			}
		}
		if f.Message != "" {
			f.Evidence = append(f.Evidence, lockLine(l))
			p.setCauseOfFlapping(&f, e)
			p.report(f)
		}
	}
}

// setCauseOfFlapping goes by the last term that ended for a known cause, or else by the last
// exit of the holder's container.
func (p *pass) setCauseOfFlapping(f *Finding, e *election.Election) {
	l := e.Primary()
	recent := func(end *history.End) bool {
		return end != nil && end.Cause != "" && l.Now.Sub(end.At) <= history.Lately
	}
	if t := p.past.Story(e).LastTerm(func(t *history.Term) bool { return recent(t.End) }); t != nil {
		p.setCauseOfEnd(f, e.Key, t.PodKey, *t.End)
	} else if pod := l.Who.Pod; pod != nil && election.ElectorStatus(pod, l).LastExit != nil {
		if end := p.past.EndOf(pod, election.Elector(pod, l)); recent(&end) {
			p.setCauseOfEnd(f, e.Key, pod.Key, end)
		}
	}
}

// newPods counts the replicas that were added since a time, or are being deleted. Each explains
// one handover.
func (p *pass) newPods(e *election.Election, since time.Time) (n int) {
	for _, pod := range p.PodIndex.Replicas(e) {
		if pod.Created.After(since) || pod.Terminating() {
			n++
		}
	}
	return n
}

// yields counts those since a time. Each explains one handover.
func (p *pass) yields(e *election.Election, since time.Time) (n int) {
	for _, event := range p.PodIndex.Events(e) {
		if event.Reason == snapshot.ReasonYield && event.Last.After(since) {
			n += int(event.Count)
		}
	}
	return n
}

// rate is zero unless the leader changes too often.
type rate struct {
	every    time.Duration
	evidence string
}

func (p *pass) seenHandovers(e *election.Election) rate {
	l := e.Primary()
	w := p.watch(l)
	if w.was == nil {
		return rate{}
	}
	n := l.Transitions - w.was.Transitions // The electors' own count also has those that came and went.
	if n < watchedHandovers || w.span/time.Duration(n) > recently/recentElections || n-p.newPods(e, w.was.Now)-p.yields(e, w.was.Now) < watchedHandovers {
		return rate{}
	}
	return rate{w.span / time.Duration(n), fmt.Sprintf("the leader changed %d times in the %s that it was watched", n, election.FineSpan(w.span))}
}

func (p *pass) announcedElections(e *election.Election, window time.Duration, atLeast int) rate {
	now, events := e.Primary().Now, p.PodIndex.Events(e)
	if len(events) == 0 || now.Sub(events[len(events)-1].Last) > recently {
		return rate{}
	}
	since, n := now.Add(-window), 0
	for _, event := range events {
		switch {
		case event.Says != snapshot.BecameLeader || !event.Last.After(since):
		case p.replaced(e, event): // That is no fault of the election.
		case event.First.After(since):
			n += int(event.Count)
		default: // Of a series, the share that falls in the window.
			n += max(1, int(float64(event.Count)*float64(event.Last.Sub(since))/float64(event.Last.Sub(event.First))))
		}
	}
	// Where the holders cannot be traced, each new pod may have replaced one.
	expected := p.yields(e, since)
	if e.Primary().Who.Pod == nil || product.IsUUID(e.Primary().Holder) || e.Primary().Who.Pod.HostNetwork {
		expected += p.newPods(e, since)
	}
	if n-expected < atLeast {
		return rate{}
	}
	return rate{window / time.Duration(n), fmt.Sprintf("Events show %d elections in the last %s", n, election.Span(window))}
}

// replaced reports whether the pod that an Event announces has been deleted since, or is being.
func (p *pass) replaced(e *election.Election, event *snapshot.Event) bool {
	h := p.PodIndex.ResolveOther(e.Primary().Lock, event.Identity)
	if h.Pod != nil {
		return h.Pod.Terminating() || h.Pod.Created.After(event.Last)
	}
	return h.Match == election.Vanished || h.Match == election.Unresolved && e.Primary().Who.Pod != nil && !product.IsUUID(h.Identity)
}

// countedTransitions uses the lock's counter. That includes old trouble and every rollout, so
// the present leader must be new too, and not for a routine reason.
func (p *pass) countedTransitions(e *election.Election) rate {
	l := e.Primary()
	term, created := l.Now.Sub(l.Acquired()), l.Object.GetCreationTimestamp().Time
	if l.Status != election.LockLive || l.Acquired().IsZero() || term > recently || l.Transitions < 10 || p.routine(e) {
		return rate{}
	}
	count := fmt.Sprintf("the lock counts %d transitions", l.Transitions)
	if created.IsZero() {
		if l.Transitions < 1000 || term > time.Minute {
			return rate{}
		}
		return rate{max(term, time.Second), fmt.Sprintf("%s, and the present leader began %s", count, ago(l.Now, l.Acquired()))}
	}
	every := l.Now.Sub(created) / time.Duration(l.Transitions)
	if often := every <= 2*time.Minute || l.Transitions >= 50 && every <= time.Hour; !often || l.Acquired().Sub(created) <= election.Truncation {
		return rate{}
	}
	return rate{every, fmt.Sprintf("%s since it was created %s, one every %s, and the present leader began %s",
		count, ago(l.Now, created), election.Span(every), ago(l.Now, l.Acquired()))}
}

// routine reports whether a new pod or a yield explains the last handover of e.
func (p *pass) routine(e *election.Election) bool {
	const startUp = time.Minute
	l := e.Primary()
	if former := p.past.Story(e).Former(); former != nil && former.End != nil && l.Acquired().Sub(former.End.At).Abs() <= 2*startUp {
		if former.End.Yielded || endedInTrouble(former) {
			return former.End.Yielded
		}
	}
	return slices.ContainsFunc(p.PodIndex.Replicas(e), func(pod *snapshot.Pod) bool {
		return pod.Terminating() || l.Acquired().Sub(pod.Created).Abs() <= 2*l.Length()+startUp
	})
}

// restartLoop returns evidence if the container restarts often, and has not stopped.
func restartLoop(l *election.Lock) string {
	pod, now := l.Who.Pod, l.Now
	status := election.ElectorStatus(pod, l)
	last := snapshot.Latest(status.Started, status.EndedBy())
	if status.Restarts < restartsAtLeast || pod.Created.IsZero() {
		return ""
	}
	every := now.Sub(pod.Created) / time.Duration(status.Restarts)
	// A burst as a cluster starts up is over once the container has run for longer than that.
	over := !last.IsZero() && now.Sub(last) > max(recently, 3*last.Sub(pod.Created)/time.Duration(status.Restarts))
	if every > restartsEvery || over || last.IsZero() && status.Restarts < 4*restartsAtLeast {
		return ""
	}
	text := fmt.Sprintf("container %s has restarted %d times since %s, once every %s", status.Name, status.Restarts, moment(pod.Created), election.Span(every))
	if exit := status.LastExit; status.HasExit() {
		text += fmt.Sprintf("; it last ended %s with status %d %s", ago(now, exit.Finished), exit.Code, exit.Reason)
	}
	return strings.TrimSpace(text)
}
