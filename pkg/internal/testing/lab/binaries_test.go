package lab

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

func TestIncompleteAssetsAreAnError(t *testing.T) {
	t.Setenv(assetsVariable, t.TempDir())
	_, err := FindBinaries(t.Context(), io.Discard)
	if err == nil || !strings.Contains(err.Error(), "no etcd in") || !strings.Contains(err.Error(), assetsVariable) {
		t.Errorf("error = %v, want one that names etcd and %s", err, assetsVariable)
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
