package lab

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
)

// BuildPlugin builds kubectl-leader into dir, and returns its path.
func BuildPlugin(ctx context.Context, dir string) (string, error) {
	return BuildCommand(ctx, dir, "kubectl-leader")
}

// BuildCommand builds one of this module's commands into dir, and returns its
// path. The working directory must be inside the module.
func BuildCommand(ctx context.Context, dir, name string) (string, error) {
	path := filepath.Join(dir, name)
	build := exec.CommandContext(ctx, "go", "build", "-o", path, "github.com/kubectl-leader/kubectl-leader/cmd/"+name)
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, output)
	}
	return path, nil
}
