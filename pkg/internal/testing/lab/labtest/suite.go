// Package labtest adapts package lab to tests: errors fail the test, and what a
// test starts is stopped when it ends.
//
// A package's tests share one cluster, and each works in a namespace of its own:
//
//	var suite labtest.Suite
//
//	func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }
//
//	func TestFailover(t *testing.T) {
//		t.Parallel()
//		env := suite.Env(t)
//		fleet := env.Fleet(lab.FleetOptions{Lock: "cart"})
//		leader := env.Leader(fleet)
//		leader.Kill()
//		env.Successor(fleet, leader)
//		labtest.NoOverlap(t, fleet.Terms)
//	}
//
// Nothing here skips a test: without a control plane, it fails.
package labtest

import (
	"context"
	"os"
	"sync"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// Suite is the cluster that the tests of one package share. It starts when a
// test first needs it. The zero value is ready.
type Suite struct {
	once    sync.Once
	cluster *lab.Cluster
	err     error
}

// Runner is the part of [testing.M] that TestMain and testscript use.
type Runner interface {
	Run() int
}

// Wrap returns a Runner that runs the tests and then stops the cluster.
func (s *Suite) Wrap(tests Runner) Runner { return suiteRunner{suite: s, tests: tests} }

type suiteRunner struct {
	suite *Suite
	tests Runner
}

func (r suiteRunner) Run() int {
	status := r.tests.Run()
	if r.suite.cluster != nil {
		r.suite.cluster.Stop()
	}
	return status
}

// Env gives the test a new namespace in the shared cluster.
func (s *Suite) Env(t testing.TB) *Env {
	t.Helper()
	s.once.Do(func() { s.cluster, s.err = lab.Start(context.Background(), lab.Options{Log: os.Stderr}) })
	if s.err != nil {
		t.Fatalf("this test needs a control plane: %v", s.err)
	}
	return newEnv(t, s.cluster)
}

// Private gives the test a namespace in a cluster of its own, which takes a few
// seconds to start. It is for tests that restart the API server, run
// controllers, or look at all namespaces.
func Private(t testing.TB, options lab.Options) *Env {
	t.Helper()
	if options.Log == nil {
		options.Log = os.Stderr
	}
	cluster, err := lab.Start(t.Context(), options)
	if err != nil {
		t.Fatalf("this test needs a control plane: %v", err)
	}
	t.Cleanup(cluster.Stop)
	return newEnv(t, cluster)
}
