package collect

import (
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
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

// logsWanted returns the logs that matter, the most urgent first, and the pods whose
// containers the kubelet may have stopped for a probe.
func logsWanted(a *election.Answer, audits bool) (requests []logRequest, killed []*snapshot.Pod) {
	want := func(r logRequest) {
		if !slices.Contains(requests[:min(len(requests), mostLogs)], r) {
			requests = append(requests, r)
		}
	}
	past := history.NewPast(a)
	var restarts []history.Restart
	for _, v := range a.Vacancies() {
		for _, pod := range v.Pods[:min(len(v.Pods), podsPerLock)] {
			container := election.Elector(pod, v.Primary())
			want(logRequest{pod: pod, container: container.Name})
			if status := pod.StatusOf(container); v.Election == nil && status.LastExit != nil {
				restarts = append(restarts, history.Restart{Pod: pod, Status: status})
			}
		}
	}
	latestFirst := func(x, y history.Restart) int { return y.Status.LastExit.Finished.Compare(x.Status.LastExit.Finished) }
	for _, e := range a.Elections {
		if e.State != election.Heartbeat {
			own := slices.SortedStableFunc(slices.Values(past.Restarts(e)), latestFirst)
			restarts = append(restarts, own[:min(len(own), podsPerLock)]...)
		}
	}
	slices.SortStableFunc(restarts, latestFirst)

	for _, r := range restarts {
		// A container that has ended for good has no later run.
		want(logRequest{r.Pod, r.Status.Name, !r.Status.Started.IsZero() || r.Status.Waiting != ""})
		if exit := r.Status.LastExit; exit.Reason != "OOMKilled" && exit.Reason != "Unknown" && !slices.Contains(killed[:min(len(killed), mostLogs)], r.Pod) {
			killed = append(killed, r.Pod)
		}
	}
	for _, e := range a.Elections {
		if audits && e.Primary().Who.Pod != nil {
			continue // An audit tells no past, so these logs could only show it who the holder is.
		}
		survivors := past.Survivors(e)
		for _, pod := range survivors[:min(len(survivors), podsPerLock)] {
			if len(requests) < mostLogs {
				want(logRequest{pod: pod, container: election.Elector(pod, e.Primary()).Name})
			}
		}
	}
	// The present runs say least, and are left out without a word if there is no room.
	for _, r := range restarts {
		if len(requests) < mostLogs && !r.Status.Started.IsZero() {
			want(logRequest{pod: r.Pod, container: r.Status.Name})
		}
	}
	return requests, killed
}
