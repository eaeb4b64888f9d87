//go:build interop

package interop

import (
	"path/filepath"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	"github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

func threeNodes() []lab.Node { return []lab.Node{{Name: "cp-1"}, {Name: "cp-2"}, {Name: "cp-3"}} }

// It has its own cluster, since the policy changes what a plain yield does.
func TestInteropSteering(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{})
	if err := env.InstallSteering(t.Context(), steering.Policy()); err != nil {
		t.Fatal(err)
	}
	plugin := clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}
	fleet := env.Component(lab.ComponentOptions{
		Binary: program(t, "OLD_CONTROLLER_MANAGER", "kube-controller-manager 1.20"), Flags: []string{"--port=0"}, Nodes: threeNodes(), RestartDelay: staysDown,
		Timings: lab.DefaultTimings(),
	})
	first := env.Leader(fleet)
	awaitCampaigns(t, env, fleet)

	// The third is denied for as long as the steer lasts, and then has to be still trying.
	dead, denied := fleet.Standbys()[0], fleet.Standbys()[1]
	dead.Stop()
	plugin.Run("yield", fleet.Lock, "--yes", "--to", dead.Node).Exits(1).Says("let only "+dead.Name, denied.Name+" leads, because .* did not take the lock")
	second := env.Successor(fleet, first)

	more := env.Component(lab.ComponentOptions{
		Binary: program(t, "OLD_CONTROLLER_MANAGER", "kube-controller-manager 1.20"), Flags: []string{"--port=0"}, Nodes: []lab.Node{{Name: "cp-4"}, {Name: "cp-5"}},
		Timings: fleet.Timings, Terms: fleet.Terms,
	})
	awaitCampaigns(t, env, more)
	fleet.Pods = append(fleet.Pods, more.Pods...)
	plugin.Run("yield", fleet.Lock, "--yes", "--to", "cp-5", "--fast").Exits(0).Says("ended the block")
	if third := env.Successor(fleet, second); third.Node != "cp-5" {
		t.Errorf("%s leads", third.Name)
	}
	labtest.NoOverlap(t, fleet.Terms)

	// The Python client has only a ConfigMap lock.
	python := pythonWorkers(t, env)
	env.Leader(python)
	plugin.Run("yield", python.Lock, "--yes", "--force", "--fast", "--to", python.Standbys()[0].Name).Exits(1).Says("only where the lock is a single Lease")
}

func TestInteropAServerWithoutAdmissionPolicies(t *testing.T) {
	t.Parallel()
	env := labtest.Private(t, lab.Options{APIServer: filepath.Join(program(t, "OLD_SERVER_ASSETS", "a folder with kube-apiserver 1.24"), "kube-apiserver")})
	fleet := env.Fleet(lab.FleetOptions{Lock: "cart", Timings: lab.DefaultTimings()})
	env.Leader(fleet)
	clitest.Plugin{T: t, Kubeconfig: env.KubeconfigFor(env.Config)}.Run("yield", "cart", "--yes", "--to", fleet.Standbys()[0].Name).Exits(1).Says("not in force. On Kubernetes 1.30 or later")
}
