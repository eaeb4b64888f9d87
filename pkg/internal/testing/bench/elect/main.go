// Command elect measures failover in pkg/elect beside stock client-go, on a real
// control plane, at the default timings and with three replicas an election.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"syscall"
	"time"

	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func main() {
	elections := flag.Int("elections", 40, "number of concurrent elections in each row")
	replica := flag.String("replica", "", "run as one replica of the election with this name; the benchmark does that itself")
	identityFile := flag.String("identity-file", "", "that replica's IdentityFile")
	flag.Parse()
	klog.SetLogger(klog.Logger{})

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	var err error
	if *replica != "" {
		err = runReplica(ctx, *replica, *identityFile)
	} else {
		err = run(ctx, *elections, os.Stdout, os.Stderr)
	}
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, elections int, out, log io.Writer) error {
	if elections < 1 {
		return errors.New("-elections must be at least 1")
	}
	cluster, err := lab.Start(ctx, lab.Options{Log: log})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	server, err := cluster.Client.Discovery().ServerVersion()
	if err != nil {
		return err
	}

	fmt.Fprintf(out, "%d elections a row, timings %s, kube-apiserver %s, %d CPUs\n\n", elections, lab.DefaultTimings(), server, runtime.NumCPU())
	fmt.Fprintln(out, "| Event | Elector | No leader, median | Worst | Overlaps | Requests a minute, idle standby |")
	fmt.Fprintln(out, "|---|---|---|---|---|---|")
	for _, r := range []row{
		{"shutdown", "client-go", stockFleet, terminate, never},
		{"shutdown", "pkg/elect", electFleet, terminate, never},
		{"yield", "pkg/elect", electFleet, yield, soon},
		{"crash", "client-go", stockFleet, crash, soon},
		{"crash", "pkg/elect", electFleet, crash, soon},
	} {
		got, err := r.measure(ctx, cluster, elections)
		if err != nil {
			return fmt.Errorf("%s of %s: %w", r.event, r.elector, err)
		}
		median, worst := medianAndWorst(got.gaps)
		fmt.Fprintf(out, "| %s | %s | %s | %s | %d | %.1f |\n", r.event, r.elector, show(median), show(worst), got.overlaps, got.idleRate)
	}
	return measureRestarts(ctx, cluster, elections, out)
}

func medianAndWorst(times []time.Duration) (median, worst time.Duration) {
	slices.Sort(times)
	n := len(times)
	return (times[(n-1)/2] + times[n/2]) / 2, times[n-1]
}

func show(d time.Duration) string {
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.2f s", d.Seconds())
}
