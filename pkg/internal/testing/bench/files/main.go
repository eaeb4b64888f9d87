//go:build linux

// Command files measures the memory and time that ls -f takes for a large dump,
// beside those of decoding the same file as kubectl does, and doctor -f on a large
// log beside grep.
package main

import (
	"bytes"
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"
	"text/tabwriter"
	"time"

	"k8s.io/cli-runtime/pkg/resource"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func main() {
	megabytes := flag.Int("size", 500, "size of the JSON dump in MB; the YAML one has the same objects")
	logSize := flag.Int("log-size", 1024, "size of the log in MiB")
	peer := flag.String("peer", "", "only decode this file as kubectl does, and print the number of objects")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *peer != "" {
		stop()
		err = decodeAsKubectl(*peer)
	} else {
		err = compare(ctx, *megabytes*1e6, *logSize<<20)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

// decodeAsKubectl uses the builder behind kubectl's own -f.
func decodeAsKubectl(path string) error {
	objects := 0
	err := resource.NewLocalBuilder().Unstructured().Path(false, path).Flatten().Do().Visit(func(_ *resource.Info, err error) error {
		objects++
		return err
	})
	fmt.Println(objects)
	return err
}

func compare(ctx context.Context, size, logSize int) error {
	dir, err := os.MkdirTemp("", "bench-files-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	plugin, err := lab.BuildPlugin(ctx, dir)
	if err != nil {
		return err
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	formats, err := newFormats()
	if err != nil {
		return err
	}
	workloads := max(size/formats[0].workloadSize(), 1)
	fmt.Printf("%d pods and %d Leases; %s, %d CPUs\n", workloads*replicas, workloads, runtime.Version(), runtime.NumCPU())

	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, "DUMP\tREADER\tPEAK MEMORY\tCPU TIME\tELAPSED")
	for _, f := range formats {
		path := filepath.Join(dir, "dump."+f.name)
		if err := f.write(path, workloads); err != nil {
			return err
		}
		for _, r := range []struct {
			name    string
			command []string
			// The output must have want, so many times.
			want  string
			times int
		}{
			{"kubectl leader ls", []string{plugin, "ls", "-o", "wide", "-f", path}, "deployment/", workloads},
			{"kubectl's decoder", []string{self, "-peer", path}, fmt.Sprintln(workloads * (replicas + 1)), 1},
		} {
			output, cost, err := measure(ctx, r.command)
			if got := bytes.Count(output, []byte(r.want)); err == nil && got != r.times {
				err = fmt.Errorf("printed %q %d times, want %d", r.want, got, r.times)
			}
			if err != nil {
				return fmt.Errorf("%s on %s: %w", r.name, f.name, err)
			}
			fmt.Fprintf(table, "%s, %d MB\t%s\t%d MiB\t%.0f s\t%.0f s\n",
				f.name, workloads*f.workloadSize()/1e6, r.name, cost.peakKiB>>10, cost.cpu.Seconds(), cost.elapsed.Seconds())
		}
	}
	if err := compareOnLog(ctx, table, plugin, dir, logSize); err != nil {
		return err
	}
	return table.Flush()
}

type cost struct {
	peakKiB      int64
	cpu, elapsed time.Duration
}

func measure(ctx context.Context, command []string) ([]byte, cost, error) {
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Env = []string{"KUBECONFIG=" + os.DevNull}
	start := time.Now()
	output, err := cmd.CombinedOutput()
	if err != nil {
		return nil, cost{}, fmt.Errorf("%w: %.500s", err, output)
	}
	state := cmd.ProcessState
	return output, cost{
		peakKiB: state.SysUsage().(*syscall.Rusage).Maxrss,
		cpu:     state.UserTime() + state.SystemTime(),
		elapsed: time.Since(start),
	}, nil
}
