package lab

import (
	"os"
	"os/exec"
	"strings"
	"syscall"
)

// CanSetHostname reports whether a [Process] gets its pod's hostname. That takes
// Linux, hostname(1), and the right to make a UTS namespace. Otherwise all
// processes see the machine's hostname, and identities made from it name no pod.
func CanSetHostname() bool {
	const probe = "lab-probe"
	out, err := commandWithHostname(probe, "hostname").Output()
	return err == nil && strings.TrimSpace(string(out)) == probe
}

func childCommand(spec childSpec) *exec.Cmd {
	if spec.hostname != "" && CanSetHostname() {
		return commandWithHostname(spec.hostname, spec.path, spec.args...)
	}
	return boundCommand(spec.path, spec.args...)
}

// boundCommand dies with this process. It has a session of its own, so that
// Ctrl-C reaches only this process, which then stops things in order. Linux also
// shares the CPU by session, so a test's many clients cannot starve its server.
func boundCommand(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setsid: true}
	return cmd
}

// commandWithHostname goes through a shell, because Go cannot run code between
// clone and exec. The shell starts only inside the new namespace, so it cannot
// rename the machine.
func commandWithHostname(hostname, path string, args ...string) *exec.Cmd {
	cmd := boundCommand("/bin/sh", append([]string{"-c", `hostname "$0" && exec "$@"`, hostname, path}, args...)...)
	cmd.SysProcAttr.Cloneflags = syscall.CLONE_NEWUTS
	if os.Geteuid() != 0 {
		cmd.SysProcAttr.Cloneflags |= syscall.CLONE_NEWUSER
		cmd.SysProcAttr.UidMappings = []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}}
		cmd.SysProcAttr.GidMappings = []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}}
	}
	return cmd
}
