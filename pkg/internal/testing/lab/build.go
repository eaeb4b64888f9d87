package lab

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// BuildPlugin builds kubectl-leader into dir, and returns its path.
func BuildPlugin(ctx context.Context, dir string) (string, error) {
	return BuildCommand(ctx, dir, "kubectl-leader")
}

// BuildRelease is BuildPlugin with the flags of `make build`, for benchmarks. It shares
// nothing with the tests' builds in Go's cache, and so takes minutes the first time.
func BuildRelease(ctx context.Context, dir string) (string, error) {
	return build(ctx, dir, "kubectl-leader", []string{"CGO_ENABLED=0"}, "-trimpath", "-ldflags=-s -w")
}

// BuildCommand builds one of this module's commands into dir, and returns its
// path. The working directory must be inside the module.
func BuildCommand(ctx context.Context, dir, name string) (string, error) {
	return build(ctx, dir, name, nil)
}

func build(ctx context.Context, dir, name string, env []string, flags ...string) (string, error) {
	path := filepath.Join(dir, name)
	cmd := exec.CommandContext(ctx, "go", slices.Concat([]string{"build", "-o", path}, flags, []string{"github.com/kubectl-leader/kubectl-leader/cmd/" + name})...)
	cmd.Env = append(os.Environ(), env...)
	if output, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return path, nil
}
