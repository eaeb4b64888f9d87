//go:build unix

package lab

import "syscall"

// StallEtcd stops etcd's process until resume is called. The API server stays up,
// and its consistent reads and its writes block.
func (c *Cluster) StallEtcd() (resume func(), err error) {
	process := c.etcd.cmd.Process
	return func() { _ = process.Signal(syscall.SIGCONT) }, process.Signal(syscall.SIGSTOP) // It may have exited by then.
}
