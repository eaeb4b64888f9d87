// Command scale times the plugin beside kubectl on a large cluster.
// docs/design/performance.md has the figures. Memory is measured on Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

type settings struct {
	runs  int
	watch time.Duration
	keep  bool
	only  string
	// baseline is the path of another build of the plugin, if there is one to compare with.
	baseline string
}

// part is one cluster, and what is measured on it.
type part struct {
	name      string
	size      size
	largePods bool
	measure   func(bench, context.Context, settings) error
}

func main() {
	var s settings
	flag.IntVar(&s.runs, "runs", 9, "timed runs of each command")
	flag.DurationVar(&s.watch, "watch", time.Minute, "how long to load watch with renewals; 0 to leave that out")
	flag.BoolVar(&s.keep, "keep", false, "keep each cluster until interrupted, for profiling")
	flag.StringVar(&s.only, "only", "", "run only this part: fleet, tenth, full or large-pods")
	flag.StringVar(&s.baseline, "baseline", "", "path of an older build of the plugin, to run in turn with this one")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, p := range []part{
		{"fleet", small, false, bench.timeFleet},
		{"tenth", tenth, false, bench.timeCommands},
		{"full", full, false, bench.timeCommands},
		{"large-pods", full, true, bench.timeCommands},
	} {
		if s.only != "" && s.only != p.name {
			continue
		}
		if err := run(ctx, p, s); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			stop()
			os.Exit(1) //nolint:gocritic // stop has just been called.
		}
	}
}

func run(ctx context.Context, p part, s settings) error {
	cluster, err := lab.Start(ctx, lab.Options{Log: os.Stderr})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	b := bench{Cluster: cluster, part: p, baseline: s.baseline}
	if b.plugin, err = lab.BuildRelease(ctx, cluster.Dir); err != nil {
		return err
	}

	for _, program := range []*string{&b.plugin, &b.baseline} {
		if *program, err = copyOf(*program, cluster.Dir); err != nil {
			return err
		}
	}

	fmt.Printf("\n%s: %s\n", p.name, p.size)
	if err := b.fill(ctx); err != nil {
		return err
	}
	if err := b.describePods(ctx); err != nil {
		return err
	}
	if err := p.measure(b, ctx, s); err != nil {
		return err
	}
	if p.size == full {
		if err := b.loadAutoRelease(ctx); err != nil {
			return err
		}
	}
	if p.name == "full" && s.watch > 0 {
		// Not with the baseline too: this leaves holders that are no pods, so a second run would differ.
		if err := b.loadWatch(ctx, s.watch); err != nil {
			return err
		}
	}
	if s.keep {
		fmt.Println("export KUBECONFIG=" + cluster.Kubeconfig)
		<-ctx.Done()
	}
	return nil
}

// copyOf copies a program, if there is one, into a new folder in dir. How a file came into the
// page cache decides how much of it counts as a process's memory: up to 16 MiB more or less.
func copyOf(program, dir string) (string, error) {
	if program == "" {
		return "", nil
	}
	dir, err := os.MkdirTemp(dir, "program")
	if err != nil {
		return "", err
	}
	return filepath.Join(dir, filepath.Base(program)), exec.Command("cp", program, dir).Run()
}

type bench struct {
	*lab.Cluster
	part
	plugin, baseline string
}
