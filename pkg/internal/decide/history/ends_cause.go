package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// shutdownTime is how long a container may take to end, after a loss or a failed
// probe. The default grace period is 30 s.
const shutdownTime = 2 * time.Minute

// Exit statuses above 128 are those of a signal.
const (
	statusPanic   = 2 // of Go
	statusKilled  = 128 + 9
	statusStopped = 128 + 15
)

// crashStatuses is a constant table: a Go panic, then SIGILL, SIGABRT, SIGBUS, SIGFPE
// and SIGSEGV. 1 and 255 are also what an elector exits with after a loss.
var crashStatuses = [...]int32{statusPanic, 128 + 4, 128 + 6, 128 + 7, 128 + 8, 128 + 11}

func (p *Past) endOfRun(r *electorlog.Run) End {
	end := End{Pod: r.Pod, Container: r.Container, At: r.Until, Lost: true, Led: true, Cause: r.Cause, Evidence: Lines(r), Run: r}
	if pod := p.snap.Pods[snapshot.Key{Namespace: cmp.Or(r.Pod.Namespace, r.Lock.Namespace), Name: r.Pod.Name}]; pod != nil {
		end.Pod, end.Node = pod.Key, pod.Node
	} else if host, _, journald := strings.Cut(r.Process, " "); journald {
		end.Node = host
	}
	return end
}

// endOfContainer takes the runs that may be the container's.
func (p *Past) endOfContainer(pod *snapshot.Pod, status snapshot.ContainerStatus, runs []*electorlog.Run) End {
	exit := status.LastExit
	end := End{Pod: pod.Key, Container: status.Name, Node: pod.Node, At: exit.Finished, Exit: exit}
	for _, r := range runs {
		if r.Lost && end.accountsFor(r) && (end.Run == nil || end.Run.Cause == "" && r.Cause != "" || end.Run.Cause == r.Cause && r.Attempted) {
			end.Run = r
		}
	}
	ended := fmt.Sprintf("container %s of pod %s ended at %s with status %d", status.Name, pod.Name, exit.Finished.Format(time.RFC3339), exit.Code)
	if exit.Reason != "" {
		ended += " (" + exit.Reason + ")"
	}
	end.Evidence = []string{ended}
	if r := end.Run; r != nil {
		end.Lost, end.Led, end.Cause, end.Evidence = true, true, r.Cause, append(Lines(r), ended)
		if r.Until.Before(end.At) && end.At.Sub(r.Until) <= shutdownTime {
			end.At = r.Until
		}
	}
	switch probe := p.fatalProbe(pod, status); {
	case end.Cause != "":
	case exit.Reason == "OOMKilled":
		end.Cause = electorlog.OOMKilled
	case probe != nil:
		end.Cause = electorlog.ProbeFailed
		end.Evidence = append(end.Evidence, fmt.Sprintf("the kubelet's Event %s says that its %s probe failed at %s", probe.Name, probe.Probe, probe.Last.Format(time.RFC3339)))
	case end.Lost: // Some programs panic to stop.
	case exit.Panicked:
		end.Cause, end.Evidence = electorlog.Crash, append(end.Evidence, "its termination message shows a panic")
	case slices.Contains(crashStatuses[:], exit.Code):
		end.Cause = electorlog.Crash
	}
	return end
}

// accountsFor reports whether the loss in a run is the one that led to this exit.
func (end End) accountsFor(r *electorlog.Run) bool {
	for i := range end.Exit.Runs {
		if r == &end.Exit.Runs[i] {
			return true
		}
	}
	before := end.Exit.Finished.Sub(r.Until)
	return agree(r.Pod.Name, end.Pod.Name) && agree(r.Container, end.Container) && before >= -election.Truncation && before <= shutdownTime &&
		!r.Until.Before(end.Exit.Started)
}

// fatalProbe returns the Event that shows that the kubelet ended a container, or nil.
// One failed probe does not, unless the container then ended by a signal.
func (p *Past) fatalProbe(pod *snapshot.Pod, status snapshot.ContainerStatus) (found *snapshot.ProbeFailure) {
	exit := status.LastExit
	for _, f := range p.probes[pod.Key] {
		before := exit.Finished.Sub(f.Last)
		switch {
		case !agree(string(f.PodUID), string(pod.UID)), !agree(f.Container, status.Name):
		case f.Last.Before(exit.Started), before > shutdownTime, f.First.After(exit.Finished.Add(election.Truncation)):
		case !f.Killed && (exit.Code != statusKilled && exit.Code != statusStopped || before < -election.Truncation):
		case found == nil, f.Killed && !found.Killed, f.Killed == found.Killed && f.Name < found.Name:
			found = f
		}
	}
	return found
}

// Lines returns the elector's lines that show the Cause and the loss of a run, each
// with its source. A saved snapshot has no text, and so gives the cause alone.
func Lines(r *electorlog.Run) (lines []string) {
	add := func(at time.Time, text string) {
		source := r.Writer()
		if !at.IsZero() {
			source += ", " + at.Format(time.RFC3339)
		}
		lines = append(lines, source+": "+text)
	}
	if r.CauseText != "" {
		add(r.LastFailure, r.CauseText)
	} else if r.Cause != "" {
		add(r.LastFailure, "a request for the lock failed ("+string(r.Cause)+")")
	}
	if r.Lost {
		add(r.Until, cmp.Or(r.LossText, "the elector lost the lock"))
	}
	return lines
}
