//go:build linux || darwin

package elect

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

// flock locks file without waiting, and returns its identityRecord.FileID.
func flock(file *os.File) (id string, err error) {
	fd := int(file.Fd())
	if err := syscall.Flock(fd, syscall.LOCK_EX|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		return "", errors.New("another elector that is still alive has locked it")
	} else if err != nil {
		return "", os.NewSyscallError("flock", err)
	}
	var stat syscall.Stat_t
	if err := syscall.Fstat(fd, &stat); err != nil {
		return "", os.NewSyscallError("fstat", err)
	}
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id") // Only Linux has it.
	return fmt.Sprintf("%s/%d/%d", strings.TrimSpace(string(boot)), stat.Dev, stat.Ino), nil
}
