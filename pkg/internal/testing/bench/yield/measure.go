package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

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
)

type row struct {
	action  action
	timings lab.Timings
}

// tally is what came of a row's elections.
type tally struct {
	// moved counts those that another pod won; for yieldingTo, the chosen one.
	moved     int
	succeeded int
	// overlaps has the longest of each election that had one.
	overlaps, gaps []time.Duration
}

type bench struct {
	*lab.Cluster
	plugin string
}

// measure runs a row's elections side by side. The actions are spread over several
// retry periods, so that they meet the leaders at every point of their cycle.
func (b bench) measure(ctx context.Context, r row, elections int) (t tally, err error) {
	namespace, err := b.NewNamespace(ctx, "bench")
	if err != nil {
		return t, err
	}
	options := lab.FleetOptions{Namespace: namespace, Timings: r.timings}
	if r.action == yieldingTo {
		options.Identity = lab.PodName
	}
	fleets := make([]*lab.Fleet, elections)
	for i := range fleets {
		options.Lock = fmt.Sprintf("app%d", i)
		if fleets[i], err = b.StartFleet(ctx, options); err != nil {
			return t, err
		}
		defer fleets[i].Stop()
	}

	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for i, fleet := range fleets {
		group.Go(func() error {
			sleep(ctx, r.timings.RetryPeriod*time.Duration(2*elections+7*i)/time.Duration(elections))
			leader, err := fleet.WaitForLeader(ctx)
			if err != nil {
				return err
			}
			target := fleet.Standbys()[i%2].Name
			actErr := b.act(ctx, r.action, fleet, leader, target)
			if actErr != nil {
				fmt.Fprintln(os.Stderr, actErr)
			}
			// Long enough for a takeover, and then for the old leader to notice.
			window, cancel := context.WithTimeout(ctx, 2*r.timings.LeaseDuration)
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
			if err == nil && successor.Name != leader.Name && (r.action != yieldingTo || successor.Name == target) {
				t.moved++
			}
			t.add(fleet.Terms)
			return ctx.Err()
		})
	}
	err = group.Wait()
	return t, err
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
	args := []string{"yield", fleet.Lock, "-n", fleet.Namespace, "--kubeconfig", b.Kubeconfig, "--yes"}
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
	case yieldingTo:
		args = append(args, "--to", target)
	case yielding:
	}
	if output, err := exec.CommandContext(ctx, b.plugin, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w:\n%s", err, output)
	}
	return nil
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
}
