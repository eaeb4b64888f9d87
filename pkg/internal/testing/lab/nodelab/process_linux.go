package nodelab

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// Signal sends a signal to the one process of the lab that has all these among its
// arguments. It fails outside [Isolate], where it would see the machine's processes.
func Signal(signal syscall.Signal, args ...string) error {
	if err := checkIsolated(); err != nil {
		return err
	}
	files, err := filepath.Glob("/proc/[0-9]*/cmdline")
	if err != nil {
		return err
	}
	var found []int
	for _, file := range files {
		content, _ := os.ReadFile(file) // It may have ended since.
		has := strings.Split(string(content), "\x00")
		if !slices.ContainsFunc(args, func(arg string) bool { return !slices.Contains(has, arg) }) {
			pid, _ := strconv.Atoi(filepath.Base(filepath.Dir(file)))
			found = append(found, pid)
		}
	}
	if len(found) == 0 {
		return fmt.Errorf("signal the process with the arguments %q: %w", args, syscall.ESRCH)
	}
	if len(found) > 1 {
		return fmt.Errorf("%d processes have the arguments %q", len(found), args)
	}
	return syscall.Kill(found[0], signal)
}
