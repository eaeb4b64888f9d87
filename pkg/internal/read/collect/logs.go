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
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/electorlog"
)

// The bounds of reading logs, which docs/findings.md states.
const (
	logsAtOnce = 6
	// logLines has room for the goroutines that klog prints after a fatal error.
	logLines   = 5000
	logBytes   = 4 << 20
	logTimeout = 10 * time.Second
)

// readLogs reads why electors restarted, or do not take a lock. Without either, it
// sends no request.
func (s *reader) readLogs(ctx context.Context) {
	requests, killed := logsWanted(s.answer())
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
			runs[i], err = s.readLog(ctx, r)
			// The kubelet answers so for a container that has not started, or whose log it has removed.
			if !apierrors.IsBadRequest(err) && !apierrors.IsNotFound(err) {
				s.miss(snapshot.PodLogs, r.pod.Namespace, err)
			}
			return nil
		})
	}
	each(killed[:min(len(killed), mostLogs/2)], func(pod *snapshot.Pod) {
		selector := fields.Set{"involvedObject.kind": "Pod", "involvedObject.name": pod.Name}
		s.miss(snapshot.Events, pod.Namespace, s.list(ctx, cluster.Query{Resource: snapshot.Events, Namespace: pod.Namespace, Fields: selector.String()}))
	})
	_ = group.Wait() // The failures are gaps.
	s.update(func() { s.snap.Runs = slices.Concat(runs...) })
}

func (s *reader) readLog(ctx context.Context, r logRequest) ([]electorlog.Run, error) {
	log, err := s.client.Log(ctx, r.pod.Namespace, r.pod.Name, corev1.PodLogOptions{
		Container: r.container, Previous: r.previous, Timestamps: true, TailLines: ptr.To[int64](logLines), LimitBytes: ptr.To[int64](logBytes),
	})
	if err != nil {
		return nil, err
	}
	defer log.Close()

	parser := &electorlog.Parser{Source: "the log of pod " + r.pod.Name, Pod: r.pod.Key, Container: r.container}
	if r.previous {
		parser.Source = "the previous log of pod " + r.pod.Name
	}
	size, err := io.Copy(parser, io.LimitReader(log, logBytes))
	if err == nil && size == logBytes {
		err = fmt.Errorf("the last %d lines of one are more than %d MiB", logLines, logBytes>>20)
	}
	runs := parser.Runs()
	for i := range runs {
		// A candidate that is running and logs no more errors has none.
		if status := r.pod.StatusOf(snapshot.Container{Name: r.container}); err == nil && !r.previous && !status.Started.IsZero() && !runs[i].Led {
			runs[i].Until = snapshot.Latest(runs[i].Until, s.client.Now())
		}
	}
	return runs, err
}
