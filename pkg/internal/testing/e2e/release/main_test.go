//go:build release

// Package release_test releases the last commit without publishing it, installs it
// in each documented way, and uses it on the lab. It needs git, goreleaser,
// kubectl-krew, k9s and tmux on the PATH, and writes nothing in the checkout.
package release_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

const module = "github.com/kubectl-leader/kubectl-leader"

var suite labtest.Suite

func TestMain(m *testing.M) { os.Exit(suite.Wrap(m).Run()) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// place is a working directory, and variables that override the test's own.
type place struct {
	t   *testing.T
	dir string
	env []string
}

// run returns a program's output, and ends the test if it fails.
func (p place) run(program string, args ...string) string {
	p.t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), p.env...)
	output, err := cmd.CombinedOutput()
	if err != nil {
		p.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
	return string(output)
}

func (p place) path(name ...string) string { return filepath.Join(append([]string{p.dir}, name...)...) }

func (p place) read(name ...string) []byte { return must(os.ReadFile(p.path(name...))) }

func (p place) write(name, text string) {
	p.t.Helper()
	if err := os.MkdirAll(filepath.Dir(p.path(name)), 0o755); err != nil {
		p.t.Fatal(err)
	}
	if err := os.WriteFile(p.path(name), []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// clone clones the repository that from is in, through a git URL.
func clone(t *testing.T, from string) place {
	t.Helper()
	root := strings.TrimSpace(place{t: t, dir: from}.run("git", "rev-parse", "--show-toplevel"))
	p := place{t: t, dir: t.TempDir()}
	p.run("git", "clone", "--quiet", "file://"+root, ".")
	return p
}

// user is an empty folder and home, from which kubectl reaches the lab and finds
// plugins in bin first.
func user(t *testing.T, env *labtest.Env, bin string) place {
	home := t.TempDir()
	path := strings.Join([]string{bin, string(env.Binaries), os.Getenv("PATH")}, string(os.PathListSeparator))
	return place{t, home, []string{"HOME=" + home, "PATH=" + path, "KUBECONFIG=" + env.KubeconfigFor(env.Config)}}
}

func cart(env *labtest.Env) *lab.Fleet {
	return env.Fleet(lab.FleetOptions{Lock: "cart-lock", Workload: "cart", Replicas: 2, RestartDelay: time.Minute})
}

// useIt lists and yields with the plugin in bin, and returns its version.
func useIt(t *testing.T, bin string) string {
	t.Helper()
	env := suite.Env(t)
	u, kubectl, fleet := user(t, env, bin), env.Binaries.Path("kubectl"), cart(env)
	must(os.Stat(filepath.Join(bin, "kubectl-leader"))) // Or kubectl might find another.
	leader := env.Leader(fleet)
	contains(t, u.run(kubectl, "leader", "ls"), leader.Name)
	contains(t, u.run(kubectl, "leader", "yield", "cart-lock", "--yes"), env.Successor(fleet, leader).Name)
	labtest.NoOverlap(t, fleet.Terms)

	if err := os.Symlink("kubectl-leader", filepath.Join(bin, "kubectl_complete-leader")); err != nil {
		t.Fatal(err)
	}
	contains(t, u.run(kubectl, "__complete", "leader", "who", ""), "cart-lock\n")

	var stamp struct{ Version string }
	if err := json.Unmarshal([]byte(u.run(kubectl, "leader", "version", "-o", "json")), &stamp); err != nil {
		t.Fatal(err)
	}
	return stamp.Version
}

func contains(t *testing.T, output, want string) {
	t.Helper()
	if !strings.Contains(output, want) {
		t.Errorf("no %q in:\n%s", want, output)
	}
}
