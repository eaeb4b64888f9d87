package main

import (
	"cmp"
	"context"
	"errors"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
)

// newManager is the recipe in the documentation of elect.LeaderOnly.
func newManager(config *rest.Config, options ctrl.Options, election elect.Options, reconciler reconcile.Reconciler) (ctrl.Manager, error) {
	elector, err := elect.New(config, election)
	if err != nil {
		return nil, err
	}
	options.LeaderElection = false
	mgr, err := ctrl.NewManager(elector.Gate(config), options)
	if err != nil {
		return nil, err
	}
	if err := mgr.Add(elector); err != nil {
		return nil, err
	}
	if err := mgr.AddHealthzCheck("leader", elector.Check); err != nil {
		return nil, err
	}

	// In the SetupWithManager of every controller:
	leaderOnly := elect.LeaderOnly(elector, reconciler)
	return mgr, ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).
		WatchesRawSource(leaderOnly).
		Complete(leaderOnly)
}

// call is one reconcile. It lasts until finish is closed.
type call struct {
	ctx    context.Context
	pod    string
	term   uint64
	finish chan struct{}
}

// operator is replicas of the recipe, whose reconciles the test controls.
type operator struct {
	cluster
	calls chan call
}

func newOperator(t *testing.T) operator { return operator{newCluster(t), make(chan call, 16)} }

// start returns once the replica has a warm cache and has seen the leader.
func (o operator) start(config *rest.Config, election elect.Options) (terminate, wait func()) {
	leaders := make(chan string, 16)
	election.OnNewLeader = func(identity string) { leaders <- identity }
	mgr, err := newManager(cmp.Or(config, o.Config), o.managerOptions(), election, reconcile.Func(func(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
		term, _ := elect.Term(ctx)
		c := call{ctx, election.Pod, term, make(chan struct{})}
		o.calls <- c
		select {
		case <-c.finish:
		case <-o.t.Context().Done():
		}
		return ctrl.Result{}, ctx.Err()
	}))
	check(o.t, err)
	terminate, wait = o.run(mgr)
	receive(o.t, "a leader", leaders)
	return terminate, wait
}

func (o operator) expect(pod string) call {
	o.t.Helper()
	c := receive(o.t, pod+" to reconcile", o.calls)
	if c.pod != pod || c.term == 0 {
		o.t.Fatalf("%s reconciles in term %d; want %s", c.pod, c.term, pod)
	}
	return c
}

// expectNone gives the replicas a second to reconcile.
func (o operator) expectNone() {
	o.t.Helper()
	if o.awaitRenewals(); len(o.calls) > 0 {
		o.t.Fatalf("an unexpected reconcile: %+v", <-o.calls)
	}
}

func (o operator) expectGauge(want float64) {
	o.t.Helper()
	until(o.t, "leader_election_master_status is right", func() bool {
		families, err := metrics.Registry.Gather()
		check(o.t, err)
		for _, family := range families {
			for _, metric := range family.GetMetric() {
				if family.GetName() == "leader_election_master_status" && metric.GetLabel()[0].GetValue() == o.Namespace {
					return metric.GetGauge().GetValue() == want
				}
			}
		}
		return false
	})
}

func TestOnlyTheLeaderReconcilesAndTheReleaseWaitsForIt(t *testing.T) {
	o := newOperator(t)
	terminate, wait := o.start(nil, o.election("a"))
	o.start(nil, o.election("b"))
	o.createObject()
	first := o.expect("a")
	o.expectNone()

	terminate()
	receive(t, "the end of the reconcile's context", first.ctx.Done())
	o.expectNone()
	close(first.finish)
	wait()
	if next := o.expect("b"); next.term <= first.term {
		t.Errorf("term %d follows term %d", next.term, first.term)
	}
}

func TestAYieldStopsNoManager(t *testing.T) {
	o := newOperator(t)
	o.start(nil, o.election("a"))
	o.start(nil, o.election("b"))
	o.createObject()
	c := o.expect("a")
	for _, pod := range []string{"b", "a"} {
		o.yield(pod)
		if receive(t, "the end of the reconcile's context", c.ctx.Done()); !errors.Is(context.Cause(c.ctx), elect.ErrYielded) {
			t.Errorf("the reconcile was stopped by %v", context.Cause(c.ctx))
		}
		close(c.finish)
		c = o.expect(pod)
	}
}

func TestALostTermNeedsNoRestart(t *testing.T) {
	o := newOperator(t)
	proxy, election := o.Proxy(), o.election("a")
	election.LeaseDuration, election.RenewDeadline = time.Minute, 5*time.Second
	o.start(proxy.Config, election)
	o.createObject()
	first := o.expect("a")
	o.expectGauge(1)

	resume := proxy.Silence()
	if receive(t, "the end of the reconcile's context", first.ctx.Done()); !errors.Is(context.Cause(first.ctx), elect.ErrLost) {
		t.Errorf("the reconcile was stopped by %v", context.Cause(first.ctx))
	}
	close(first.finish)
	o.expectGauge(0)

	resume()
	if next := o.expect("a"); next.term <= first.term {
		t.Errorf("term %d follows term %d", next.term, first.term)
	}
	o.expectGauge(1)
}
