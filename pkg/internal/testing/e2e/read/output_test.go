package read_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// binary builds the plugin, for a test that needs a process.
func binary(t *testing.T) string { return must(lab.BuildPlugin(t.Context(), t.TempDir())) }

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

func runWith(ctx context.Context, plugin clitest.Plugin, out writerFunc, args ...string) (status int, stderr string) {
	var text strings.Builder
	status = cli.Run(ctx, append([]string{"kubectl-leader", "--kubeconfig=" + plugin.Kubeconfig}, args...), genericiooptions.IOStreams{Out: out, ErrOut: &text})
	return status, text.String()
}

func TestAFailedWriteFailsEveryCommand(t *testing.T) {
	env, plugin := setUp(t)
	putPod(t, env, "cart-0")
	putLease(t, env, "cart", "cart-0")
	full := func([]byte) (int, error) { return 0, errors.New("no space left on device") }
	for _, args := range []string{
		"ls", "ls -o json", "ls -o name", "ls -o jsonpath={.kind}", "who cart", "describe cart", "wait cart", "watch", "watch -o json", "doctor", "doctor --list",
		"snapshot", "version", "options", "--help", "ls --help",
	} {
		ctx, cancel := context.WithTimeout(t.Context(), labtest.Patience)
		if status, stderr := runWith(ctx, plugin, full, strings.Fields(args)...); status != 1 || strings.Count(stderr, "error: cannot write to standard output: no space") != 1 || ctx.Err() != nil {
			t.Errorf("%s: status %d, %q", args, status, stderr)
		}
		cancel()
	}
}

func TestABlockedOutputDoesNotHoldUpARecording(t *testing.T) {
	env, plugin := setUp(t)
	const handovers = 100
	putLease(t, env, "cart", "holder-0")
	path := filepath.Join(t.TempDir(), "incident.jsonl")
	awaitRecorded := func(text string) {
		labtest.Eventually(t, func(context.Context) error {
			if content, _ := os.ReadFile(path); !strings.Contains(string(content), text) {
				return fmt.Errorf("no %s in:\n%s", text, content)
			}
			return nil
		})
	}
	ctx, interrupt := context.WithCancel(t.Context())
	unblock, status, lines := make(chan struct{}), make(chan int, 1), 0
	go func() {
		code, _ := runWith(ctx, plugin, func(p []byte) (int, error) { <-unblock; lines++; return len(p), nil }, "watch", "--record", path)
		status <- code
	}()
	awaitRecorded("Observed")
	for i := range handovers {
		patch := fmt.Appendf(nil, `{"spec":{"holderIdentity":"holder-%d"}}`, i+1)
		must(env.Client.CoordinationV1().Leases(env.Namespace).Patch(t.Context(), "cart", types.MergePatchType, patch, metav1.PatchOptions{}))
	}
	awaitRecorded(fmt.Sprintf(`"to":"holder-%d"`, handovers))
	interrupt()
	awaitRecorded("Stopped")
	close(unblock)
	if code := <-status; code != 0 || lines != handovers+1 {
		t.Errorf("status %d, and %d lines on standard output", code, lines)
	}
	plugin.Run("timeline", path).Says(fmt.Sprintf(`/cart +%d `, handovers))
}

func TestARecordingSaysWhatCouldNotBeRead(t *testing.T) {
	env, _ := setUp(t)
	putLease(t, env, "cart", "a")
	path := filepath.Join(t.TempDir(), "incident.jsonl")
	plugin := clitest.Plugin{T: t, Kubeconfig: env.User(mayRead("coordination.k8s.io", "leases")).Kubeconfig}
	plugin.Start("watch", "-o", "json", "--record", path).Await(`"type":"Unreadable".*"resource":"configmaps"`).Interrupt().Exits(0)
	plugin.Run("timeline", path, "--width=300").Exits(0).Says("could not read configmaps in "+env.Namespace+` \(forbidden\)`, "could not read endpoints").NeverSays("Warning")
}

func TestForbiddenLeasesNameTheRole(t *testing.T) {
	env, _ := setUp(t)
	plugin := clitest.Plugin{T: t, Kubeconfig: env.User(mayRead("", "configmaps", "endpoints", "pods")).Kubeconfig}
	const role = "kubectl-leader-read in plugins/rbac/read.yaml"
	for _, args := range []string{"ls", "ls -A", "doctor", "who cart", "wait cart", "watch"} {
		plugin.Run(strings.Fields(args)...).Exits(1).Says("^error: .*" + role)
	}
	env.Leader(env.Fleet(lab.FleetOptions{Lock: "cart", Kind: lab.ConfigMap, Replicas: 1}))
	plugin.Run("ls").Exits(0).Says("^Warning: cannot read leases.*" + role)
}

func TestLibraryLogsNeedVerbosity(t *testing.T) {
	env, plugin := setUp(t)
	program, logLine := binary(t), regexp.MustCompile(`(?m)^[IWE]\d{4} `)
	// Client-go logs an error for an answer that breaks off.
	plugin.Kubeconfig = env.KubeconfigFor(env.Proxy(func(http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
			w.WriteHeader(http.StatusForbidden)
		})
	}).Config)
	plugin.Binary = program
	if c := plugin.Run("ls").Exits(1); logLine.MatchString(c.Stderr()) {
		t.Errorf("a log line without -v: %s", c)
	}
	plugin.Run("ls", "-v=1").Says(`^E\d{4} `)
	plugin.Run("ls", "-v=6").Says(`^I\d{4} .*/leases`)
}

func TestAHugeHolderWidensNoRow(t *testing.T) {
	env, plugin := setUp(t)
	putLease(t, env, "huge", strings.Repeat("x", 200_000))
	putLease(t, env, "normal", "a")
	for _, args := range []string{"ls", "ls -o wide"} {
		if n := len(plugin.Run(strings.Fields(args)...).Says("^huge .* Held", "^normal .* Held").Stdout()); n > 2000 {
			t.Errorf("%s printed %d bytes", args, n)
		}
	}
}
