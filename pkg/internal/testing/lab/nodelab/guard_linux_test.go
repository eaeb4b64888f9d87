package nodelab

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// If the guard failed, these would still do no harm: there is no signal 0, and the
// lab's programs are not on the PATH.
func TestRefusesOutsideItsNamespaces(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv(stageVariable, "inside")
	_, start := Start(t.Context())
	for name, err := range map[string]error{
		"Start":        start,
		"StartKubelet": new(Node).StartKubelet(t.Context()),
		"Signal":       Signal(0, os.Args...),
	} {
		if !errors.Is(err, errNotIsolated) {
			t.Errorf("%s: error = %v, want a refusal", name, err)
		}
	}
}

func TestSaysWhichToolsAreMissing(t *testing.T) {
	t.Setenv(toolsVariable, "")
	if _, err := findTools(); err == nil || !strings.Contains(err.Error(), "make test-nodes") {
		t.Errorf("without %s: error = %v, want one that says what to run", toolsVariable, err)
	}

	tools := t.TempDir()
	t.Setenv(toolsVariable, tools)
	folder := filepath.Join(tools, "usr", "sbin")
	if err := errors.Join(os.MkdirAll(folder, 0o755), os.WriteFile(filepath.Join(folder, "runc"), nil, 0o755)); err != nil {
		t.Fatal(err)
	}
	if _, err := findTools(); err == nil || !strings.Contains(err.Error(), "kubelet, containerd") || strings.Contains(err.Error(), " runc,") {
		t.Errorf("error = %v, want one that names all but runc", err)
	}
}
