package diagnose

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The thresholds, which docs/findings.md explains.
const (
	recently = 10 * time.Minute

	watchedHandovers = 3
	recentElections  = 5
	hourlyElections  = 10

	restartsAtLeast = 5
	restartsEvery   = 4 * time.Hour
)

func checkFlapping(p *pass) {
	for _, e := range p.elections {
		l := e.Primary()
		if !l.Expires() || l.Product().OnDemand {
			continue
		}
		if _, failed := p.Snapshot.Failure(snapshot.Events, e.Namespace); failed {
			p.lack(snapshot.Events, e.Namespace)
		}
		f := Finding{Subject: subjectOf(e), explains: []Code{LostLease}}
		var every time.Duration
		for _, r := range []rate{p.seenHandovers(e), cmp.Or(p.announcedElections(e, recently, recentElections), p.announcedElections(e, time.Hour, hourlyElections)), countedTransitions(l)} {
			f.Evidence, every = append(f.Evidence, r.evidence), cmp.Or(every, r.every)
		}
		if every > 0 {
			f.Message = "The leader changes much more often than rollouts explain."
			f.Advice = fmt.Sprintf("Leaders last %s on average, longer than the %s lease, so their renewals probably fail. To see it happen:", election.Span(every), election.Span(l.Length()))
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
				f.Message = fmt.Sprintf("The leader's container keeps restarting: %d times in pod %s.", electorStatus(l.Who.Pod, l).Restarts, l.Who.Pod.Name)
				f.Advice = "Most electors exit when a renewal takes too long. If other elections are stable, the cause is probably in this pod. Its previous log says why it exited:"
				f.Commands = []string{p.logs(l.Who.Pod, l, "--previous")}
			}
		}
		if f.Message != "" {
			f.Evidence = append(f.Evidence, lockLine(l))
			end, _ := lastEnd(p.endsOf(e), func(end history.End) bool {
				return end.Cause != "" && (end.Led || end.Pod == l.Who.PodKey) && l.Now.Sub(end.At) <= history.Lately
			})
			p.setCauseOfEnd(&f, e.Key, end)
			p.report(f)
		}
	}
}

// expectedHandovers returns how many handovers since a time have an ordinary cause: one for
// each yield, and one for each pod that was added since.
func (p *pass) expectedHandovers(e *election.Election, since time.Time) int {
	n := 0
	for _, w := range p.workloadIndex.Workloads(e) {
		for _, pod := range p.workloadIndex.PodsOf(w) {
			if pod.Created.After(since) || pod.Terminating() {
				n++
			}
		}
	}
	for _, event := range p.PodIndex.Events(e) {
		if event.Reason == snapshot.ReasonYield && event.Last.After(since) {
			n += 2 * int(event.Count) // to the placeholder, and from it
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
	n := history.HandoversBetween(w.was, l)
	if n < watchedHandovers || w.span/time.Duration(n) > recently/recentElections || n-p.expectedHandovers(e, w.was.Now) < watchedHandovers {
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
		case event.Elected() == "" || !event.Last.After(since):
		case event.First.After(since):
			n += int(event.Count)
		default: // Of a series, the share that falls in the window.
			n += max(1, int(float64(event.Count)*float64(event.Last.Sub(since))/float64(event.Last.Sub(event.First))))
		}
	}
	if n < atLeast {
		return rate{}
	}
	// A pod that led and is gone was replaced, which is no fault of the election.
	replaced := map[snapshot.Key]bool{}
	for _, former := range p.PodIndex.FormerLeaders(e) {
		if former.Match == election.Vanished && former.Event.Last.After(since) {
			replaced[former.PodKey] = true
		}
	}
	if n-max(p.expectedHandovers(e, since), len(replaced)) < atLeast {
		return rate{}
	}
	return rate{window / time.Duration(n), fmt.Sprintf("Events show %d elections in the last %s", n, election.Span(window))}
}

// countedTransitions uses the lock's counter. That includes old trouble, so the
// present leader must be new too.
func countedTransitions(l *election.Lock) rate {
	term, created := l.Now.Sub(l.Acquired()), l.Object.GetCreationTimestamp().Time
	if l.Status != election.LockLive || l.Acquired().IsZero() || term > recently || l.Transitions < 10 {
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

// restartLoop returns evidence if the container restarts often, and has not stopped.
func restartLoop(l *election.Lock) string {
	pod, now := l.Who.Pod, l.Now
	status := electorStatus(pod, l)
	last := status.Started
	if status.LastExit != nil {
		last = snapshot.Latest(last, status.LastExit.Finished)
	}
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
	if exit := status.LastExit; exit != nil && !exit.Finished.IsZero() {
		text += fmt.Sprintf("; it last ended %s with status %d %s", ago(now, exit.Finished), exit.Code, exit.Reason)
	}
	return strings.TrimSpace(text)
}
