package nodelab

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"
)

var errNotIsolated = errors.New("a kubelet would change this machine's sysctls and cgroups, so nodes run only under nodelab.Isolate")

// checkIsolated asks the kernel, not the environment, whether this process is
// where Isolate puts it.
func checkIsolated() error {
	ids, err := os.ReadFile("/proc/self/uid_map")
	if err != nil {
		return errors.Join(errNotIsolated, err)
	}
	if strings.Join(strings.Fields(string(ids)), " ") != fmt.Sprint(0, firstID, idCount) {
		return fmt.Errorf("%w: this process has other user ids than the lab's", errNotIsolated)
	}
	for _, kind := range []string{"mnt", "net", "uts", "ipc"} {
		if err := checkOwned(kind); err != nil {
			return fmt.Errorf("%w: the %s namespace is not the lab's: %w", errNotIsolated, kind, err)
		}
	}
	return nil
}

// checkOwned fails for a namespace that was made outside this user namespace: the
// kernel does not show its owner.
func checkOwned(kind string) error {
	const getOwner = 0xb701 // NS_GET_USERNS
	namespace, err := os.Open("/proc/self/ns/" + kind)
	if err != nil {
		return err
	}
	defer func() { _ = namespace.Close() }()
	owner, _, errno := syscall.Syscall(syscall.SYS_IOCTL, namespace.Fd(), getOwner, 0)
	if errno != 0 {
		return errno
	}
	return syscall.Close(int(owner))
}
