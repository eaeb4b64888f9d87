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

// readPod reads the leader's pod, also after an interrupt.
func (a *attempt) readPod(ctx context.Context) (*snapshot.Pod, error) {
	ctx, cancel := finishing(ctx)
	defer cancel()
	return a.podStatus.read(ctx)
}

// notePod reads the leader's pod again, so that a restart while the user was reading
// the plan is not taken for the effect of the write.
func (a *attempt) notePod(ctx context.Context) {
	if a.pod = a.Leader().Pod; a.pod == nil || a.Method != plan.Fence && a.Method != plan.Ask {
		return
	}
	if pod, _ := a.readPod(ctx); pod != nil && pod.UID == a.pod.UID { // Otherwise the plan's will do.
		a.pod = pod
	}
}

// awaitOldLeader returns what has become of the old leader, as soon as it no longer
// runs or else at deadline.
func (a *attempt) awaitOldLeader(ctx context.Context, deadline time.Time) plan.OldLeader {
	if a.pod == nil {
		return a.OldLeaderUnread("its pod was not found")
	}
	for {
		pod, err := a.readPod(ctx)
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
func (a *attempt) checkOldLeader(ctx context.Context, result *plan.Result, finished bool) error {
	if !a.landed || !a.Fenced && (a.Method != plan.Evict || !a.Lock.Expires()) {
		return nil
	}
	deadline := time.Now()
	if finished = finished && !a.NoWait; finished {
		deadline = deadline.Add(statusLag)
	}
	result.OldLeader = a.awaitOldLeader(ctx, deadline)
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
