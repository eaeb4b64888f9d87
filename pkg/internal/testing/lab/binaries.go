package lab

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/lockedfile"
)

// assetsVariable is also what controller-runtime's envtest reads.
const assetsVariable = "KUBEBUILDER_ASSETS"

// program is a part of the control plane, and the Go package that it is built from.
type program struct{ name, source string }

// programs lists all that tests may run from the Binaries. A folder that the user gives
// must have them all, and one that is built has no others, so tests pass with both or
// with neither.
func programs() []program {
	return []program{
		{"etcd", "go.etcd.io/etcd/server/v3"},
		{"kube-apiserver", "k8s.io/kubernetes/cmd/kube-apiserver"},
		{"kube-controller-manager", "k8s.io/kubernetes/cmd/kube-controller-manager"},
		{"kube-scheduler", "k8s.io/kubernetes/cmd/kube-scheduler"},
		{"kubectl", "k8s.io/kubernetes/cmd/kubectl"},
	}
}

func programNames() (names []string) {
	for _, p := range programs() {
		names = append(names, p.name)
	}
	return names
}

// Binaries is a folder that holds etcd, kubectl and the programs of the control plane.
type Binaries string

// Path returns where the named program is, if the folder has it.
func (b Binaries) Path(program string) string {
	if runtime.GOOS == "windows" {
		program += ".exe"
	}
	return filepath.Join(string(b), program)
}

// check fails unless the folder has all the programs.
func (b Binaries) check() error {
	for _, program := range programNames() {
		if _, err := exec.LookPath(b.Path(program)); err != nil {
			return fmt.Errorf("no %s in %s: set %s to a folder that has it, or unset it to build the control plane from source: %w",
				program, b, assetsVariable, err)
		}
	}
	return nil
}

// FindBinaries returns the folder that KUBEBUILDER_ASSETS names. Without that
// variable it returns the control plane that testdata/controlplane pins, which
// it first builds into the user's cache if need be, reporting progress to log.
// Any number of processes may call it at once.
func FindBinaries(ctx context.Context, log io.Writer) (Binaries, error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return "", fmt.Errorf("resolve %s: %w", assetsVariable, err)
		}
		return Binaries(dir), Binaries(dir).check()
	}
	binaries, err := pinnedBinaries(ctx, log)
	if err != nil {
		return "", fmt.Errorf("build the control plane (or set %s to a folder with %s): %w", assetsVariable, strings.Join(programNames(), ", "), err)
	}
	return binaries, binaries.check()
}

func pinnedBinaries(ctx context.Context, log io.Writer) (Binaries, error) {
	module, err := findPinnedModule()
	if err != nil {
		return "", err
	}
	key, err := moduleKey(module)
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "kubectl-leader", "controlplane-"+key)
	return Binaries(dir), fillOnce(dir, func(staging string) error {
		fmt.Fprintf(log, "Building etcd and Kubernetes from source into %s.\nThis happens once, and takes about ten minutes on two cores.\n", dir)
		return buildModule(ctx, module, Binaries(staging), log)
	})
}

// findPinnedModule looks upwards from the working directory, then from this
// source file, whose location is unknown in a binary built with -trimpath.
func findPinnedModule() (string, error) {
	wd, _ := os.Getwd()
	_, source, _, _ := runtime.Caller(0)
	for _, dir := range []string{wd, filepath.Dir(source)} {
		for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			module := filepath.Join(dir, "testdata", "controlplane")
			if _, err := os.Stat(filepath.Join(module, "go.mod")); err == nil {
				return module, nil
			}
		}
	}
	return "", errors.New("testdata/controlplane not found: run this inside a checkout of the project")
}

// moduleKey changes whenever a pinned version does.
func moduleKey(module string) (string, error) {
	hash := sha256.New()
	for _, name := range []string{"go.mod", "go.sum"} {
		content, err := os.ReadFile(filepath.Join(module, name))
		if err != nil {
			return "", err
		}
		hash.Write(content)
	}
	return fmt.Sprintf("%s-%s-%x", runtime.GOOS, runtime.GOARCH, hash.Sum(nil)[:6]), nil
}

// fillOnce makes dir, unless it exists, from what fill puts in a staging
// folder. It appears whole or not at all, and concurrent callers wait for the
// first instead of repeating its work.
func fillOnce(dir string, fill func(staging string) error) error {
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	unlock, err := lockedfile.MutexAt(dir + ".lock").Lock()
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(dir); err == nil {
		return nil
	}

	staging := dir + ".partial"
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o755); err != nil {
		return err
	}
	if err := fill(staging); err != nil {
		return errors.Join(err, os.RemoveAll(staging))
	}
	return os.Rename(staging, dir)
}

func buildModule(ctx context.Context, module string, out Binaries, log io.Writer) error {
	goCommand := func(args ...string) (string, error) {
		var stderr strings.Builder
		cmd := exec.CommandContext(ctx, "go", args...)
		cmd.Dir = module
		cmd.Env = append(os.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
		cmd.Stderr = &stderr
		stdout, err := cmd.Output()
		if err != nil {
			return "", fmt.Errorf("go %s in %s: %w\n%s", args[0], module, err, excerpt(stderr.String()))
		}
		return strings.TrimSpace(string(stdout)), nil
	}

	fmt.Fprintln(log, "  downloading modules")
	if _, err := goCommand("list", "-deps", "tool"); err != nil {
		return err
	}
	version, err := goCommand("list", "-m", "-f", "{{.Version}}", "k8s.io/kubernetes")
	if err != nil {
		return err
	}
	for _, program := range programs() {
		fmt.Fprintln(log, "  compiling", program.name)
		if _, err := goCommand("build", "-buildvcs=false", "-ldflags", linkerFlags(version), "-o", out.Path(program.name), program.source); err != nil {
			return err
		}
	}
	return nil
}

// linkerFlags stamps the version, which Kubernetes programs parse at run time.
func linkerFlags(version string) string {
	major, rest, _ := strings.Cut(strings.TrimPrefix(version, "v"), ".")
	minor, _, _ := strings.Cut(rest, ".")
	return fmt.Sprintf("-s -w -X %[1]s.gitVersion=%[2]s -X %[1]s.gitMajor=%[3]s -X %[1]s.gitMinor=%[4]s",
		"k8s.io/component-base/version", version, major, minor)
}
