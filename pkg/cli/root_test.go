package cli

import (
	"strings"
	"testing"

	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/klog/v2"
)

// It is not parallel, as it changes the log level of the process.
func TestARunDoesNotReadTheLogLevelOfAnother(t *testing.T) {
	options := func(args ...string) string {
		streams, _, out, errOut := genericiooptions.NewTestIOStreams()
		if status := Run(t.Context(), append([]string{"kubectl-leader", "options"}, args...), streams); status != 0 {
			t.Fatalf("exit status %d: %s", status, errOut)
		}
		return out.String()
	}
	defer options("-v=0")

	want := options("-v=3")
	if !klog.V(3).Enabled() {
		t.Error("-v=3 did not set the log level")
	}
	if got := options(); got != want || !strings.Contains(got, "--v") {
		t.Errorf("after -v=3, want:\n%s\ngot:\n%s", want, got)
	}
}
