package collect

import (
	"cmp"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// The bounds on which logs are read, which docs/design/files.md states.
const (
	mostLogs = 24
	// podsPerLock is how many replicas of one election are looked at.
	podsPerLock = 3
)

// logRequest is for one run of a container.
type logRequest struct {
	pod       *snapshot.Pod
	container string
	previous  bool
}

// mayBeOfLaterRun reports whether the kubelet may have answered r with the log of a run that the
// pod's status does not show yet. The API server can learn of a restart many seconds late.
func (r logRequest) mayBeOfLaterRun(got []electorlog.Run) bool {
	status := r.pod.StatusOf(snapshot.Container{Name: r.container})
	// Only the run that the status shows can have logged before this time.
	var before time.Time
	switch {
	case r.previous, r.pod.Finished(), status.Waiting != "":
	case !status.Started.IsZero():
		before = status.Started.Add(election.Truncation)
	case status.LastExit != nil:
		before = status.LastExit.Finished
	}
	return !before.IsZero() && !slices.ContainsFunc(got, func(run electorlog.Run) bool {
		return cmp.Or(run.Started, run.Acquired, run.Until).Before(before)
	})
}

// logsWanted returns the logs that matter, the most urgent first, and the pods whose
// containers the kubelet may have stopped for a probe.
func logsWanted(a *election.Answer, audits bool) (requests []logRequest, killed []*snapshot.Pod) {
	want := func(r logRequest) {
		if !slices.Contains(requests[:min(len(requests), mostLogs)], r) {
			requests = append(requests, r)
		}
	}
	past := history.NewPast(a)
	var restarts []restart
	for _, v := range a.Vacancies() {
		for _, pod := range v.Pods[:min(len(v.Pods), podsPerLock)] {
			container := election.Elector(pod, v.Primary())
			want(logRequest{pod: pod, container: container.Name})
			if status := pod.StatusOf(container); v.Election == nil && status.LastExit != nil {
				restarts = append(restarts, restart{pod, status})
			}
		}
	}
	latestFirst := func(x, y restart) int { return y.status.EndedBy().Compare(x.status.EndedBy()) }
	for _, e := range a.Elections {
		if e.State != election.Heartbeat {
			own := slices.SortedStableFunc(slices.Values(restartsOf(a, e)), latestFirst)
			restarts = append(restarts, own[:min(len(own), podsPerLock)]...)
		}
	}
	slices.SortStableFunc(restarts, latestFirst)

	for _, r := range restarts {
		if r.status.HasExit() {
			// A container that has ended for good has no later run.
			want(logRequest{r.pod, r.status.Name, !r.status.Started.IsZero() || r.status.Waiting != ""})
		}
		exit := r.status.LastExit
		explained := exit != nil && (exit.Reason == "OOMKilled" || exit.Reason == "Unknown")
		if !explained && !slices.Contains(killed[:min(len(killed), mostLogs)], r.pod) {
			killed = append(killed, r.pod)
		}
	}
	for _, e := range a.Elections {
		if audits && e.Primary().Who.Pod != nil {
			continue // An audit tells no past, so these logs could only show it who the holder is.
		}
		survivors := survivorsOf(a, past, e)
		for _, pod := range survivors[:min(len(survivors), podsPerLock)] {
			if len(requests) < mostLogs {
				want(logRequest{pod: pod, container: election.Elector(pod, e.Primary()).Name})
			}
		}
	}
	// The present runs say least, and are left out without a word if there is no room.
	for _, r := range restarts {
		if len(requests) < mostLogs && !r.status.Started.IsZero() {
			want(logRequest{pod: r.pod, container: r.status.Name})
		}
	}
	return requests, killed
}

// LogsMayExplain reports whether an election is not Held, or has a replica whose log may show a loss.
func LogsMayExplain(a *election.Answer) bool {
	past := history.NewPast(a)
	return slices.ContainsFunc(a.Elections, func(e *election.Election) bool {
		return e.Troubled() || len(restartsOf(a, e)) > 0 || len(survivorsOf(a, past, e)) > 0
	})
}

// restart is an elector's container that has ended lately.
type restart struct {
	pod    *snapshot.Pod
	status snapshot.ContainerStatus
}

func restartsOf(a *election.Answer, e *election.Election) (restarts []restart) {
	for _, pod := range a.PodIndex.Replicas(e) {
		status := election.ElectorStatus(pod, e.Primary())
		if ended := status.EndedBy(); !ended.IsZero() && e.Primary().Now.Sub(ended) <= history.Lately {
			restarts = append(restarts, restart{pod, status})
		}
	}
	return restarts
}

// survivorsOf returns the replicas that may have lost the lock of e lately, and still run the
// same process. Only their logs show why, and whether they went on as standbys.
func survivorsOf(a *election.Answer, past *history.Past, e *election.Election) (pods []*snapshot.Pod) {
	l := e.Primary()
	runsSince := func(pod *snapshot.Pod, t time.Time) bool {
		started := election.ElectorStatus(pod, l).Started
		return pod.Running() && !started.IsZero() && !started.After(t)
	}
	if e.State == election.Heartbeat || !l.Expires() || l.Now.Sub(l.Acquired()) > history.Lately {
		return nil
	}
	// A story is costly, and one held lock alone names no former leader.
	if e.Troubled() || len(e.Locks) > 1 || len(a.PodIndex.Events(e)) > 0 || past.MayShowLoss(e) {
		story := past.Story(e)
		for _, t := range slices.Backward(story.Terms) {
			former := t.Pod != l.Who.Pod || t.End != nil // The holder may have lost the lock, and taken it again.
			if t.Pod != nil && former && runsSince(t.Pod, t.Last) && !slices.Contains(pods, t.Pod) {
				pods = append(pods, t.Pod)
			}
		}
		if story.Former() != nil {
			return pods
		}
	}
	if l.Transitions == 0 && l.Acquired().Sub(l.Object.GetCreationTimestamp().Time) > history.ClockError {
		return nil
	}
	// Nothing names the last leader. If no replica is older than a term, there was none among them.
	return slices.DeleteFunc(a.PodIndex.Replicas(e), func(pod *snapshot.Pod) bool {
		return pod == l.Who.Pod || !runsSince(pod, l.Acquired().Add(-l.Length()-history.ClockError))
	})
}
