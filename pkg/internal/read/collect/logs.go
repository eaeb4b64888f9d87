package collect

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// The bounds of reading logs, which docs/design/files.md states.
const (
	logsAtOnce = 6
	// logLines has room for the goroutines that klog prints after a fatal error.
	logLines   = 5000
	logTimeout = 10 * time.Second
	// A log whose lines do not arrive within longLogTimeout is asked for its last fewLogLines.
	// A bound in bytes would cut off the end, which is what says why a leader stopped.
	fewLogLines    = 100
	longLogTimeout = 4 * time.Second
)

// readLogs reads why electors restarted, or do not take a lock. Without either, it
// sends no request.
func (s *reader) readLogs(ctx context.Context) {
	requests, killed := logsWanted(s.answer(), s.audits)
	if len(requests) > mostLogs {
		s.miss(snapshot.PodLogs, "", fmt.Errorf("more than the limit of %d logs are needed; name an election to read its own", mostLogs))
		requests = requests[:mostLogs]
	}
	if len(requests) == 0 {
		return
	}
	ctx, cancel := context.WithTimeoutCause(ctx, logTimeout, fmt.Errorf("no answer in %s", logTimeout))
	defer cancel()

	runs := make([][]electorlog.Run, len(requests))
	var group errgroup.Group
	group.SetLimit(logsAtOnce)
	for i, r := range requests {
		group.Go(func() error {
			var err error
			runs[i], err = s.readLogEnd(ctx, r)
			previous := logRequest{r.pod, r.container, true}
			if err == nil && r.mayBeOfLaterRun(runs[i]) && !slices.Contains(requests, previous) {
				var ended []electorlog.Run
				ended, err = s.readLogEnd(ctx, previous)
				runs[i] = append(ended, runs[i]...)
			}
			// The kubelet answers so for a container that has not started, or whose log it has removed.
			if !apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err) {
				s.miss(snapshot.PodLogs, r.pod.Namespace, err)
			}
			return nil
		})
	}
	s.read(ctx, mapped(killed[:min(len(killed), mostLogs/2)], eventsOfPod)...)
	_ = group.Wait() // The failures are gaps.
	s.update(func() { s.snap.Runs = slices.Concat(runs...) })
}

// readLogEnd reads as much of the end of a log as there is time for.
func (s *reader) readLogEnd(ctx context.Context, r logRequest) ([]electorlog.Run, error) {
	long, cancel := context.WithTimeout(ctx, longLogTimeout)
	defer cancel()
	runs, err := s.readLog(long, r, logLines)
	if err != nil && long.Err() != nil {
		return s.readLog(ctx, r, fewLogLines)
	}
	return runs, err
}

// readLog returns nothing of a log that is cut short: a leader's would seem not to show a loss.
func (s *reader) readLog(ctx context.Context, r logRequest, lines int64) ([]electorlog.Run, error) {
	log, err := s.client.Log(ctx, r.pod.Namespace, r.pod.Name, corev1.PodLogOptions{Container: r.container, Previous: r.previous, TailLines: &lines})
	if err != nil {
		return nil, err
	}
	defer log.Close()

	parser := &electorlog.Parser{Source: "the log of pod " + r.pod.Name, Pod: r.pod.Key, Container: r.container}
	if r.previous {
		parser.Source = "the previous log of pod " + r.pod.Name
	}
	if _, err := io.Copy(parser, log); err != nil {
		return nil, err
	}
	runs := parser.Runs()
	for i := range runs {
		// A candidate that is running and logs no more errors has none.
		if status := r.pod.StatusOf(snapshot.Container{Name: r.container}); !r.previous && !status.Started.IsZero() && !runs[i].Led {
			runs[i].Until = snapshot.Latest(runs[i].Until, s.client.Now())
		}
	}
	return runs, nil
}
