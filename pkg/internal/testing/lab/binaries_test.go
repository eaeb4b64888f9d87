package lab

import (
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestAssetsMustHaveEveryProgram(t *testing.T) {
	for _, missing := range programNames() {
		t.Run(missing, func(t *testing.T) {
			assets := Binaries(t.TempDir())
			for _, name := range programNames() {
				if name == missing {
					continue
				}
				if err := os.WriteFile(assets.Path(name), nil, 0o700); err != nil {
					t.Fatal(err)
				}
			}
			t.Setenv(assetsVariable, string(assets))
			_, err := FindBinaries(t.Context(), io.Discard)
			if err == nil || !strings.Contains(err.Error(), "no "+missing+" in") || !strings.Contains(err.Error(), assetsVariable) {
				t.Errorf("error = %v, want one that names %s and %s", err, missing, assetsVariable)
			}
		})
	}
}

// The module has the dependencies of its tools only, so no other program can be built from it.
func TestPinnedModuleHasEveryProgram(t *testing.T) {
	t.Parallel()
	dir, err := findPinnedModule()
	if err != nil {
		t.Fatal(err)
	}
	output, err := exec.CommandContext(t.Context(), "go", "mod", "edit", "-json", filepath.Join(dir, "go.mod")).Output()
	if err != nil {
		t.Fatal(err)
	}
	var module struct{ Tool []struct{ Path string } }
	if err := json.Unmarshal(output, &module); err != nil {
		t.Fatal(err)
	}
	var tools, sources []string
	for _, tool := range module.Tool {
		tools = append(tools, tool.Path)
	}
	for _, p := range programs() {
		sources = append(sources, p.source)
	}
	if !slices.Equal(tools, sources) {
		t.Errorf("the tools of %s are %v, want %v", dir, tools, sources)
	}
}

func TestFillOnce(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "cache", "entry")
	write := func(staging string) error { return os.WriteFile(filepath.Join(staging, "etcd"), nil, 0o600) }

	failure := errors.New("compiler crashed")
	if err := fillOnce(dir, func(staging string) error { return errors.Join(write(staging), failure) }); !errors.Is(err, failure) {
		t.Fatalf("error = %v, want %v", err, failure)
	}
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("stat after a failure: %v, want no folder", err)
	}

	var fills atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		callers.Go(func() {
			err := fillOnce(dir, func(staging string) error {
				fills.Add(1)
				return write(staging)
			})
			if err == nil {
				_, err = os.Stat(filepath.Join(dir, "etcd"))
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	callers.Wait()
	if n := fills.Load(); n != 1 {
		t.Errorf("filled %d times, want once", n)
	}
}
