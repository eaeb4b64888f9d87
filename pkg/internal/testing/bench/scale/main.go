// Command scale times the plugin beside kubectl on a large cluster.
// docs/performance.md has the figures. Memory is measured on Linux only.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

type settings struct {
	runs  int
	watch time.Duration
	keep  bool
}

func main() {
	var s settings
	flag.IntVar(&s.runs, "runs", 9, "timed runs of each command")
	flag.DurationVar(&s.watch, "watch", time.Minute, "how long to load watch with renewals")
	flag.BoolVar(&s.keep, "keep", false, "keep the full cluster until interrupted, for profiling")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for _, size := range []size{tenth, full} {
		if err := run(ctx, size, s); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			stop()
			os.Exit(1) //nolint:gocritic // stop has just been called.
		}
	}
}

func run(ctx context.Context, size size, s settings) error {
	cluster, err := lab.Start(ctx, lab.Options{Log: os.Stderr})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	b := bench{Cluster: cluster, size: size}
	if b.plugin, err = lab.BuildPlugin(ctx, cluster.Dir); err != nil {
		return err
	}
	fmt.Printf("\n%s\n\n", size)
	if err := b.fill(ctx); err != nil {
		return err
	}
	if err := b.timeCommands(ctx, s.runs); err != nil || size != full {
		return err
	}
	if err := b.loadWatch(ctx, s.watch); err != nil {
		return err
	}
	if s.keep {
		fmt.Println("export KUBECONFIG=" + cluster.Kubeconfig)
		<-ctx.Done()
	}
	return nil
}

type bench struct {
	*lab.Cluster
	size   size
	plugin string
}
