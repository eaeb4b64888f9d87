package yield_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// setUpCooperative is setUp with replicas that use pkg/elect. Their work ends with
// drain.
func setUpCooperative(t *testing.T, replicas int, drain func()) *stage {
	t.Parallel()
	env, timings := suite.Env(t), lab.Timings{LeaseDuration: 8 * time.Second, RenewDeadline: 6 * time.Second, RetryPeriod: time.Second}
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "cart", Workload: "cart", Timings: timings, Terms: &lab.Terms{}}
	program := func(ctx context.Context, c *lab.Container) error {
		elector, err := elect.New(c.Config, elect.Options{
			Name: "cart", Namespace: env.Namespace, Pod: c.Pod.Name, OnOverrun: func() { t.Error("the work overran its term") },
			LeaseDuration: timings.LeaseDuration, RenewDeadline: timings.RenewDeadline, RetryPeriod: timings.RetryPeriod,
		})
		if err != nil {
			return err
		}
		return elector.Run(ctx, func(ctx context.Context) error {
			defer fleet.Terms.Begin(c.Pod.Name, elector.Identity())()
			<-ctx.Done()
			drain()
			return nil
		})
	}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: "cart", Replicas: replicas, Pod: lab.PodOptions{Program: program}}).Pods
	t.Cleanup(func() { labtest.NoOverlap(t, fleet.Terms) })
	return &stage{Env: env, Plugin: clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}, t: t, fleet: fleet, leader: env.Leader(fleet)}
}

func TestACooperativeLeaderHandsOver(t *testing.T) {
	s := setUpCooperative(t, 3, func() {})
	s.Run("describe", "cart").Says("Handover: +the holder can pass the lock", "which would ask the leader")
	s.Run("yield", "cart", "--dry-run=server").Exits(0)
	s.untouched()

	for range 3 {
		target := s.fleet.Standbys()[1].Name
		s.yield("--to", target).Exits(0).Says("^Method: +ask", "yielded in .*: "+target).NeverSays("Blocked", "Warning")
		if s.leader = s.moved(); s.leader.Name != target {
			t.Errorf("%s leads, want %s", s.leader.Name, target)
		}
	}
	s.yield().Exits(0)
	s.moved()
	for _, pod := range s.fleet.Pods {
		if pod.Restarts() > 0 {
			t.Errorf("%s restarted", pod.Name)
		}
	}
}

func TestWithoutAnAnswerTheLeaderCarriesOn(t *testing.T) {
	s := setUpCooperative(t, 1, func() {})
	stock := s.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, Terms: s.fleet.Terms, Timings: s.fleet.Timings})
	s.yield().Exits(1).Says("no standby answered.*still leads.*--force blocks the lock instead")
	s.untouched()

	// The old leader campaigns again at once, and may win.
	c := s.yield("--force").Wait().Says("blocking the lock instead", "^Blocked")
	won := must(s.fleet.Terms.Wait(t.Context(), func(term lab.Term) bool { return term.Start.After(s.leader.Term.Start) }))
	if moved := stock.Pods.Named(won.Pod) != nil; moved != (c.Status() == 0) {
		t.Errorf("%s won: %s", won.Pod, c)
	}
}

func TestALeaderThatIsDrainingIsNotFenced(t *testing.T) {
	draining, drained := make(chan struct{}), make(chan struct{})
	s := setUpCooperative(t, 2, sync.OnceFunc(func() {
		close(draining)
		select {
		case <-drained:
		case <-t.Context().Done():
		}
	}))
	go s.leader.Terminate()
	<-draining
	c := s.yield("--force")
	labtest.Eventually(t, func(context.Context) error {
		if h, _ := s.lease().Handover(); h.State != lock.HandoverDeclined {
			return fmt.Errorf("the request is %q", h.State)
		}
		return nil
	})
	close(drained)
	c.Exits(0).Says("already stepping down").NeverSays("^Blocked")
}
