//go:build interop

package interop

import (
	"context"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func startWorkers(t *testing.T) (*labtest.Env, *lab.Fleet, clitest.Plugin) {
	t.Parallel()
	env := suite.Env(t)
	return env, pythonWorkers(t, env), clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
}

// pythonWorkers runs two replicas of worker.py. A term lasts as long as the worker does.
func pythonWorkers(t *testing.T, env *labtest.Env) *lab.Fleet {
	python := program(t, "PYTHON", "a Python that has the package kubernetes")
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "reports", Workload: "reports", Terms: new(lab.Terms)}
	run := func(ctx context.Context, container *lab.Container) error {
		output := &announcements{terms: fleet.Terms, pod: container.Pod.Name, end: func() {}}
		defer func() { output.end() }()
		return lab.Process{Path: python, Args: []string{"testdata/worker.py", fleet.Lock}, Output: output}.Run(ctx, container)
	}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: fleet.Workload, Replicas: 2, Pod: lab.PodOptions{Program: run}}).Pods
	awaitCampaigns(t, env, fleet)
	return fleet
}

func TestInteropPythonWorkerIsEvicted(t *testing.T) {
	env, fleet, plugin := startWorkers(t)
	first := env.Leader(fleet)
	c := plugin.Run("yield", "reports", "--yes").Exits(0).Says("^Method: +evict pod "+first.Name, "^Old leader: pod "+first.Name+" is gone")
	c.Says("yielded in .*: " + env.Successor(fleet, first).Name)
	labtest.NoOverlap(t, fleet.Terms)
}

// This shows why the pod is evicted, and that yield does not call two workers a success.
func TestInteropPythonWorkerOutlivesAForcedFence(t *testing.T) {
	env, fleet, plugin := startWorkers(t)
	first, standby := env.Leader(fleet), fleet.Standbys()[0]
	plugin.Run("yield", "reports", "--yes", "--to", standby.Name).Exits(1).Says("keeps working.*--force")
	plugin.Run("yield", "reports", "--yes", "--to", standby.Name, "--force").Exits(3).
		Says("^Old leader: pod " + first.Name + " is still running.*most likely a second leader")
	env.Successor(fleet, first) // Its worker is a thread, which may start after the renewal that yield saw.
	if terms := fleet.Terms.All(); len(terms) != 2 || !terms[0].Open() || !terms[1].Open() {
		t.Errorf("want two workers, got the terms %v", terms)
	}
}
