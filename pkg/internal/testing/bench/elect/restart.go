package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// slowRestarts is how many restarts to measure of those that take a whole lease.
const slowRestarts = 3

// runReplica is the process that is killed. It prints a line when its work begins.
func runReplica(ctx context.Context, name, identityFile string) error {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return err
	}
	elector, err := elect.New(config, elect.Options{Name: name, IdentityFile: identityFile})
	if err != nil {
		return err
	}
	return elector.Run(ctx, func(ctx context.Context) error {
		fmt.Println("working")
		<-ctx.Done()
		return nil
	})
}

// restarter runs one pod's container as a real process, again and again.
type restarter struct {
	cluster            *lab.Cluster
	namespace          string
	name, identityFile string
}

// start returns once the process works.
func (r restarter) start(ctx context.Context) (*exec.Cmd, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(ctx, self, "-replica", r.name, "-identity-file", r.identityFile)
	cmd.Env = []string{"KUBECONFIG=" + r.cluster.Kubeconfig, "POD_NAMESPACE=" + r.namespace, "POD_NAME=replica"}
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, err
	}
	if _, err := bufio.NewReader(out).ReadString('\n'); err != nil {
		return nil, fmt.Errorf("the replica ended before it led: %w", errors.Join(err, cmd.Wait()))
	}
	return cmd, nil
}

func kill(cmd *exec.Cmd) {
	_ = cmd.Process.Kill() // Fails only if it has ended already.
	_ = cmd.Wait()         // Reports the signal.
}

// measure returns n times from a SIGKILL to the next process's work.
func (r restarter) measure(ctx context.Context, n int) (times []time.Duration, err error) {
	cmd, err := r.start(ctx)
	for err == nil && len(times) < n {
		pause(ctx, 100*time.Millisecond) // Its Event is recorded meanwhile.
		killed := time.Now()
		kill(cmd)
		cmd, err = r.start(ctx)
		times = append(times, time.Since(killed))
	}
	if err == nil {
		kill(cmd)
	}
	return times, err
}

func measureRestarts(ctx context.Context, cluster *lab.Cluster, n int, out io.Writer) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	namespace, err := cluster.NewNamespace(ctx, "bench")
	if err != nil {
		return err
	}
	fmt.Fprintln(out, "\n| One process, restarted at once | Restarts | SIGKILL to work, median | Worst |")
	fmt.Fprintln(out, "|---|---|---|---|")
	for _, row := range []struct {
		title, name, identityFile string
		restarts                  int
	}{
		{"without `IdentityFile`", "plain", "", slowRestarts},
		{"with `IdentityFile`", "fast", filepath.Join(cluster.Dir, "identity"), n},
	} {
		times, err := restarter{cluster, namespace, row.name, row.identityFile}.measure(ctx, row.restarts)
		if err != nil {
			return fmt.Errorf("restarts %s: %w", row.title, err)
		}
		median, worst := medianAndWorst(times)
		fmt.Fprintf(out, "| %s | %d | %s | %s |\n", row.title, row.restarts, show(median), show(worst))
	}
	return nil
}
