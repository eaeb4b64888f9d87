//go:build !linux

package lab

import "os/exec"

// CanSetHostname reports whether a [Process] gets its pod's hostname, which
// takes Linux. Here all processes see the machine's hostname, and identities
// made from it name no pod.
func CanSetHostname() bool { return false }

func childCommand(spec childSpec) *exec.Cmd {
	return exec.Command(spec.path, spec.args...)
}
