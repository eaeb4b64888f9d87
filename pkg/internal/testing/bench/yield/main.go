// Command yield measures ways of stepping a leader down, on stock client-go
// candidates that record their own terms. docs/design/performance.md has the figures.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/render"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	policy "github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

func main() {
	elections := flag.Int("elections", 40, "elections for each row")
	only := flag.String("only", "", `run only the rows whose action begins with this; "policy" measures the steering policy`)
	atOnce := flag.Int("parallel", 5, "rows that run at the same time; they mostly wait")
	flag.Parse()
	if err := run(*elections, *atOnce, *only); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(elections, atOnce int, only string) error {
	if elections < 1 || atOnce < 1 {
		return errors.New("-elections and -parallel must be at least 1")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	cluster, err := lab.Start(ctx, lab.Options{Log: os.Stderr})
	if err != nil {
		return err
	}
	defer cluster.Stop()
	b := bench{Cluster: cluster, settingUp: new(sync.Mutex)}
	if b.plugin, err = lab.BuildPlugin(ctx, cluster.Dir); err != nil {
		return err
	}

	usual := lab.DefaultTimings()
	tight := lab.Timings{LeaseDuration: 15 * time.Second, RenewDeadline: 14 * time.Second, RetryPeriod: 5 * time.Second}
	short := lab.Timings{LeaseDuration: 8 * time.Second, RenewDeadline: 7 * time.Second, RetryPeriod: 4 * time.Second}
	table := [][]render.Cell{render.Cells("ACTION", "TIMINGS", "MOVED", "TWO LEADERS", "LONGEST OVERLAP", "NO LEADER, MEDIAN", "WORST", "EXIT 0", "WITHIN THE PLAN")}
	// The policy would steer a plain yield too, so those rows come before it.
	for _, rows := range [][]row{
		{{yielding, usual}, {yielding, tight}, {yieldingTo, usual}, {backdating, usual}, {clearing, usual}, {deleting, usual}, {killing, usual}},
		{{steering, usual}, {steering, tight}, {steering, short}, {steeringFast, usual}, {steeringKilled, usual}},
	} {
		rows = slices.DeleteFunc(rows, func(r row) bool { return !strings.HasPrefix(string(r.action), only) })
		cells, err := b.measureAll(ctx, rows, elections, atOnce)
		if err != nil {
			return err
		}
		table = append(table, cells...)
	}
	if len(table) > 1 {
		if err := render.Table(os.Stdout, render.Palette{}, table); err != nil {
			return err
		}
	}
	if only == "" || only == "policy" {
		return b.printPolicyCost(ctx)
	}
	return nil
}

// measureAll returns a line of the table for each row. All or none must be steered.
func (b bench) measureAll(ctx context.Context, rows []row, elections, atOnce int) ([][]render.Cell, error) {
	if len(rows) > 0 && rows[0].action.steered() {
		if err := b.InstallSteering(ctx, policy.Policy()); err != nil {
			return nil, err
		}
	}
	lines := make([][]render.Cell, len(rows))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, r := range rows {
		group.Go(func() error {
			fmt.Fprintf(os.Stderr, "%s at %s, %d elections\n", r.action, r.timings, elections)
			t, err := b.measure(ctx, r, elections)
			moved, succeeded, inTime := fmt.Sprintf("%d of %d", t.moved, elections), "-", "-"
			if r.action == steeringKilled {
				moved, inTime = "-", fmt.Sprintf("%d of %d blocked", t.inTime, t.blocked)
			} else if r.action.yields() {
				succeeded = strconv.Itoa(t.succeeded)
			}
			lines[i] = render.Cells(string(r.action), r.timings.String(), moved,
				strconv.Itoa(len(t.overlaps)), quantile(t.overlaps, 1), quantile(t.gaps, 0.5), quantile(t.gaps, 1), succeeded, inTime)
			return err
		})
	}
	return lines, group.Wait()
}

func quantile(values []time.Duration, q float64) string {
	if len(values) == 0 {
		return "-"
	}
	slices.Sort(values)
	return fmt.Sprintf("%.1f s", values[min(int(q*float64(len(values))), len(values)-1)].Seconds())
}
