// Package clitest runs the plugin's commands in tests: in the test's own process,
// where the race detector sees them, or as the real binary, which can be killed.
package clitest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/cli-runtime/pkg/genericiooptions"

	"github.com/kubectl-leader/kubectl-leader/pkg/cli"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
)

// Plugin runs commands with one kubeconfig, and never with the user's own.
type Plugin struct {
	T testing.TB
	// Kubeconfig is empty for none.
	Kubeconfig string
	// Binary, if set, is run as a process. See lab.BuildPlugin.
	Binary string
	Stdin  string
}

// Command is a run of the plugin, which is interrupted when its test ends.
type Command struct {
	t         testing.TB
	args      []string
	out, err  buffer
	interrupt func()
	process   *os.Process
	done      chan struct{}
	status    int
}

// Run runs a command to its end.
func (p Plugin) Run(args ...string) *Command {
	p.T.Helper()
	return p.Start(args...).Wait()
}

// Start starts a command.
func (p Plugin) Start(args ...string) *Command {
	p.T.Helper()
	kubeconfig := p.Kubeconfig
	if kubeconfig == "" {
		kubeconfig = os.DevNull
	}
	c := &Command{t: p.T, args: args, done: make(chan struct{})}
	var run func() int
	if p.Binary == "" {
		ctx, cancel := context.WithCancel(context.Background())
		c.interrupt = cancel
		run = func() int {
			return cli.Run(ctx, append([]string{"kubectl-leader", "--kubeconfig=" + kubeconfig}, args...),
				genericiooptions.IOStreams{In: strings.NewReader(p.Stdin), Out: &c.out, ErrOut: &c.err})
		}
	} else {
		cmd := exec.Command(p.Binary, args...)
		cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = []string{"KUBECONFIG=" + kubeconfig}, strings.NewReader(p.Stdin), &c.out, &c.err
		if err := cmd.Start(); err != nil {
			p.T.Fatal(err)
		}
		c.process, c.interrupt = cmd.Process, func() { _ = cmd.Process.Signal(os.Interrupt) }
		run = func() int {
			_ = cmd.Wait() // The status says it all.
			return cmd.ProcessState.ExitCode()
		}
	}
	go func() {
		defer close(c.done)
		c.status = run()
	}()
	p.T.Cleanup(func() { c.Interrupt() })
	return c
}

// Wait waits for the command to end.
func (c *Command) Wait() *Command {
	c.t.Helper()
	select {
	case <-c.done:
	case <-time.After(2 * labtest.Patience):
		c.t.Fatalf("still running: %s", c)
	}
	return c
}

// Interrupt is Ctrl-C, and waits for the end.
func (c *Command) Interrupt() *Command {
	c.t.Helper()
	c.interrupt()
	return c.Wait()
}

// Kill is SIGKILL, for a Binary, and waits for the end.
func (c *Command) Kill() *Command {
	c.t.Helper()
	_ = c.process.Kill() // It may have ended already.
	return c.Wait()
}

// Signal sends a signal to a Binary.
func (c *Command) Signal(signal os.Signal) {
	c.t.Helper()
	if err := c.process.Signal(signal); err != nil {
		c.t.Fatal(err)
	}
}

// Stdout returns what has been printed so far.
func (c *Command) Stdout() string { return c.out.String() }

// Stderr returns what has been printed there so far.
func (c *Command) Stderr() string { return c.err.String() }

// Status returns the exit status, once there is one.
func (c *Command) Status() int {
	c.t.Helper()
	return c.Wait().status
}

func (c *Command) String() string {
	return fmt.Sprintf("kubectl leader %s\n--- stdout\n%s--- stderr\n%s", strings.Join(c.args, " "), c.Stdout(), c.Stderr())
}

// Exits ends the test unless the command ends with this status.
func (c *Command) Exits(status int) *Command {
	c.t.Helper()
	if got := c.Status(); got != status {
		c.t.Fatalf("exit status %d, want %d: %s", got, status, c)
	}
	return c
}

// Match returns an error unless each regular expression matches stdout or stderr.
// ^ and $ match at lines.
func (c *Command) Match(patterns ...string) error {
	for _, pattern := range patterns {
		if re := regexp.MustCompile("(?m)" + pattern); !re.MatchString(c.Stdout()) && !re.MatchString(c.Stderr()) {
			return fmt.Errorf("nothing matches %q: %s", pattern, c)
		}
	}
	return nil
}

// Says fails the test unless the patterns Match.
func (c *Command) Says(patterns ...string) *Command {
	c.t.Helper()
	if err := c.Match(patterns...); err != nil {
		c.t.Error(err)
	}
	return c
}

// NeverSays fails the test if any of the patterns matches.
func (c *Command) NeverSays(patterns ...string) *Command {
	c.t.Helper()
	for _, pattern := range patterns {
		if c.Match(pattern) == nil {
			c.t.Errorf("something matches %q: %s", pattern, c)
		}
	}
	return c
}

// Await waits until the patterns Match.
func (c *Command) Await(patterns ...string) *Command {
	c.t.Helper()
	labtest.Eventually(c.t, func(context.Context) error {
		select {
		case <-c.done:
			if err := c.Match(patterns...); err != nil {
				c.t.Fatal(errors.Join(errors.New("the command has ended"), err))
			}
		default:
		}
		return c.Match(patterns...)
	})
	return c
}

// JSON decodes the stdout of a command that has ended.
func JSON[T any](c *Command) (value T) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.Wait().Stdout()), &value); err != nil {
		c.t.Fatalf("%v: %s", err, c)
	}
	return value
}

type buffer struct {
	mu   sync.Mutex
	data bytes.Buffer
}

func (b *buffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.Write(p)
}

func (b *buffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.data.String()
}
