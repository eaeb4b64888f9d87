package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
)

type command struct {
	// line begins with "kubectl leader" for the plugin, and "baseline leader" for its older build.
	line string
	// peer is the command that it is compared with.
	peer  *command
	times []time.Duration
}

func (b bench) start(ctx context.Context, line, kubeconfig string) *exec.Cmd {
	program, args := b.Binaries.Path("kubectl"), strings.Fields(line)[1:]
	if args[0] == "leader" {
		program, args = b.plugin, args[1:]
	}
	if strings.HasPrefix(line, "baseline") {
		program = b.baseline
	}
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "KUBECACHEDIR=" + filepath.Join(b.Dir, "cache"), "HOME=" + b.Dir}
	cmd.Stderr = os.Stderr
	return cmd
}

// takeTurns runs the commands in turn, so that noise falls on all alike. A first round
// warms the caches, kubectl's of discovery too.
func (b bench) takeTurns(ctx context.Context, commands []*command, kubeconfig string, runs int) error {
	random := rand.New(rand.NewPCG(1, 1))
	for round := range runs + 1 {
		// In a fixed order, the server's garbage collection falls on the same commands each time.
		for _, i := range random.Perm(len(commands)) {
			c := commands[i]
			began := time.Now()
			if err := b.start(ctx, c.line, kubeconfig).Run(); err != nil {
				return fmt.Errorf("%s: %w", c.line, err)
			}
			if round > 0 {
				c.times = append(c.times, time.Since(began))
			}
		}
	}
	return nil
}

// withBaseline follows each command of the plugin with the same one of the baseline, if
// that has it. The ratio of such a row is to the row above it.
func (b bench) withBaseline(commands []*command) (all []*command) {
	for _, c := range commands {
		all = append(all, c)
		rest, isPlugin := strings.CutPrefix(c.line, "kubectl leader ")
		if isPlugin && b.baseline != "" && exec.Command(b.baseline, strings.Fields(rest)[0], "--help").Run() == nil {
			all = append(all, &command{line: "baseline leader " + rest, peer: c})
		}
	}
	return all
}

// figures returns the command, its median time, and the ratio of that to its peer's.
func (c *command) figures() []string {
	median := quantile(c.times, 0.5)
	return []string{c.line, median.Round(time.Millisecond).String(), fmt.Sprintf("%.2f", median.Seconds()/quantile(cmp.Or(c.peer, c).times, 0.5).Seconds())}
}

func (b bench) timeCommands(ctx context.Context, s settings) error {
	one := appName(0) + "-" + namespaceName(7) + " -n " + namespaceName(7)
	all, single := &command{line: "kubectl get leases -A"}, &command{line: "kubectl get lease " + one}
	if b.largePods {
		all.line = "kubectl get leases,pods -A"
	}
	doctor := &command{line: "kubectl leader doctor -A", peer: all}
	commands := []*command{
		all,
		{line: "kubectl leader ls -A", peer: all},
		{line: "kubectl leader ls -A -o wide", peer: all},
		{line: "kubectl leader ls -A -o json", peer: all},
		doctor,
		{line: "kubectl leader audit -A", peer: doctor},
	}
	if !b.largePods {
		commands = append(commands,
			single,
			&command{line: "kubectl leader ls -n " + namespaceName(7), peer: single},
			&command{line: "kubectl leader who " + one, peer: single},
			&command{line: "kubectl leader describe " + one, peer: single},
		)
	}
	commands = b.withBaseline(commands)
	if err := b.takeTurns(ctx, commands, b.Kubeconfig, s.runs); err != nil {
		return err
	}

	table := [][]render.Cell{render.Cells("COMMAND", "MEDIAN", "RATIO", "MEMORY", "REQUESTS", "RECEIVED")}
	for _, c := range commands {
		cost, err := b.cost(ctx, c.line)
		if err != nil {
			return err
		}
		table = append(table, render.Cells(append(c.figures(), cost...)...))
	}
	return render.Table(os.Stdout, render.Palette{}, table)
}

// cost runs a command through a proxy, and returns its memory, requests and bytes.
func (b bench) cost(ctx context.Context, line string) ([]string, error) {
	proxy, err := b.StartProxy()
	if err != nil {
		return nil, err
	}
	defer proxy.Stop()
	if err := b.start(ctx, line, proxy.Kubeconfig).Run(); err != nil { // Discovery is cached by address.
		return nil, err
	}
	before := proxy.Traffic()
	const runs = 3 // The peak depends on when garbage is collected.
	var peaks [runs]int
	for i := range peaks {
		if peaks[i], err = b.peakMemory(ctx, line, proxy.Kubeconfig); err != nil {
			return nil, err
		}
	}
	slices.Sort(peaks[:])
	after := proxy.Traffic()
	return []string{
		fmt.Sprintf("%d MiB", peaks[runs/2]>>10), strconv.FormatInt((after.Requests-before.Requests)/runs, 10),
		fmt.Sprintf("%d KiB", (after.BytesToClients-before.BytesToClients)/runs>>10),
	}, nil
}

// peakMemory runs a command, and returns KiB. It also checks that a listing has traced every holder.
func (b bench) peakMemory(ctx context.Context, line, kubeconfig string) (peak int, err error) {
	var out bytes.Buffer
	cmd := b.start(ctx, line, kubeconfig)
	cmd.Stdout = &out
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	done := make(chan error)
	go func() { done <- cmd.Wait() }()
	// Not from rusage, which would include this process's memory before the exec.
	for running := true; running; {
		select {
		case err = <-done:
			running = false
		case <-time.After(time.Millisecond):
			peak = max(peak, memory(cmd.Process.Pid, "VmHWM"))
		}
	}
	if want := int(b.size)*leasesEach + int(b.size)*2/5; line == "kubectl leader ls -A" && (strings.Count(out.String(), " Held\n") != want || strings.ContainsAny(out.String(), "(_")) {
		return 0, fmt.Errorf("%s did not show %d held elections, each with its pod", line, want)
	}
	return peak, err
}

// memory returns a field of a process's status, in KiB, or 0.
func memory(pid int, field string) (kib int) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, rest, _ := strings.Cut(string(status), field+":")
	_, _ = fmt.Sscan(rest, &kib)
	return kib
}

func quantile(values []time.Duration, q float64) time.Duration {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[min(int(q*float64(len(values))), len(values)-1)]
}
