// Command yield measures ways of stepping a leader down, on stock client-go
// candidates that record their own terms. docs/yield.md has the figures.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func main() {
	elections := flag.Int("elections", 40, "elections for each row")
	only := flag.String("only", "", "run only the rows whose action begins with this")
	flag.Parse()
	if err := run(*elections, *only); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(elections int, only string) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cluster, err := lab.Start(ctx, lab.Options{Log: os.Stderr})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	b := bench{Cluster: cluster}
	if b.plugin, err = lab.BuildPlugin(ctx, cluster.Dir); err != nil {
		return err
	}

	usual, tight := lab.DefaultTimings(), lab.Timings{LeaseDuration: 15 * time.Second, RenewDeadline: 14 * time.Second, RetryPeriod: 5 * time.Second}
	table := [][]render.Cell{render.Cells("ACTION", "TIMINGS", "MOVED", "TWO LEADERS", "LONGEST OVERLAP", "NO LEADER, MEDIAN", "WORST", "EXIT 0")}
	for _, row := range []row{
		{yielding, usual}, {yielding, tight}, {yieldingTo, usual}, {backdating, usual}, {clearing, usual}, {deleting, usual}, {killing, usual},
	} {
		if !strings.HasPrefix(string(row.action), only) {
			continue
		}
		fmt.Fprintf(os.Stderr, "%s at %s, %d elections\n", row.action, row.timings, elections)
		t, err := b.measure(ctx, row, elections)
		if err != nil {
			return err
		}
		succeeded := "-"
		if row.action == yielding || row.action == yieldingTo {
			succeeded = strconv.Itoa(t.succeeded)
		}
		table = append(table, render.Cells(string(row.action), row.timings.String(), fmt.Sprintf("%d of %d", t.moved, elections),
			strconv.Itoa(len(t.overlaps)), quantile(t.overlaps, 1), quantile(t.gaps, 0.5), quantile(t.gaps, 1), succeeded))
	}
	return render.Table(os.Stdout, render.Palette{}, table)
}

func quantile(values []time.Duration, q float64) string {
	if len(values) == 0 {
		return "-"
	}
	slices.Sort(values)
	return fmt.Sprintf("%.1f s", values[min(int(q*float64(len(values))), len(values)-1)].Seconds())
}
