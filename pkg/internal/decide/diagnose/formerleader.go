package diagnose

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// exitGrace is how long a program may take to exit after a loss: the 30 s in which
// controller-runtime stops its workers, and the time until the kubelet reports the exit.
const exitGrace = 35 * time.Second

// checkFormerLeaders reports the leaders that logged their loss, and then neither exited nor
// tried again. Such a process either still works, or is a standby that will never take over.
func (p *pass) checkFormerLeaders() {
	for _, s := range p.stories {
		if e := s.Election; e != nil && e.Primary().Product().Rejoins {
			continue
		}
		for _, r := range p.lastRuns(s.Key) {
			pod := p.past.PodOf(s.Key, r)
			if evidence := p.runsOn(s, r, pod); r.Lost && r.Cause != electorlog.Crash && !r.LastLine.IsZero() && evidence != "" {
				p.report(p.formerLeaderFinding(s.Key, r, pod, evidence))
			}
		}
	}
}

// runsOn returns the evidence that the process of a run was there long after its end, or "".
// pod is nil if it was not read.
func (p *pass) runsOn(s *history.Story, r *electorlog.Run, pod *snapshot.Pod) string {
	if r.Source == snapshot.TerminationMessage || slices.ContainsFunc(s.Terms, func(t *history.Term) bool {
		own := pod != nil && t.Pod == pod || t.PodKey.Name != "" && t.PodKey.Name == r.Pod.Name
		return own && (t.Current || t.Last.Sub(r.Until) > election.Truncation)
	}) {
		return ""
	}
	if pod == nil && r.LastLine.Sub(r.Until) > exitGrace {
		return "its log goes on until " + moment(r.LastLine)
	} else if pod == nil {
		return ""
	}
	status, now := pod.StatusOf(snapshot.Container{Name: r.Container}), p.Snapshot.Now
	if r.Container == "" && s.Election != nil {
		status = election.ElectorStatus(pod, s.Election.Primary())
	}
	if !pod.Running() || status.Started.IsZero() || r.Until.Sub(status.Started) < time.Second || now.Sub(r.Until) <= exitGrace || p.Snapshot.Nodes[pod.Node].NotReady() {
		return ""
	}
	return fmt.Sprintf("container %s has been running since %s", status.Name, moment(status.Started))
}

func (p *pass) formerLeaderFinding(key snapshot.Key, r *electorlog.Run, pod *snapshot.Pod, evidence string) Finding {
	f := Finding{
		Subject: Subject{Key: key}, Cause: r.Cause,
		Evidence: append(r.Lines(), evidence),
		Advice:   "Either it still works without the lock, or it will never take over. Look at what it has done since, and restart it:",
		explains: []Code{lostLease},
	}
	who := "The leader"
	if f.Commands = []string{p.Kubectl.Line(key.Namespace, "get", "pods")}; pod != nil {
		who, f.Commands = "Pod "+pod.Name, []string{p.onPod("logs", pod.Key, "--all-containers", "--since-time="+moment(r.Until))}
		if pod.Owner.Kind != "" && pod.Owner.Kind != "Node" { // Nothing makes another pod again.
			f.Commands = append(f.Commands, p.onPod("delete", pod.Key))
		}
	}
	f.Message = fmt.Sprintf("%s lost the lock at %s, and has neither exited nor tried to take it again.", who, moment(r.Until))
	return f
}
