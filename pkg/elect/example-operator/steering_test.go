package main

import (
	"bytes"
	"context"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

// announcer calls begin when testdata/stock says that it leads, which it does in one write.
type announcer func()

func (begin announcer) Write(p []byte) (int, error) {
	if bytes.Contains(p, []byte("STARTED LEADING")) {
		begin()
	}
	return len(p), nil
}

// This is not about pkg/elect. It is here because only this module has controller-runtime.
func TestYieldSteersAStockManager(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	for module, command := range map[string]string{".": "./testdata/stock", "../../..": "./cmd/kubectl-leader"} {
		if output, err := exec.CommandContext(t.Context(), "go", "-C", module, "build", "-o", bin, command).CombinedOutput(); err != nil {
			t.Fatalf("building %s: %v\n%s", command, err, output)
		}
	}
	env := suite.Env(t)
	check(t, env.InstallSteering(t.Context(), steering.Policy()))
	fleet := &lab.Fleet{Namespace: env.Namespace, Lock: "cart", Terms: new(lab.Terms)}
	run := func(ctx context.Context, container *lab.Container) error {
		end := func() {}
		defer func() { end() }()
		output := announcer(func() { end = fleet.Terms.Begin(container.Pod.Name, "") })
		return lab.Process{Path: filepath.Join(bin, "stock"), Args: []string{fleet.Lock}, Output: output}.Run(ctx, container)
	}
	fleet.Pods = env.Deployment(lab.DeploymentOptions{Name: "cart", Replicas: 4, Pod: lab.PodOptions{Program: run, RestartDelay: time.Millisecond}}).Pods
	defer labtest.NoOverlap(t, fleet.Terms)

	leader := env.Leader(fleet)
	yield := func(want string, flags ...string) {
		t.Helper()
		args := append([]string{"yield", "cart", "--yes", "--kubeconfig", env.KubeconfigFor(env.Config)}, flags...)
		output, _ := exec.CommandContext(t.Context(), filepath.Join(bin, "kubectl-leader"), args...).CombinedOutput()
		if !strings.Contains(string(output), want) {
			t.Fatalf("want %q in:\n%s", want, output)
		}
	}
	standbys := fleet.Standbys()
	if !lab.CanSetHostname() { // Then all have this machine's name.
		yield("refusing", "--to", standbys[0].Name)
		return
	}
	for i, flags := range [][]string{{"yielded in"}, {"has exited; ended the block", "--fast"}} {
		yield(flags[0], slices.Concat(flags[1:], []string{"--to", standbys[i].Name})...)
		if leader = env.Successor(fleet, leader); leader.Pod != standbys[i] {
			t.Fatalf("%s leads, want %s", leader.Name, standbys[i].Name)
		}
	}

	// The others are denied for as long as the steer lasts, and neither exit nor give up.
	restarts := standbys[0].Restarts() + fleet.Pods.Named(fleet.Terms.All()[0].Pod).Restarts()
	standbys[2].Stop()
	yield("error: ", "--to", standbys[2].Name)
	env.Successor(fleet, leader)
	if after := standbys[0].Restarts() + fleet.Pods.Named(fleet.Terms.All()[0].Pod).Restarts(); after != restarts {
		t.Errorf("denied standbys restarted %d times", after-restarts)
	}
}
