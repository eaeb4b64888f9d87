package snapshot

import (
	"regexp"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// Exit is the end of one run of a container. Its termination message may hold
// secrets, so only Runs and Panicked are kept of it.
type Exit struct {
	Code              int32
	Reason            string
	Started, Finished time.Time
	// Runs has what an elector says in the message.
	Runs []electorlog.Run
	// Panicked is set if the message has a panic, or an exception that nothing caught.
	Panicked bool
}

// TerminationMessage is the Source of the Runs of an Exit.
const TerminationMessage = "the termination message"

// panicMark stands for the message of a saved Exit that Panicked.
const panicMark = "panic: "

var panicLine = regexp.MustCompile(`(?m)^(panic: |fatal error: |Traceback \(most recent call last\)|Exception in thread "main"|thread '.*' panicked at)`)

func newExit(pod Key, container string, in *corev1.ContainerStateTerminated) *Exit {
	e := &Exit{Code: in.ExitCode, Reason: in.Reason, Started: in.StartedAt.UTC(), Finished: in.FinishedAt.UTC()}
	if in.Message == "" {
		return e
	}
	e.Runs, e.Panicked = electorlog.Parse(in.Message), panicLine.MatchString(in.Message)
	for i := range e.Runs {
		r := &e.Runs[i]
		r.Source, r.Pod, r.Container = TerminationMessage, pod, container
		r.EndAt(e.Finished)
	}
	return e
}

func (e *Exit) state() *corev1.ContainerStateTerminated {
	state := &corev1.ContainerStateTerminated{ExitCode: e.Code, Reason: e.Reason, StartedAt: metav1.NewTime(e.Started), FinishedAt: metav1.NewTime(e.Finished)}
	if e.Panicked {
		state.Message = panicMark
	}
	return state
}
