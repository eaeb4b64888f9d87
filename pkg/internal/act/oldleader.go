package act

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

const (
	podPoll = 500 * time.Millisecond
	// statusLag is how long a kubelet may take to report that a container has exited.
	statusLag = 2 * time.Second
)

// readPod is getPod, also after an interrupt.
func (r *Runner) readPod(ctx context.Context, key snapshot.Key) (*snapshot.Pod, error) {
	ctx, cancel := finishing(ctx)
	defer cancel()
	return r.getPod(ctx, key)
}

// getPod returns nil if the pod does not exist.
func (r *Runner) getPod(ctx context.Context, key snapshot.Key) (*snapshot.Pod, error) {
	obj, origin, err := r.Client.Get(ctx, cluster.Query{Resource: snapshot.Pods, Namespace: key.Namespace}, key.Name)
	if apierrors.IsNotFound(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s := snapshot.New()
	s.Add(obj, origin)
	return s.Pods[key], nil
}

// notePod reads the leader's pod again, so that a restart while the user was reading
// the plan is not taken for the effect of the write.
func (r *Runner) notePod(ctx context.Context, a *attempt) {
	if a.pod = a.Leader().Pod; a.pod == nil || a.Method == plan.Evict {
		return
	}
	if pod, _ := r.readPod(ctx, a.pod.Key); pod != nil { // Otherwise the plan's will do.
		a.pod = pod
	}
}

// awaitOldLeader returns what has become of the old leader, as soon as it no longer
// runs or else at deadline.
func (r *Runner) awaitOldLeader(ctx context.Context, a *attempt, deadline time.Time) plan.OldLeader {
	if a.pod == nil {
		return a.OldLeaderUnread("its pod was not found")
	}
	for {
		pod, err := r.readPod(ctx, a.pod.Key)
		old := a.OldLeader(a.pod, pod)
		if err != nil {
			old = a.OldLeaderUnread("cannot read its pod: " + cluster.Reason(err))
		}
		again := old.State == plan.OldLeaderRunning || err != nil && !apierrors.IsForbidden(err)
		if !again || time.Now().After(deadline) || cluster.Sleep(ctx, podPoll) != nil {
			return old
		}
	}
}

// checkOldLeader fills in result.OldLeader. It fails if that is likely to be a second
// leader. finished is set if the attempt ran to its end.
func (r *Runner) checkOldLeader(ctx context.Context, a *attempt, result *plan.Result, finished bool) error {
	if !a.landed || !a.Fenced && (a.Method != plan.Evict || !a.Lock.Expires()) {
		return nil
	}
	deadline := time.Now()
	if finished = finished && !a.NoWait; finished {
		deadline = deadline.Add(statusLag)
	}
	result.OldLeader = r.awaitOldLeader(ctx, a, deadline)
	if finished && result.OldLeader.State == plan.OldLeaderRunning && a.Lock.Product().WorksOnAfterLoss {
		return fmt.Errorf("%s may still be working", a.Leader().Name())
	}
	return nil
}

// finishing returns a context for a request that is made also after an interrupt, but
// then quickly.
func finishing(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := 5 * time.Second
	if ctx.Err() != nil {
		limit = 700 * time.Millisecond
	}
	return context.WithTimeout(context.WithoutCancel(ctx), limit)
}
