// Package leaderlog prints the log of an election's leader.
package leaderlog

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/history"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Printer prints logs to Out, and says on ErrOut whose they are.
type Printer struct {
	Client      *cluster.Client
	Out, ErrOut io.Writer
	Warn        func(format string, args ...any)

	// The rest is as in kubectl logs. Container is empty for the one that elects.
	Container  string
	Tail       int64
	Since      time.Duration
	Timestamps bool
}

// source is a container.
type source struct {
	pod       snapshot.Key
	container string
	// after is the time of the last line that was printed.
	after time.Time
}

func (s *source) String() string { return fmt.Sprintf("pod %s, container %s", s.pod, s.container) }

func (p *Printer) sourceIn(pod *snapshot.Pod, e *election.Election) *source {
	return &source{pod: pod.Key, container: cmp.Or(p.Container, election.Elector(pod, e.Primary()).Name)}
}

// request returns what the user asked for.
func (p *Printer) request() (request corev1.PodLogOptions) {
	if p.Tail >= 0 {
		request.TailLines = &p.Tail
	}
	if p.Since > 0 {
		request.SinceSeconds = ptr.To(int64(math.Ceil(p.Since.Seconds())))
	}
	return request
}

// Leader prints the log of the pod that leads e, which must have one.
func (p *Printer) Leader(ctx context.Context, e *election.Election) error {
	from := p.sourceIn(e.Leader().Pod, e)
	render.Line(p.ErrOut, "Log of the leader: %s", from)
	return p.print(ctx, from, p.request())
}

// Former prints the log of the last leader before the present one.
func (p *Printer) Former(ctx context.Context, story *history.Story) error {
	term := story.Former()
	switch {
	case term == nil:
		return fmt.Errorf("%s: no earlier leader is known from Events, container statuses or logs; to see the present one's log, leave out --previous", story.Key)
	case term.Match == election.Vanished:
		return fmt.Errorf("%s: the last leader, pod %s, is gone, and its log with it; look for that name in your log store", story.Key, term.Name())
	case term.Pod == nil:
		return fmt.Errorf("%s: the last leader was %s, whose pod is not known; look for that name in your log store", story.Key, term.Name())
	}
	from, request := p.sourceIn(term.Pod, story.Election), p.request()
	kept := term.LogIn(term.Pod.StatusOf(snapshot.Container{Name: from.container}))
	if kept == history.RemovedLog {
		return fmt.Errorf("%s: the last leader, pod %s, has restarted since it led, and the kubelet no longer has that log; look for it in your log store", story.Key, term.Pod.Name)
	}
	request.Previous = kept == history.PreviousLog
	who := "the last leader"
	if term.Inferred {
		who = "the probable last leader"
	}
	render.Line(p.ErrOut, "Log of %s: %s; %s", who, from, term.Outcome())
	return p.print(ctx, from, request)
}

// print writes the lines of a log that are newer than those printed so far.
func (p *Printer) print(ctx context.Context, from *source, request corev1.PodLogOptions) error {
	request.Container = from.container
	log, err := p.Client.Log(ctx, from.pod.Namespace, from.pod.Name, request)
	if err != nil {
		return err
	}
	defer log.Close()
	from.after, err = render.Log(p.Out, log, from.after, p.Timestamps)
	if err != nil {
		return fmt.Errorf("cannot read the log of %s to its end: %w", from, err)
	}
	return nil
}
