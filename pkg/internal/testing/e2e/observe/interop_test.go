//go:build interop

package observe_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func promtool(t *testing.T, stdin string, args ...string) {
	t.Helper()
	path, err := exec.LookPath("promtool")
	if err != nil {
		t.Fatalf("this test needs promtool, which comes with Prometheus: %v", err)
	}
	cmd := exec.CommandContext(t.Context(), path, args...)
	cmd.Stdin = strings.NewReader(stdin)
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("promtool %s: %v\n%s", args, err, out)
	}
}

func TestInteropPromtoolTestsTheAlerts(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", filepath.Join(pluginDir, "alerts.yaml"))
	promtool(t, "", "test", "rules", filepath.Join(pluginDir, "alerts_test.yaml"))
}

func TestInteropPromtoolAcceptsTheMetrics(t *testing.T) {
	env, plugin := setUp(t)
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 1}))
	promtool(t, startExporter(t, plugin).await(inState("cart", "Held")), "check", "metrics")
}
