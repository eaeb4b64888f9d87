package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/show/report"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

type action string

const (
	yielding   action = "yield"
	yieldingTo action = "yield --to"
	backdating action = "backdate renewTime"
	clearing   action = "clear the holder"
	deleting   action = "delete the Lease"
	killing    action = "kill the leader"

	steering     action = "steer --to"
	steeringFast action = "steer --to --fast"
	// steeringKilled kills yield at a random instant. Half of the runs have --fast, and
	// half have a dead target.
	steeringKilled action = "steer, killed"
)

func (a action) steered() bool { return a == steering || a == steeringFast || a == steeringKilled }

func (a action) chooses() bool { return a == yieldingTo || a.steered() }

func (a action) yields() bool { return a == yielding || a.chooses() }

type row struct {
	action  action
	timings lab.Timings
}

// tally is what came of a row's elections.
type tally struct {
	// moved counts those that another pod won; if one was chosen, that one.
	moved     int
	succeeded int
	// blocked counts the killed runs that had written, and inTime those of them that had
	// a leader again within the time that their plan stated.
	blocked, inTime int
	// overlaps has the longest of each election that had one.
	overlaps, gaps []time.Duration
}

type bench struct {
	*lab.Cluster
	plugin string
	// settingUp lets one row at a time start its pods.
	settingUp *sync.Mutex
}

// measure runs a row's elections side by side. The actions are spread over several
// retry periods, so that they meet the leaders at every point of their cycle.
func (b bench) measure(ctx context.Context, r row, elections int) (t tally, err error) {
	fleets, err := b.startFleets(ctx, r, elections)
	for _, fleet := range fleets {
		defer fleet.Stop()
	}
	if err != nil {
		return t, err
	}

	period := r.timings.RetryPeriod
	spread := min(7*period, (15 * time.Second).Truncate(period))
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, fleet := range fleets {
		group.Go(func() error {
			sleep(ctx, 2*period+spread*time.Duration(i)/time.Duration(elections))
			leader, err := fleet.WaitForLeader(ctx)
			if err != nil {
				return err
			}
			target := fleet.Standbys()[i%2]
			var (
				actErr error
				stated time.Duration
			)
			if r.action != steeringKilled {
				actErr = b.act(ctx, r.action, fleet, leader, target.Name)
			} else if stated, err = b.killYield(ctx, fleet, target, i); err != nil {
				return err
			}
			if actErr != nil {
				fmt.Fprintln(os.Stderr, actErr)
			}
			// Long enough for a takeover, and then for the old leader to notice.
			window, cancel := context.WithTimeout(ctx, 2*r.timings.LeaseDuration+stated)
			defer cancel()
			successor, err := fleet.WaitForSuccessor(window, leader)
			for err == nil && fleet.Terms.All()[0].Open() && window.Err() == nil {
				sleep(window, 100*time.Millisecond)
			}

			mu.Lock()
			defer mu.Unlock()
			if actErr == nil {
				t.succeeded++
			}
			if err == nil && successor.Name != leader.Name && (!r.action.chooses() || successor.Name == target.Name) {
				t.moved++
			}
			if first := fleet.Terms.All()[0]; r.action == steeringKilled && (err == nil || !first.Open()) {
				if t.blocked++; err == nil && successor.Term.Start.Sub(first.End) <= stated {
					t.inTime++
				}
			}
			t.add(fleet.Terms)
			return ctx.Err()
		})
	}
	err = group.Wait()
	return t, err
}

// startFleets also returns those that it started before an error.
func (b bench) startFleets(ctx context.Context, r row, elections int) (fleets []*lab.Fleet, err error) {
	b.settingUp.Lock()
	defer b.settingUp.Unlock()
	namespace, err := b.NewNamespace(ctx, "bench")
	if err != nil {
		return nil, err
	}
	options := lab.FleetOptions{Namespace: namespace, Timings: r.timings}
	if r.action == yieldingTo {
		options.Identity = lab.PodName
	} else if r.action.steered() {
		options.StartUp = lab.UsualStartUp
	}
	for i := range elections {
		options.Lock = fmt.Sprintf("app%d", i)
		fleet, err := b.StartFleet(ctx, options)
		if err != nil {
			return fleets, err
		}
		fleets = append(fleets, fleet)
	}
	return fleets, nil
}

func (t *tally) add(terms *lab.Terms) {
	var longest time.Duration
	for _, overlap := range terms.Overlaps() {
		longest = max(longest, overlap.Duration)
	}
	if longest > 0 {
		t.overlaps = append(t.overlaps, longest)
	}
	for _, gap := range terms.Gaps() {
		t.gaps = append(t.gaps, gap.Duration)
	}
}

func (b bench) act(ctx context.Context, a action, fleet *lab.Fleet, leader lab.Leader, target string) error {
	leases := b.Client.CoordinationV1().Leases(fleet.Namespace)
	patch := func(spec string) error {
		_, err := leases.Patch(ctx, fleet.Lock, types.MergePatchType, []byte(`{"spec":`+spec+`}`), metav1.PatchOptions{})
		return err
	}
	var flags []string
	switch a {
	case backdating:
		return patch(`{"renewTime":"2020-01-01T00:00:00.000000Z"}`)
	case clearing:
		return patch(`{"holderIdentity":""}`)
	case deleting:
		return leases.Delete(ctx, fleet.Lock, metav1.DeleteOptions{})
	case killing:
		leader.Kill()
		return nil
	case yieldingTo, steering:
		flags = []string{"--to", target}
	case steeringFast:
		flags = []string{"--to", target, "--fast"}
	case yielding, steeringKilled:
	}
	if output, err := b.yield(ctx, fleet, flags...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w:\n%s", err, output)
	}
	return nil
}

// yield returns a command that is killed when ctx ends.
func (b bench) yield(ctx context.Context, fleet *lab.Fleet, flags ...string) *exec.Cmd {
	return exec.CommandContext(ctx, b.plugin, append([]string{"yield", fleet.Lock, "-n", fleet.Namespace, "--kubeconfig", b.Kubeconfig, "--yes"}, flags...)...)
}

// killYield is the nth run of steeringKilled. It returns the longest time without a leader
// that the plan stated.
func (b bench) killYield(ctx context.Context, fleet *lab.Fleet, target *lab.Pod, n int) (time.Duration, error) {
	flags := []string{"--to", target.Name, fmt.Sprintf("--fast=%t", n/2%2 == 0)}
	if n%2 == 0 {
		target.Stop()
	}
	output, err := b.yield(ctx, fleet, append(flags, "--dry-run", "-o", "json")...).Output()
	var plans report.List[report.Yield]
	if err = cmp.Or(err, json.Unmarshal(output, &plans)); err != nil {
		return 0, fmt.Errorf("plan for %s: %w", fleet.Lock, err)
	}
	estimate := plans.Items[0].Estimate
	life, cancel := context.WithTimeout(ctx, rand.N(time.Duration(estimate.CommandSeconds)*time.Second))
	defer cancel()
	_ = b.yield(life, fleet, flags...).Run() // The electors' terms say what came of it.
	return time.Duration(estimate.LongestNoWorkSeconds) * time.Second, nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
