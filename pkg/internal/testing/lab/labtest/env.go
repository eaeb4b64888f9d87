package labtest

import (
	"cmp"
	"context"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// Env is one test's namespace in a cluster. Its own methods fail that test on
// error, so they must be called from the test's goroutine.
type Env struct {
	*lab.Cluster
	Namespace string

	t testing.TB
}

func newEnv(t testing.TB, cluster *lab.Cluster) *Env {
	t.Helper()
	namespace, err := cluster.NewNamespace(t.Context(), "test")
	e := &Env{Cluster: cluster, Namespace: namespace, t: t}
	e.check(err)
	return e
}

// Fleet starts client-go candidates, by default in the test's namespace.
func (e *Env) Fleet(options lab.FleetOptions) *lab.Fleet {
	e.t.Helper()
	options.Namespace = cmp.Or(options.Namespace, e.Namespace)
	fleet, err := e.StartFleet(e.t.Context(), options)
	e.check(err)
	e.stopAtEnd(fleet.Pods)
	return fleet
}

// Component starts real control-plane processes, by default in the test's
// namespace.
func (e *Env) Component(options lab.ComponentOptions) *lab.Fleet {
	e.t.Helper()
	options.Namespace = cmp.Or(options.Namespace, e.Namespace)
	fleet, err := e.StartComponent(e.t.Context(), options)
	e.check(err)
	e.stopAtEnd(fleet.Pods)
	return fleet
}

// Deployment runs pods with any program, by default in the test's namespace.
func (e *Env) Deployment(options lab.DeploymentOptions) lab.Revision {
	e.t.Helper()
	options.Namespace = cmp.Or(options.Namespace, e.Namespace)
	revision, err := e.RunDeployment(e.t.Context(), options)
	e.check(err)
	e.stopAtEnd(revision.Pods)
	return revision
}

// stopAtEnd also tells a failed test which programs exited by themselves, since
// their logs are removed with the cluster.
func (e *Env) stopAtEnd(pods lab.Pods) {
	e.t.Cleanup(func() {
		pods.Stop()
		if exits := pods.DescribeExits(); e.t.Failed() && exits != "" {
			e.t.Log(exits)
		}
	})
}

// Leader waits until one of the fleet's pods leads.
func (e *Env) Leader(fleet *lab.Fleet) lab.Leader {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), Patience)
	defer cancel()
	leader, err := fleet.WaitForLeader(ctx)
	e.check(err)
	return leader
}

// Successor waits for the fleet's next term after previous.
func (e *Env) Successor(fleet *lab.Fleet, previous lab.Leader) lab.Leader {
	e.t.Helper()
	ctx, cancel := context.WithTimeout(e.t.Context(), Patience)
	defer cancel()
	leader, err := fleet.WaitForSuccessor(ctx, previous)
	e.check(err)
	return leader
}

// User returns a user with these rights in the test's namespace, and no others.
func (e *Env) User(rules ...rbacv1.PolicyRule) *lab.User {
	e.t.Helper()
	user, err := e.NewUser(e.t.Context(), lab.Grant{Namespace: e.Namespace, Rules: rules})
	e.check(err)
	return user
}

// Proxy starts a proxy with the given faults in place.
func (e *Env) Proxy(faults ...lab.Fault) *lab.Proxy {
	e.t.Helper()
	proxy, err := e.StartProxy()
	e.check(err)
	e.t.Cleanup(proxy.Stop)
	for _, fault := range faults {
		proxy.Inject(fault)
	}
	return proxy
}

// KubeconfigFor returns the path of a kubeconfig for config whose context
// selects the test's namespace.
func (e *Env) KubeconfigFor(config *rest.Config) string {
	e.t.Helper()
	path, err := e.WriteKubeconfig(config, e.Namespace)
	e.check(err)
	return path
}

func (e *Env) check(err error) {
	e.t.Helper()
	if err != nil {
		e.t.Fatal(err)
	}
}
