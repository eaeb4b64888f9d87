package lab_test

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

func TestControllerManagersFailOver(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Component(lab.ComponentOptions{RestartDelay: time.Hour})
	first := env.Leader(fleet)

	host := first.Node
	if !lab.CanSetHostname() {
		var err error
		host, err = os.Hostname()
		check(t, err)
	}
	if holder := *leaseOf(t, env, fleet).Spec.HolderIdentity; !strings.HasPrefix(holder, host+"_") {
		t.Errorf("holder = %s, want %s_<uuid>", holder, host)
	}
	pod := objectOf(t, env, first.Pod)
	if pod.Name != "kube-controller-manager-"+first.Node || !pod.Spec.HostNetwork || pod.Labels["component"] != "kube-controller-manager" {
		t.Errorf("want a static pod, got %v", pod)
	}

	first.Terminate()

	if second := env.Successor(fleet, first); second.Node == first.Node {
		t.Errorf("%s leads again, although it is down", second.Name)
	}
	labtest.NoOverlap(t, fleet.Terms)
}

func TestCrashLoopExplainsTheMissingLeader(t *testing.T) {
	t.Parallel()
	env := suite.Env(t)
	fleet := env.Component(lab.ComponentOptions{Flags: []string{"--no-such-flag"}, Nodes: []lab.Node{{Name: "cp-1"}}, RestartDelay: time.Hour})

	labtest.Eventually(t, func(ctx context.Context) error {
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		_, err := fleet.WaitForLeader(ctx)
		if err == nil {
			t.Fatal("a process that cannot start is said to lead")
		}
		if !strings.Contains(err.Error(), "unknown flag: --no-such-flag") {
			return err
		}
		return nil
	})
}
