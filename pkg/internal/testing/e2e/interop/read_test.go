//go:build interop

package interop

import (
	"bytes"
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// staysDown keeps a deposed leader from winning the next round.
const staysDown = time.Hour

func TestInteropOldControllerManager(t *testing.T) {
	t.Parallel()
	binary := program(t, "OLD_CONTROLLER_MANAGER", "kube-controller-manager 1.20")
	for kind, locks := range map[lab.LockKind]string{
		lab.ConfigMap:      "ConfigMap/annotation",
		lab.ConfigMapLease: "Lease/lease ConfigMap/annotation",
		lab.EndpointsLease: "Lease/lease Endpoints/annotation",
	} {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			env := suite.Env(t)
			fleet := env.Component(lab.ComponentOptions{
				Binary: binary, Flags: []string{"--port=0"}, Kind: kind, RestartDelay: staysDown,
				Timings: lab.DefaultTimings(),
			})
			readAndYield(t, env, fleet, locks)
		})
	}
}

func TestInteropPythonClient(t *testing.T) {
	t.Parallel()
	python := program(t, "PYTHON", "a Python that has the package kubernetes")
	env := suite.Env(t)
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "reports", Workload: "reports", Terms: new(lab.Terms)}
	run := func(ctx context.Context, container *lab.Container) error {
		output := &announcements{terms: fleet.Terms, pod: container.Pod.Name, end: func() {}}
		defer func() { output.end() }()
		// The client writes local time, without saying so.
		return lab.Process{Path: python, Args: []string{"testdata/elector.py", fleet.Lock}, Env: []string{"TZ=JST-9"}, Output: output}.Run(ctx, container)
	}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: fleet.Workload, Replicas: 2, Pod: lab.PodOptions{Program: run, RestartDelay: staysDown}}).Pods
	readAndYield(t, env, fleet, "ConfigMap/python")
}

// announcements begins a term when elector.py says so, which it does in one write.
type announcements struct {
	terms *lab.Terms
	pod   string
	end   func()
}

func (a *announcements) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("STARTED LEADING")) {
		a.end = a.terms.Begin(a.pod, a.pod)
	}
	return len(p), nil
}

func TestInteropCoordinatedSchedulers(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{Coordinated: true})
	terms := new(lab.Terms)
	start := func(node string) *lab.Fleet {
		return env.Component(lab.ComponentOptions{
			Name: "kube-scheduler", Namespace: "kube-system", Nodes: []lab.Node{{Name: node}},
			Timings: lab.DefaultTimings(), Terms: terms, RestartDelay: staysDown,
		})
	}
	// The API server prefers the oldest candidate. Of two that start together, it
	// may elect one and at once ask it to make way for the other.
	fleet := start("cp-1")
	env.Leader(fleet)
	fleet.Pods = append(fleet.Pods, start("cp-2").Pods...)
	readAndYield(t, env, fleet, "Lease/coordinated")
}

// readAndYield checks that ls finds the fleet's leader and standby through these
// locks, each as KIND/FORMAT, and that yield hands over from one to the other.
func readAndYield(t *testing.T, env *labtest.Env, fleet *lab.Fleet, locks string) {
	t.Helper()
	if !lab.CanSetHostname() {
		t.Fatal("this test needs the right to set a process's hostname")
	}
	plugin := clitest.Plugin{T: t, Kubeconfig: env.Kubeconfig}
	awaitListing := func(pod string, standbys int) {
		t.Helper()
		labtest.Eventually(t, func(context.Context) error {
			ls := plugin.Run("ls", fleet.Lock, "-n", fleet.Namespace, "-o", "json").Exits(0)
			e := clitest.JSON[report.List[report.Election]](ls).Items[0]
			var found []string
			for _, l := range e.Locks {
				found = append(found, fmt.Sprint(l.Kind, "/", l.Format))
			}
			if e.State != election.Held || e.Leader.Pod != pod || strings.Join(found, " ") != locks || len(e.Standbys) < standbys {
				return fmt.Errorf("want %s to hold %s, with %d standbys: %s", pod, locks, standbys, ls)
			}
			return nil
		})
	}
	first := env.Leader(fleet)
	awaitCampaigns(t, env, fleet)
	awaitListing(first.Name, 1)

	t.Log(plugin.Run("yield", fleet.Lock, "-n", fleet.Namespace, "--yes").Exits(0))

	second := env.Successor(fleet, first)
	if second.Name == first.Name {
		t.Errorf("%s leads again", first.Name)
	}
	awaitListing(second.Name, 0)
	labtest.NoOverlap(t, fleet.Terms)
}
