package election_test

import (
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// never stands for a time that a container's status does not have.
const never = 1 << 20

// container adds one that last exited, and last started, so many seconds ago.
func container(name string, exited, started int, args ...string) func(*corev1.Pod) {
	return func(p *corev1.Pod) {
		status := corev1.ContainerStatus{Name: name, Ready: started != never}
		if exited != never {
			status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{ExitCode: 137, FinishedAt: metav1.NewTime(ago(exited))}
		}
		if started == never {
			status.State.Waiting = &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}
		} else {
			status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(ago(started))}
		}
		p.Spec.Containers = append(p.Spec.Containers, corev1.Container{Name: name, Args: args})
		p.Status.ContainerStatuses = append(p.Status.ContainerStatuses, status)
	}
}

// halfASecondLater moves a Lease's renewal into the middle of a second.
func halfASecondLater(obj lock.Object) lock.Object {
	if lease, ok := obj.(*coordinationv1.Lease); ok {
		lease.Spec.RenewTime.Time = lease.Spec.RenewTime.Add(time.Second / 2)
	}
	return obj
}

func TestIsTheHolderAlive(t *testing.T) {
	const up = 500
	lease := func(holder string, acquired, renewed int) lock.Object {
		return halfASecondLater(held(lock.Lease, holder, acquired, renewed))
	}
	pending := func(p *corev1.Pod) { p.Status.Phase, p.CreationTimestamp = corev1.PodPending, metav1.NewTime(ago(1)) }
	evicted := func(p *corev1.Pod) { p.Status.Phase, p.Status.Reason = corev1.PodFailed, "Evicted" }
	type edits = []func(*corev1.Pod)
	for name, test := range map[string]struct {
		lock  lock.Object
		pod   edits
		want  election.Condition
		leads bool
	}{
		"running":                           {lease("a"+suffix, 100, 5), edits{container("main", never, up)}, election.Healthy, true},
		"restarted before its term":         {lease("a"+suffix, 100, 5), edits{container("main", 120, 110)}, election.Healthy, true},
		"exited":                            {lease("a"+suffix, 100, 5), edits{container("main", 3, never)}, election.Exited, false},
		"exited in the second of a renewal": {lease("a"+suffix, 100, 5), edits{container("main", 5, never)}, election.Exited, false},
		"exited as it took the lock":        {lease("a"+suffix, 5, 5), edits{container("main", 5, never)}, election.Exited, false},
		"renewed after the reported exit":   {lease("a", 100, 2), edits{container("main", 3, never)}, election.Healthy, true},
		"restarted":                         {lease("a"+suffix, 100, 5), edits{container("main", 4, 3)}, election.Restarted, false},
		"restarted, same identity":          {lease("a", 100, 5), edits{container("main", 4, 3)}, election.Restarted, false},
		"restarted, and renewed again":      {lease("a", 100, 1), edits{container("main", 4, 3)}, election.Healthy, true},
		"all in one second, an old term":    {lease("a"+suffix, 100, 5), edits{container("main", 5, 5)}, election.Restarted, false},
		"all in one second, a new term":     {lease("a"+suffix, 5, 5), edits{container("main", 5, 5)}, election.Healthy, true},
		"start reported after the write":    {lease("a"+suffix, 5, 5), edits{container("main", never, 4)}, election.Healthy, true},
		"on a node with a slow clock":       {stamped(lease("a"+suffix, 700, 605), 5), edits{container("main", 603, never)}, election.Exited, false},
		"on a node with a fast clock":       {stamped(lease("a"+suffix, -500, -595), 5), edits{container("main", -400, -410)}, election.Healthy, true},
		"a pod that was dumped much later":  {lease("a"+suffix, 100, 5), edits{container("main", -3600, never)}, election.Healthy, true},
		"a StatefulSet's next pod":          {lease("a"+suffix, 100, 9), edits{container("main", never, 2)}, election.Replaced, false},
		"the same, not started":             {stamped(lease("a"+suffix, 100, 9), 9), edits{pending}, election.Replaced, false},
		"a new mirror of a static pod":      {stamped(lease("a"+suffix, 100, 9), 9), edits{pending, ownedBy("Node", "node-1")}, election.Healthy, true},
		"evicted":                           {lease("a"+suffix, 100, 5), edits{evicted}, election.Evicted, false},
		"a known sidecar exited":            {lease("a"+suffix, 100, 5), edits{container("istio-proxy", 3, never), container("main", never, up)}, election.Healthy, true},
		"exited beside a known sidecar":     {lease("a"+suffix, 100, 5), edits{container("istio-proxy", never, up), container("main", 3, never)}, election.Exited, false},
		"the one with the flag exited":      {lease("a"+suffix, 100, 5), edits{container("x", never, up), container("y", 3, never, "--leader-elect")}, election.Exited, false},
		"the one without the flag exited":   {lease("a"+suffix, 100, 5), edits{container("x", 3, never), container("y", never, up, "--leader-elect")}, election.Healthy, true},
		"one of two that may elect exited":  {lease("a"+suffix, 100, 5), edits{container("x", never, up), container("y", 3, never)}, election.ContainerExited, true},
		"for life, in a crash loop":         {forLife("cart-lock"), edits{container("main", 30, never)}, election.Exited, false},
		"for life, restarted":               {forLife("cart-lock"), edits{container("main", 30, 20)}, election.Healthy, true},
	} {
		e := election.Ask(take(test.lock, pod("shop/a", test.pod...)), election.Question{}).All[0]
		if h := e.Primary().Who; e.State != election.Held || h.Condition != test.want || (e.Leader() != nil) != test.leads || (h.Trouble() == "") != (test.want == election.Healthy) {
			t.Errorf("%s: %s, condition %q (%s), leader %v; want %q", name, e.State, h.Condition, h.Trouble(), e.Leader() != nil, test.want)
		}
	}
}

// Its write was stored ten seconds after it was sent, and a watch saw that.
func TestAHolderMayExitAfterItsTermWhileItsLockIsLive(t *testing.T) {
	snap := take(held(lock.Lease, "a"+suffix, 100, 20), pod("shop/a", container("main", 1, never)))
	for key, reading := range snap.Locks {
		reading.Observed = ago(10)
		snap.Locks[key] = reading
	}
	if e := election.Ask(snap, election.Question{}).All[0]; e.State != election.Held || e.Primary().Who.Condition != election.Exited {
		t.Errorf("%s, condition %q", e.State, e.Primary().Who.Condition)
	}
}

func TestWhoLeadsWhileALockIsBlocked(t *testing.T) {
	const fence = "kubectl-leader-yield_1"
	for name, test := range map[string]struct {
		blocked, other lock.Object
		leads          bool
	}{
		"half of a multilock":           {held(lock.Lease, fence, 100, 1), held(lock.ConfigMap, "a", 100, 1), false},
		"the other side":                {held(lock.ConfigMap, fence, 100, 1), held(lock.Lease, "a", 50, 2), true},
		"sides that began together":     {held(lock.Lease, fence+election.SideSuffix, 100, 1), held(lock.ConfigMap, "a", 100, 2), true},
		"the same, renewed since":       {held(lock.Lease, fence, 100, 4), held(lock.ConfigMap, "a", 100, 2), true},
		"a side that never renewed":     {held(lock.Lease, fence+election.SideSuffix, 100, 1), held(lock.ConfigMap, "a", 5, 5), false},
		"a side whose lock has expired": {held(lock.Lease, fence+election.SideSuffix, 100, 1), held(lock.ConfigMap, "a", 50, 30), false},
	} {
		e := election.Ask(take(test.blocked, test.other), election.Question{}).All[0]
		if e.State != election.Yielding || (e.Leader() != nil) != test.leads || test.leads && (e.Leader().Identity != "a" || e.Blocked().Holder == "a") {
			t.Errorf("%s: %s with leader %v", name, e.State, e.Leader())
		}
	}
}
