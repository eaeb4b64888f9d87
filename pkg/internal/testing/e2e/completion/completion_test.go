// Package completion_test presses Tab: it asks the real kubectl to complete
// "kubectl leader", as a shell does.
package completion_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/clitest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// The last line of an answer: cobra's directive to the shell.
const (
	files   = ":0"
	noFiles = ":4"
	noSpace = ":6"
)

var (
	suite labtest.Suite
	// installed returns a folder with the plugin and its link.
	installed func() (string, error)
)

func TestMain(m *testing.M) {
	dir := must(os.MkdirTemp("", "kubectl-leader-"))
	installed = sync.OnceValues(func() (string, error) {
		if _, err := lab.BuildPlugin(context.Background(), dir); err != nil {
			return "", err
		}
		return dir, os.Symlink("kubectl-leader", filepath.Join(dir, "kubectl_complete-leader"))
	})
	status := suite.Wrap(m).Run()
	_ = os.RemoveAll(dir)
	os.Exit(status)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type shell struct {
	*labtest.Env
	t          *testing.T
	kubeconfig string
}

func setUp(t *testing.T) shell {
	t.Parallel()
	must(installed())
	env := suite.Env(t)
	return shell{env, t, env.KubeconfigFor(env.Config)}
}

func (s shell) with(kubeconfig string) shell {
	s.kubeconfig = kubeconfig
	return s
}

// tab returns what is offered at the end of line, without descriptions, and then
// the directive.
func (s shell) tab(line string) (answer []string) {
	s.t.Helper()
	cmd := exec.CommandContext(s.t.Context(), s.Binaries.Path("kubectl"), append([]string{"__complete", "leader"}, strings.Split(line, " ")...)...)
	cmd.Env = []string{"PATH=" + must(installed()), "KUBECONFIG=" + s.kubeconfig, "HOME=" + s.t.TempDir()}
	var stderr strings.Builder
	cmd.Stderr = &stderr
	stdout, err := cmd.Output()
	kubectlsOwn := regexp.MustCompile(`(?m)^(\[Debug\]|Completion ended) .*\n`)
	if err != nil || kubectlsOwn.ReplaceAllString(stderr.String(), "") != "" {
		s.t.Fatalf("completing %q: %v\n%s", line, err, &stderr)
	}
	for row := range strings.Lines(string(stdout)) {
		word, _, _ := strings.Cut(strings.TrimSuffix(row, "\n"), "\t")
		answer = append(answer, word)
	}
	return answer
}

// offers tries again if need be, as a busy machine can miss completion's deadline.
func (s shell) offers(line string, want ...string) {
	s.t.Helper()
	labtest.Eventually(s.t, func(context.Context) error {
		if got := s.tab(line); !slices.Equal(got, want) {
			return fmt.Errorf("%q completes to %q, want %q", line, got, want)
		}
		return nil
	})
}

func (s shell) putLease(name, holder string) {
	now := metav1.NowMicro()
	must(s.Client.CoordinationV1().Leases(s.Namespace).Create(s.t.Context(), &coordinationv1.Lease{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: coordinationv1.LeaseSpec{
			HolderIdentity: &holder, LeaseDurationSeconds: ptr.To(int32(3600)), AcquireTime: &now, RenewTime: &now, LeaseTransitions: ptr.To(int32(0)),
		},
	}, metav1.CreateOptions{}))
}

func TestFixedWordsNeedNoCluster(t *testing.T) {
	s := setUp(t).with(os.DevNull)
	s.offers("w", "wait", "watch", "who", noFiles)
	s.offers("yield --ca", "--cautious", noFiles)
	s.offers("ls --state S", "SplitBrain", "Stuck", noFiles)
	s.offers("ls --state Stuck,S", "Stuck,SplitBrain", noFiles)
	for line, want := range map[string]string{"doctor --ignore spl": "split-brain", "doctor --fail-on w": "warning"} {
		if got := s.tab(line); !slices.Contains(got, want) {
			t.Errorf("%q completes to %q, want %s among them", line, got, want)
		}
	}
	s.offers("wait cart --for=", "change", "leader", noFiles)
	s.offers("prune --dry-run=s", "server", noFiles)
	s.offers("ls -o ", "custom-columns=", "go-template=", "json", "jsonpath=", "name", "wide", "yaml", noFiles)
	s.offers("ls -o cu", "custom-columns=", noSpace)
	s.offers("watch -o ", "json", noFiles)
	s.offers("snapshot -o ", "json", "yaml", noFiles)
	s.offers("timeline -o ", "json", "markdown", "svg", noFiles)
	s.offers("timeline ./", files)
	s.offers("ls -f ", files)
	s.offers("yield --hold ", noFiles)
	s.offers("version ", noFiles)
}

func TestNames(t *testing.T) {
	s := setUp(t)
	fleet := s.Fleet(lab.FleetOptions{Lock: "cart-lock", Workload: "cart", Replicas: 2})
	s.Leader(fleet)
	s.Leader(s.Fleet(lab.FleetOptions{Lock: "billing", Kind: lab.ConfigMap, Replicas: 1}))
	pods := []string{"pod/" + fleet.Pods[0].Name, "pod/" + fleet.Pods[1].Name}
	slices.Sort(pods)

	s.offers("describe ", "billing", "cart-lock", noFiles)
	s.offers("describe billing ", "cart-lock", noFiles)
	s.offers("who billing ", noFiles)
	s.offers("ls -A ", noFiles)
	s.offers("yield dep", "deploy/", noSpace)
	s.offers("yield deploy/", "deploy/billing", "deploy/cart", noFiles)
	s.offers("yield lease/", "lease/cart-lock", noFiles)
	s.offers("yield cm/", "cm/billing", noFiles)
	s.offers("yield pod/c", append(pods, noFiles)...)
	s.offers("yield nonsense/", noFiles)

	dump := filepath.Join(t.TempDir(), "dump.yaml")
	saved := clitest.Plugin{T: t, Kubeconfig: s.kubeconfig}.Run("snapshot").Exits(0).Stdout()
	if err := os.WriteFile(dump, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	s.with(os.DevNull).offers("describe -f "+dump+" ", "billing", "cart-lock", noFiles)
}

func TestYieldTargets(t *testing.T) {
	s := setUp(t)
	nodes := []lab.Node{{Name: "east-1", Zone: "east"}, {Name: "west-1", Zone: "west"}}
	fleet := s.Fleet(lab.FleetOptions{Lock: "cart", Replicas: 2, Identity: lab.PodName, Nodes: nodes, Timings: lab.DefaultTimings()})
	leader := s.Leader(fleet)
	s.offers("yield cart --to ", fleet.Standbys()[0].Name, noFiles)
	s.offers("yield deploy/cart --expect ", leader.Name, noFiles)
	s.offers("yield --to ", noFiles)
	s.offers("yield --node ", leader.Node, noFiles)
	s.offers("yield --zone ", strings.TrimSuffix(leader.Node, "-1"), noFiles)
}

func TestFlagsTypedSoFarChooseWhereToLook(t *testing.T) {
	s := setUp(t)
	s.putLease("here", "a")
	other := shell{suite.Env(t), t, ""}
	other.putLease("there", "b")
	config := must(clientcmd.LoadFromFile(s.kubeconfig))
	config.Contexts["other"] = &clientcmdapi.Context{Cluster: "lab", AuthInfo: "lab", Namespace: other.Namespace}
	if err := clientcmd.WriteToFile(*config, s.kubeconfig); err != nil {
		t.Fatal(err)
	}

	s.offers("who ", "here", noFiles)
	s.offers("who -n "+other.Namespace+" ", "there", noFiles)
	s.offers("who --context other ", "there", noFiles)
	s.with(os.DevNull).offers("who --kubeconfig "+s.kubeconfig+" ", "here", noFiles)
	s.offers("who --context ", "lab", "other", noFiles)
	s.offers("who -n kube-s", "kube-system", noFiles)
	s.with(s.User().Kubeconfig).offers("who -n ", s.Namespace, noFiles)
}

func TestUnsafeTextIsNeverOffered(t *testing.T) {
	s := setUp(t)
	for i, holder := range []string{"$(id)", "a`id`", "a;b", "a b", "a\x1b[2J", "a\n:0", "a\tb", "--force", "a*", "a\u202eb", "plain"} {
		s.putLease(fmt.Sprint("lock-", i), holder)
	}
	s.offers("yield --expect ", "plain", noFiles)
}

func TestFailuresAreSilent(t *testing.T) {
	s := setUp(t)
	s.putLease("cart", "a")
	s.with(os.DevNull).offers("who ", noFiles)
	s.with(s.User().Kubeconfig).offers("who ", noFiles)
	s.offers("who --context nowhere ", noFiles)
	s.offers("who -f - ", noFiles)
}

func TestTabIsTimeLimited(t *testing.T) {
	s := setUp(t)
	s.putLease("cart", "a")
	// This login lasts until the test's folder is gone.
	login := rest.AnonymousClientConfig(s.Config)
	login.ExecProvider = &clientcmdapi.ExecConfig{
		APIVersion: "client.authentication.k8s.io/v1", InteractiveMode: clientcmdapi.IfAvailableExecInteractiveMode,
		Command: "/bin/sh", Args: []string{"-c", `exec 2>/dev/null; while [ -d "$0" ]; do sleep 1; done`, t.TempDir()},
		Env: []clientcmdapi.ExecEnvVar{{Name: "PATH", Value: os.Getenv("PATH")}},
	}
	slow := s.Proxy(lab.When(lab.Reads("leases"), lab.Hang())).Config
	for cause, config := range map[string]*rest.Config{"a login": login, "a server": slow} {
		start := time.Now()
		s.with(s.KubeconfigFor(config)).offers("who ", noFiles)
		// Three seconds, and room for a busy machine. A command would wait for a minute.
		if took := time.Since(start); took > 30*time.Second {
			t.Errorf("%s that hangs held the shell up for %s", cause, took)
		}
	}
}

func TestTheProgramsNameOnWindows(t *testing.T) {
	t.Parallel()
	streams, _, stdout, stderr := genericiooptions.NewTestIOStreams()
	status := cli.Run(t.Context(), []string{`C:\bin\kubectl_complete-leader.EXE`, "yie"}, streams)
	if status != 0 || !strings.HasPrefix(stdout.String(), "yield\t") || stderr.Len() > 0 {
		t.Errorf("exit status %d, stdout %q, stderr %q", status, stdout, stderr)
	}
}
