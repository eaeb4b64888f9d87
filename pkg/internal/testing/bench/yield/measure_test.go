package main

import (
	"sync"
	"testing"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab/labtest"
	policy "github.com/kubectl-leader/kubectl-leader/plugins/steering"
)

// TestSmallBenchmark is the benchmark with few elections and short timings.
func TestSmallBenchmark(t *testing.T) {
	const elections = 4
	env := labtest.Private(t, lab.Options{})
	plugin, err := lab.BuildPlugin(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	if err := env.InstallSteering(t.Context(), policy.Policy()); err != nil {
		t.Fatal(err)
	}
	timings := lab.Timings{LeaseDuration: 4 * time.Second, RenewDeadline: 3 * time.Second, RetryPeriod: 400 * time.Millisecond}
	for action, moved := range map[action]int{yielding: elections, yieldingTo: elections, steering: elections, steeringFast: elections, backdating: 0} {
		t.Run(string(action), func(t *testing.T) {
			t.Parallel()
			got, err := bench{env.Cluster, plugin, new(sync.Mutex)}.measure(t.Context(), row{action, timings}, elections)
			if err != nil || got.moved != moved || got.succeeded != elections || len(got.overlaps) > 0 {
				t.Errorf("got %+v, %v; want %d moved and no overlap", got, err, moved)
			}
		})
	}
}
