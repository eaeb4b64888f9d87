package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"syscall"
)

// childSpec describes an operating-system process.
type childSpec struct {
	path     string
	args     []string
	env      []string
	hostname string    // honoured where CanSetHostname
	logPath  string    // receives stdout and stderr
	output   io.Writer // if set, receives them too
}

// child is a running process. On Linux it cannot outlive this one.
type child struct {
	spec   childSpec
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // valid once exited is closed
}

func startChild(spec childSpec) (*child, error) {
	log, err := os.OpenFile(spec.logPath, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.path, err)
	}
	cmd := childCommand(spec)
	cmd.Env = append(inheritedEnv(), spec.env...)
	cmd.Stdout = log
	if spec.output != nil {
		cmd.Stdout = io.MultiWriter(log, spec.output)
	}
	cmd.Stderr = cmd.Stdout

	c := &child{spec: spec, cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends,
		// so that thread is reserved for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.exited)
		defer log.Close()
		err := cmd.Start()
		started <- err
		if err == nil {
			c.err = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		return nil, fmt.Errorf("start %s: %w", spec.path, err)
	}
	return c, nil
}

// inheritedEnv is the little that children get of this process's environment.
// The rest could point them at the user's own cluster, or reconfigure etcd.
func inheritedEnv() []string {
	var env []string
	for _, name := range []string{"PATH", "TMPDIR", "TEMP", "SYSTEMROOT"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// terminate asks the process to exit, or kills it where there is no SIGTERM.
func (c *child) terminate() {
	if err := c.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		c.kill()
	}
}

// kill returns once the process is gone.
func (c *child) kill() {
	_ = c.cmd.Process.Kill() // fails only if it has exited already
	<-c.exited
}

// await returns once ready succeeds. If the process exits or ctx ends first, it
// leaves the process dead and reports the end of its log.
func (c *child) await(ctx context.Context, ready func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-c.exited:
			cancel(fmt.Errorf("it exited (%s)", c.cmd.ProcessState))
		case <-ctx.Done():
		}
	}()
	err := retry(ctx, ready)
	if err == nil {
		return nil
	}
	c.kill()
	log := logTail(c.spec.logPath)
	if strings.Contains(log, "address already in use") {
		err = errPortTaken
	}
	return fmt.Errorf("%s did not become ready: %w\n%s", c.spec.path, err, log)
}

var errPortTaken = errors.New("its port was taken")

func logTail(path string) string {
	content, err := os.ReadFile(path)
	if err != nil {
		return err.Error()
	}
	return lastLines(string(content))
}

// lastLines returns as much of the end of text as suits an error message.
func lastLines(text string) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-15):], "\n")
}
