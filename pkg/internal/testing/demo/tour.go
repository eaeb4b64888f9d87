package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// tour runs the real plugin through the real kubectl.
type tour struct {
	scene
	bin string
}

func (t tour) command(ctx context.Context, line string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, t.Binaries.Path("kubectl"), append([]string{"leader"}, strings.Fields(line)...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+t.Kubeconfig, "KUBERC=off", "PATH="+t.bin)
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.Dir, os.Stdout, os.Stderr
	return cmd
}

func announce(comment, line string) { fmt.Printf("\n# %s\n$ kubectl leader %s\n", comment, line) }

// step is a command, and the exit status that it is expected to have.
type step struct {
	comment, line string
	status        int
}

func (t tour) show(ctx context.Context, steps ...step) error {
	for _, s := range steps {
		announce(s.comment, s.line)
		cmd := t.command(ctx, s.line)
		if err := cmd.Run(); cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != s.status {
			return errors.Join(fmt.Errorf("kubectl leader %s did not exit with %d", s.line, s.status), err)
		}
	}
	return nil
}

func (t tour) run(ctx context.Context) error {
	if err := t.show(ctx,
		step{"Who leads?", "ls -A", 0},
		step{"What is wrong, and what to do about it?", "doctor -n billing", 2},
	); err != nil {
		return err
	}

	const recording, watchLine = "watch.jsonl", "watch -A --record watch.jsonl"
	announce("Meanwhile, in another terminal:", watchLine)
	var seen bytes.Buffer
	watch := t.command(ctx, watchLine)
	watch.Stdout = &seen
	if err := watch.Start(); err != nil {
		return err
	}
	err := awaitContent(ctx, filepath.Join(t.Dir, recording))
	if err == nil {
		t.oldLedger.Stop()
		fmt.Println("\n# The old side of the split brain, ledger-v1, is stopped.")
		err = t.show(ctx,
			step{"Step a stock client-go leader down", "yield cart -n shop --yes", 0},
			step{"A leader that uses pkg/elect hands over at once", "yield deploy/example-reloader -n shop --yes", 0},
		)
	}
	if err := errors.Join(err, watch.Process.Signal(os.Interrupt), watch.Wait()); err != nil {
		return err
	}
	fmt.Printf("\n# What watch printed\n%s", &seen)
	return t.show(ctx, step{"The same, for a post-mortem", "timeline " + recording, 0}, step{"And now?", "ls -A", 0})
}

// awaitContent waits until something has been written to a file.
func awaitContent(ctx context.Context, path string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return wait.PollUntilContextCancel(ctx, 50*time.Millisecond, true, func(context.Context) (bool, error) {
		info, err := os.Stat(path)
		return err == nil && info.Size() > 0, nil
	})
}
