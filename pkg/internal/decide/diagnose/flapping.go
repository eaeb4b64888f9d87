package diagnose

import (
	"cmp"
	"fmt"
	"slices"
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

func flapping() Rule {
	return Rule{
		Code: Flapping, Severity: Warning, check: checkFlapping,
		Summary: "Leadership, or the leader's container, turns over at a high rate",
	}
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
		f := Finding{Subject: subjectOf(e), Evidence: []string{p.seenHandovers(e), cmp.Or(p.announcedElections(e, recently, recentElections), p.announcedElections(e, time.Hour, hourlyElections)), lifelongTurnover(l)}}
		if slices.ContainsFunc(f.Evidence, func(text string) bool { return text != "" }) {
			f.Message = "Leadership changes hands far more often than rollouts explain."
			f.Advice = "Terms shorter than the lease are released or taken; longer ones end in failed renewals. See which, and what the leader logs:"
			f.Commands = []string{p.leader("watch", e)}
			if l.Who.Pod != nil {
				f.Commands = append(f.Commands, p.logs(l.Who.Pod, l))
			}
		}
		if l.Status == election.LockLive && p.needHolder(l) && l.Who.Pod != nil {
			if restarts := restartLoop(l); restarts != "" {
				f.Evidence = append(f.Evidence, restarts)
				f.Message = fmt.Sprintf("The leader's container keeps restarting: %d times in pod %s.", electorStatus(l.Who.Pod, l).Restarts, l.Who.Pod.Name)
				f.Advice = "Most electors exit when a renewal takes too long. If other locks are steady, suspect this client; its last log says why it ended:"
				f.Commands = []string{p.logs(l.Who.Pod, l, "--previous")}
			}
		}
		if f.Message != "" {
			f.Evidence = append(f.Evidence, lockLine(l))
			p.report(f)
		}
	}
}

// excused returns how many handovers since a time have an ordinary cause: one for
// each yield, and one for each pod that was added since.
func (p *pass) excused(e *election.Election, since time.Time) int {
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

func (p *pass) seenHandovers(e *election.Election) string {
	l := e.Primary()
	w := p.watch(l)
	if w.was == nil {
		return ""
	}
	n := history.HandoversBetween(w.was, l)
	if n < watchedHandovers || w.span/time.Duration(n) > recently/recentElections || n-p.excused(e, w.was.Now) < watchedHandovers {
		return ""
	}
	return fmt.Sprintf("it changed hands %d times in the %s that it was watched", n, election.FineSpan(w.span))
}

func (p *pass) announcedElections(e *election.Election, window time.Duration, atLeast int) string {
	now, events := e.Primary().Now, p.PodIndex.Events(e)
	if len(events) == 0 || now.Sub(events[len(events)-1].Last) > recently {
		return ""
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
		return ""
	}
	// A pod that led and is gone was replaced, which is no fault of the election.
	replaced := map[snapshot.Key]bool{}
	for _, former := range p.PodIndex.FormerLeaders(e) {
		if former.Match == election.Vanished && former.Event.Last.After(since) {
			replaced[former.PodKey] = true
		}
	}
	if n-max(p.excused(e, since), len(replaced)) < atLeast {
		return ""
	}
	return fmt.Sprintf("Events announce %d elections in the last %s", n, election.Span(window))
}

// lifelongTurnover judges by the counter. That never forgets, so the present term
// must be short too.
func lifelongTurnover(l *election.Lock) string {
	term, created := l.Now.Sub(l.Acquired()), l.Object.GetCreationTimestamp().Time
	if l.Status != election.LockLive || l.Acquired().IsZero() || term > recently || l.Transitions < 10 {
		return ""
	}
	count := fmt.Sprintf("the record counts %d transitions", l.Transitions)
	if created.IsZero() {
		if l.Transitions < 1000 || term > time.Minute {
			return ""
		}
		return fmt.Sprintf("%s, and the present term began %s", count, ago(l.Now, l.Acquired()))
	}
	every := l.Now.Sub(created) / time.Duration(l.Transitions)
	if often := every <= 2*time.Minute || l.Transitions >= 50 && every <= time.Hour; !often || l.Acquired().Sub(created) <= election.Truncation {
		return ""
	}
	return fmt.Sprintf("%s since it was created %s, one every %s, and the present term began %s",
		count, ago(l.Now, created), election.Span(every), ago(l.Now, l.Acquired()))
}

// restartLoop returns evidence if the container restarts often, and has not stopped.
func restartLoop(l *election.Lock) string {
	pod, now := l.Who.Pod, l.Now
	status := electorStatus(pod, l)
	last := status.Started
	if status.LastExit != nil {
		last = latest(last, status.LastExit.Finished)
	}
	if status.Restarts < restartsAtLeast || pod.Created.IsZero() {
		return ""
	}
	every := now.Sub(pod.Created) / time.Duration(status.Restarts)
	// A burst as a cluster starts up is over once the container has outlasted it.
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
