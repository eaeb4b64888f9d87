//go:build interop

package doctor_test

import (
	"os"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func TestInteropSplitBrainOfControllerManagers(t *testing.T) {
	t.Parallel()
	old := os.Getenv("OLD_CONTROLLER_MANAGER")
	if old == "" {
		t.Fatal("set OLD_CONTROLLER_MANAGER to the path of kube-controller-manager 1.20")
	}
	env := suite.Env(t)
	env.Leader(env.Component(lab.ComponentOptions{Binary: old, Flags: []string{"--port=0"}, Kind: lab.ConfigMap, Timings: steady(), Nodes: []lab.Node{{Name: "cp-old"}}}))
	env.Leader(env.Component(lab.ComponentOptions{Timings: steady(), Nodes: []lab.Node{{Name: "cp-new"}}}))
	awaitFinding(t, admin(t, env), "error split-brain kube-controller-manager").Exits(2).Says(`yield configmap/kube-controller-manager --hold 10m`)
}
