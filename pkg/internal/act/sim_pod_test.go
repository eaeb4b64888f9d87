package act

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// simPod restarts an elector whenever it exits, and reports that as a bad kubelet would.
type simPod struct {
	name string
	// elector is the pattern for each run. Its clock is the node's.
	elector simElector
	// stable keeps the identity across restarts.
	stable bool
	// hidesTimings leaves them out of the flags, as a program does that sets them in its code.
	hidesTimings bool
	// The first run takes startUp to begin to elect, and each later one restartUp.
	startUp, restartUp, restartDelay time.Duration
	// A reader gets the status of lag ago, or of up to jitter before that. So it may
	// get an earlier status after a later one.
	lag, jitter time.Duration
	reader      link

	mu      sync.Mutex
	crash   func()
	history []simStatus
}

type simStatus struct {
	corev1.ContainerStatus
	at time.Time
}

func (p *simPod) run(ctx context.Context) {
	status := corev1.ContainerStatus{Name: "app", Ready: true}
	for startUp := p.startUp; ; startUp, status.RestartCount = p.restartUp, status.RestartCount+1 {
		e := p.elector
		if e.identity = p.name; !p.stable {
			e.identity += fmt.Sprintf("_%d", status.RestartCount)
		}
		running, crash := context.WithCancel(ctx)
		started := p.nodeTime()
		status.State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: started}}
		p.report(status, crash)
		if cluster.Sleep(running, startUp) == nil {
			e.run(running)
		}
		crash()

		exit := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "Error", StartedAt: started, FinishedAt: p.nodeTime()}}
		status.State = exit
		p.report(status, crash)
		if status.LastTerminationState = exit; cluster.Sleep(ctx, p.restartDelay) != nil {
			return
		}
	}
}

func (p *simPod) nodeTime() metav1.Time {
	return metav1.NewTime(time.Now().Add(p.elector.skew).Truncate(time.Second))
}

func (p *simPod) report(status corev1.ContainerStatus, crash func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.history, p.crash = append(p.history, simStatus{status, time.Now()}), crash
}

func (p *simPod) kill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.crash()
}

// object returns the pod as the API server has it.
func (p *simPod) object() *corev1.Pod {
	p.mu.Lock()
	defer p.mu.Unlock()
	asOf := time.Now().Add(-p.lag - time.Duration(p.reader.random.Int64N(int64(p.jitter)+1)))
	known := slices.IndexFunc(p.history, func(s simStatus) bool { return s.at.After(asOf) })
	if known < 0 {
		known = len(p.history)
	}
	flags := []string{"--leader-elect-renew-deadline=" + p.elector.RenewDeadline.String(), "--leader-elect-retry-period=" + p.elector.RetryPeriod.String()}
	if p.hidesTimings {
		flags = nil
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: p.name, UID: types.UID(p.name), OwnerReferences: []metav1.OwnerReference{{Kind: "ReplicaSet", Name: "cart"}}},
		Spec:       corev1.PodSpec{NodeName: "node-" + p.name, Containers: []corev1.Container{{Name: "app", Args: flags}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{p.history[max(known-1, 0)].ContainerStatus}},
	}
}

func (p *simPod) read(ctx context.Context) (*snapshot.Pod, error) {
	time.Sleep(p.reader.delay)
	defer time.Sleep(p.reader.delay)
	s, obj := snapshot.New(), p.object()
	s.Add(obj, snapshot.Origin{})
	return s.Pods[snapshot.KeyOf(obj)], ctx.Err()
}

func (*simPod) node(context.Context) *snapshot.Node {
	return &snapshot.Node{Ready: corev1.ConditionTrue}
}

func (*simPod) namesakes(context.Context, lock.Lock) (proof.Namesakes, error) {
	return proof.Namesakes{}, nil
}

func (*simPod) now() time.Time { return time.Now() }
