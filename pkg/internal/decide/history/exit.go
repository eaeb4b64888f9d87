package history

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Exit statuses above 128 are those of a signal.
const (
	// statusPanic is also that of a Go program that gets SIGTERM as process 1.
	statusPanic   = 2
	statusKilled  = 128 + 9
	statusStopped = 128 + 15
)

// faultStatuses is a constant table: SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV.
var faultStatuses = [...]int32{128 + 4, 128 + 6, 128 + 7, 128 + 8, 128 + 11}

// EndOf returns the last exit of a container, which must have one.
func (p *Past) EndOf(pod *snapshot.Pod, container snapshot.Container) End {
	end, _ := p.endOfContainer(pod, pod.StatusOf(container), p.RunsIn(pod, container))
	return end
}

// endOfContainer takes the runs that may be the container's. It also returns the one whose
// loss led to the exit, or nil.
func (p *Past) endOfContainer(pod *snapshot.Pod, status snapshot.ContainerStatus, runs []*electorlog.Run) (end End, loss *electorlog.Run) {
	exit := status.LastExit
	runs = slices.DeleteFunc(runs, func(r *electorlog.Run) bool {
		return r.Source != snapshot.TerminationMessage && !endsWithin(r, exit)
	})
	for _, r := range runs {
		if r.Lost && exit.Finished.Sub(r.Until) <= shutdownTime && (loss == nil || loss.Cause == "" && r.Cause != "" || loss.Cause == r.Cause && r.Attempted) {
			loss = r
		}
	}
	ended := fmt.Sprintf("container %s of pod %s ended at %s with status %d", status.Name, pod.Name, exit.Finished.Format(time.RFC3339), exit.Code)
	if exit.Reason != "" {
		ended += " (" + exit.Reason + ")"
	}
	end = End{At: exit.Finished, Exit: exit, Container: status.Name, Evidence: []string{ended}, Sources: []Source{FromStatus}}
	if loss != nil {
		end.noteLoss(loss)
	}
	switch probe := p.fatalProbe(pod, status.Name, exit); {
	case end.Cause != "":
	case exit.Reason == "OOMKilled":
		end.Cause = electorlog.OOMKilled
	case end.Lost && loss.Source != snapshot.TerminationMessage: // The loss came first. A program that is told to stop logs none.
	case probe != nil && p.probeFailedBefore(pod, status.Name, exit.Finished):
		end.noteProbe(probe)
	case end.Lost: // Some programs panic to stop.
	case exit.Panicked:
		end.Cause, end.Evidence = electorlog.Crash, append(end.Evidence, "its termination message shows a panic")
	case probe != nil: // It may have failed because of the exit. The kubelet then still tries to stop the container.
	case slices.Contains(faultStatuses[:], exit.Code), exit.Code == statusPanic && !wasStopped(pod) && !slices.ContainsFunc(runs, ledWithoutPanic):
		end.Cause = electorlog.Crash
	case crashLoops(status, runs) && !wasStopped(pod):
		end.Cause, end.Evidence = electorlog.Crash, append(end.Evidence, fmt.Sprintf("it has restarted %d times, and did not lose a lock before this exit", status.Restarts))
	}
	return end, loss
}

// endsWithin reports whether r ended while the container ran that has this exit.
func endsWithin(r *electorlog.Run, exit *snapshot.Exit) bool {
	return !r.Until.Before(exit.Started) && r.Until.Sub(exit.Finished) <= slack
}

// ledWithoutPanic reports whether a run is that of a leader's whole log, which has no panic.
func ledWithoutPanic(r *electorlog.Run) bool {
	return r.Led && !r.Lost && r.Source != snapshot.TerminationMessage
}

// wasStopped reports whether the kubelet sent SIGTERM to the pod's containers: it is being
// deleted, was evicted, or its node shut down.
func wasStopped(pod *snapshot.Pod) bool {
	return pod.Terminating() || pod.Finished() && pod.Reason != ""
}

// crashLoops reports whether a container keeps ending with an error, and not for a lost lock,
// which gives the same status. Either its log shows that, or it did not run for long enough
// to lose one.
func crashLoops(status snapshot.ContainerStatus, runs []*electorlog.Run) bool {
	const often, shortestDeadline = 2, 2 * time.Second
	exit := status.LastExit
	failed := exit.Code > 0 && (exit.Code < 128 || exit.Code == 255) && exit.Reason == "Error"
	innocent := len(runs) > 0 || !exit.Started.IsZero() && exit.Finished.Sub(exit.Started) <= shortestDeadline
	return failed && innocent && (status.Restarts >= often || status.Waiting == "CrashLoopBackOff") &&
		!slices.ContainsFunc(runs, func(r *electorlog.Run) bool { return r.Lost || r.Failing() })
}

// endWithoutExit returns the end of a container's first run, if the kubelet has lost its exit
// and Events show that a probe ended it. Otherwise it returns nil. After more restarts, nothing
// shows which run a term belongs to.
func (p *Past) endWithoutExit(pod *snapshot.Pod, status snapshot.ContainerStatus, runs []*electorlog.Run) *End {
	restart := status.Started
	lostBefore := func(r *electorlog.Run) bool { return r.Lost && r.Until.Sub(restart) <= slack }
	if status.Restarts != 1 || restart.IsZero() || slices.ContainsFunc(runs, lostBefore) {
		return nil
	}
	kill := p.fatalProbe(pod, status.Name, &snapshot.Exit{Started: pod.Created, Finished: restart})
	if kill == nil || !p.probeFailedBefore(pod, status.Name, kill.First) {
		return nil
	}
	restarted := fmt.Sprintf("container %s of pod %s restarted at %s, and the kubelet no longer has its exit status or log", status.Name, pod.Name, restart.Format(time.RFC3339))
	end := &End{At: restart, Container: status.Name, Evidence: []string{restarted}, Sources: []Source{FromStatus}, exitLost: true}
	end.noteProbe(kill)
	return end
}

func (end *End) noteProbe(probe *snapshot.ProbeFailure) {
	end.Cause, end.Sources = electorlog.ProbeFailed, withSources(end.Sources, FromEvent)
	end.Evidence = append(end.Evidence, fmt.Sprintf("the kubelet's Event %s says that its %s probe failed at %s", probe.Name, probe.Probe, probe.Last.Format(time.RFC3339)))
}

// fatalProbe returns the Event that shows that the kubelet ended a container, or nil.
// Failed probes alone show it only if they were enough, and it then ended by a signal.
func (p *Past) fatalProbe(pod *snapshot.Pod, container string, exit *snapshot.Exit) (found *snapshot.ProbeFailure) {
	const usualThreshold = 3
	signalled := exit.Code == statusKilled || exit.Code == statusStopped || exit.Code == statusPanic && !exit.Panicked
	for _, f := range p.probes[pod.Key] {
		switch before := exit.Finished.Sub(f.Last); {
		case !f.About(pod, container):
		case f.Last.Before(exit.Started), before > shutdownTime, f.First.After(exit.Finished):
		case !f.Killed && (!signalled || f.Count < usualThreshold || exit.Finished.Sub(f.First) < slack || before < -slack):
		case found == nil, f.Killed && !found.Killed, f.Killed == found.Killed && f.Name < found.Name:
			found = f
		}
	}
	return found
}

func (p *Past) probeFailedBefore(pod *snapshot.Pod, container string, at time.Time) bool {
	return slices.ContainsFunc(p.probes[pod.Key], func(f *snapshot.ProbeFailure) bool { return f.About(pod, container) && f.First.Before(at) })
}
