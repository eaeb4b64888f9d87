package nodelab

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// daemon is a process that runs until it is stopped, or the namespaces end.
type daemon struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// startDaemon starts cmd, which writes to NAME.log among the results.
func startDaemon(name string, cmd *exec.Cmd) (*daemon, error) {
	d := &daemon{cmd: cmd, log: filepath.Join(Results, name+".log"), exited: make(chan struct{})}
	log, err := os.OpenFile(d.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return nil, err
	}
	defer func() { _ = log.Close() }() // The process has its own descriptor.
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Setsid = true // Linux shares the CPU by session.
	if err := cmd.Start(); err != nil {
		return nil, fmt.Errorf("start %s: %w", name, err)
	}
	go func() {
		defer close(d.exited)
		_ = cmd.Wait() // The log says why it ended.
	}()
	return d, nil
}

func (d *daemon) stop() {
	_ = d.cmd.Process.Kill() // fails only if it has exited already
	<-d.exited
}

// await returns once ready succeeds, or the daemon has exited.
func (d *daemon) await(ctx context.Context, ready func() error) error {
	for {
		err := ready()
		if err == nil {
			return nil
		}
		select {
		case <-time.After(200 * time.Millisecond):
		case <-d.exited:
			return fmt.Errorf("a program exited (%s): see %s", d.cmd.ProcessState, Outside(d.log))
		case <-ctx.Done():
			return fmt.Errorf("%w: %w: see %s", context.Cause(ctx), err, Outside(d.log))
		}
	}
}

// run runs a command to its end, and puts what it printed in the error.
func run(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, output)
	}
	return nil
}
