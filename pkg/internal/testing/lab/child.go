package lab

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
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
	spec     childSpec
	cmd      *exec.Cmd
	logStart int64 // earlier runs wrote the log up to here
	exited   chan struct{}
	err      error // valid once exited is closed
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
	if info, err := log.Stat(); err == nil {
		c.logStart = info.Size()
	}
	started := make(chan error)
	go func() {
		// Linux sends the parent-death signal when the forking thread ends,
		// so that thread is reserved for as long as the child lives.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(c.exited)
		defer func() { _ = log.Close() }()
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
	log := c.log()
	if strings.Contains(log, "address already in use") {
		err = errPortTaken
	}
	return fmt.Errorf("%s did not become ready: %w\n%s", c.spec.path, err, excerpt(log))
}

var errPortTaken = errors.New("its port was taken")

// log returns what this run has printed.
func (c *child) log() string {
	content, err := os.ReadFile(c.spec.logPath)
	if err != nil {
		return err.Error()
	}
	return string(content[min(c.logStart, int64(len(content))):])
}

// excerpt shortens a program's output for an error message. The cause is at the
// start if a usage text follows it, and otherwise at the end.
func excerpt(output string) string {
	const head, tail = 3, 12
	lines := strings.Split(strings.TrimSpace(output), "\n")
	if len(lines) > head+tail {
		lines = slices.Replace(lines, head, len(lines)-tail, "[...]")
	}
	return strings.Join(lines, "\n")
}
