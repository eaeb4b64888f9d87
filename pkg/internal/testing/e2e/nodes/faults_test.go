//go:build nodes

package nodes

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/e2e/nodes/truth"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/nodelab"
)

// fault is one way to disturb an election. It returns once it has been undone.
type fault struct {
	name truth.FaultName
	// shortest and longest bound the time for which it lasts, if it does.
	shortest, longest time.Duration
	// A fault has one of these. The second hits every scene that is being played.
	onPod     func(s *stage, pod string, lasts time.Duration) error
	onCluster func(ctx context.Context, c *nodelab.Cluster, lasts time.Duration) error
}

func faults() []fault {
	const second = time.Second
	return []fault{
		{name: truth.Rollout, onPod: rollOut},
		{name: truth.Sigkill, onPod: sigkill},
		{name: truth.CrashLoop, onPod: crashLoop, shortest: 6 * second, longest: 20 * second},
		{name: truth.FailedProbe, onPod: failProbe},
		{name: truth.Pause, onPod: pause, shortest: 4 * second, longest: 20 * second},
		{name: truth.WithdrawRBAC, onPod: withdrawRBAC, shortest: 8 * second, longest: 32 * second},
		{name: truth.DeleteLease, onPod: deleteLease},
		{name: truth.Yield, onPod: yield},
		{name: truth.Drain, onCluster: drain},
		{name: truth.StopKubelet, onCluster: stopKubelet, shortest: nodelab.NodeGracePeriod + 8*second, longest: nodelab.NodeGracePeriod + 14*second},
		{name: truth.StopEtcd, onCluster: stopEtcd, shortest: 7 * second, longest: 20 * second},
	}
}

func faultNamed(name truth.FaultName) (fault, bool) {
	for _, f := range faults() {
		if f.name == name {
			return f, true
		}
	}
	return fault{}, false
}

// inflict makes a fault, and adds it to the truth.
func (s *stage) inflict(name truth.FaultName, pod string, do func() error) {
	began := time.Now()
	if err := do(); err != nil {
		s.t.Errorf("cannot make the fault %s: %v", name, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.seen.Faults = append(s.seen.Faults, truth.Fault{Name: name, Pod: pod, Span: truth.Span{From: began, To: time.Now()}})
}

func rollOut(s *stage, _ string, _ time.Duration) error {
	return s.patchDeployment(fmt.Sprintf(`{"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": %q}}}}}`,
		time.Now().Format(time.RFC3339Nano)))
}

// runs reports whether the pod's replica has a process.
func runs(pod string) bool { return nodelab.Signal(0, "--pod="+pod) == nil }

// signal does nothing to a replica that another fault has just ended.
func signal(pod string, signal syscall.Signal) error {
	if err := nodelab.Signal(signal, "--pod="+pod); !errors.Is(err, syscall.ESRCH) {
		return err
	}
	return nil
}

func sigkill(_ *stage, pod string, _ time.Duration) error { return signal(pod, syscall.SIGKILL) }

func pause(_ *stage, pod string, lasts time.Duration) error {
	if err := signal(pod, syscall.SIGSTOP); err != nil {
		return err
	}
	time.Sleep(lasts)
	return signal(pod, syscall.SIGCONT)
}

func (s *stage) order(order truth.Order, pod string) error {
	return os.WriteFile(order.Path(s.workDir, pod), nil, 0o644)
}

// whileOrdered takes the order back once wait returns.
func (s *stage) whileOrdered(order truth.Order, pod string, wait func()) error {
	if err := s.order(order, pod); err != nil {
		return err
	}
	wait()
	return os.RemoveAll(order.Path(s.workDir, pod))
}

func crashLoop(s *stage, pod string, lasts time.Duration) error {
	return s.whileOrdered(truth.Panic, pod, func() { time.Sleep(lasts) })
}

// failProbe lasts until the run that got the order has ended, for whatever reason.
func failProbe(s *stage, pod string, _ time.Duration) error {
	began := time.Now()
	var notEnded error
	err := s.whileOrdered(truth.FailProbe, pod, func() { notEnded = poll(func() error { return s.checkEnded(pod, began) }) })
	return errors.Join(err, notEnded)
}

func withdrawRBAC(s *stage, _ string, lasts time.Duration) error {
	bindings := s.cluster.Client.RbacV1().RoleBindings(s.namespace)
	if err := bindings.Delete(s.t.Context(), cart, metav1.DeleteOptions{}); err != nil {
		return err
	}
	time.Sleep(lasts)
	_, err := bindings.Create(s.t.Context(), roleBinding(), metav1.CreateOptions{})
	return err
}

func deleteLease(s *stage, _ string, _ time.Duration) error {
	err := s.cluster.Client.CoordinationV1().Leases(s.namespace).Delete(s.t.Context(), cart, metav1.DeleteOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// yield may refuse, or fail, in the middle of another fault. The Lease shows what it did.
func yield(s *stage, _ string, _ time.Duration) error {
	s.ask("yield", cart, "--yes")
	return nil
}

func drain(ctx context.Context, c *nodelab.Cluster, _ time.Duration) error {
	node := c.Nodes[0].Name
	for _, args := range [][]string{{"drain", node, "--delete-emptydir-data", "--timeout=3m"}, {"uncordon", node}} {
		if answer := runProgram(ctx, "kubectl", args...); answer.Status != 0 {
			return fmt.Errorf("%s", answer)
		}
	}
	return nil
}

func stopKubelet(ctx context.Context, c *nodelab.Cluster, lasts time.Duration) error {
	c.Nodes[0].StopKubelet()
	time.Sleep(lasts)
	return c.Nodes[0].StartKubelet(ctx)
}

func stopEtcd(_ context.Context, c *nodelab.Cluster, lasts time.Duration) error {
	resume, err := c.StallEtcd()
	if err != nil {
		return err
	}
	time.Sleep(lasts)
	resume()
	return nil
}
