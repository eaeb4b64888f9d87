package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

const (
	standbys = 2
	// settle lets the standbys' first reads pass before idle ones are counted.
	settle = 3 * time.Second
	idle   = 10 * time.Second
	// spread is the time over which the events fall, so that they meet every
	// phase of renewing and polling.
	spread = 10 * time.Second
	// A container that crashes is restarted, but a pod that a rollout shuts down
	// does not come back.
	soon, never = time.Second, time.Hour
)

// row is one kind of event, in many elections of one elector.
type row struct {
	event, elector string
	start          func(context.Context, *lab.Cluster, lab.FleetOptions) (*lab.Fleet, error)
	disturb        func(context.Context, *lab.Cluster, *lab.Fleet) error
	// restartDelay passes before a replica that has exited runs again.
	restartDelay time.Duration
}

type result struct {
	// gaps run from the end of the old leader's work to the start of the next's.
	gaps     []time.Duration
	overlaps int
	idleRate float64
}

// election has its first leader in a fleet of its own, so that the standbys'
// requests can be counted apart.
type election struct{ leader, standbys *lab.Fleet }

func (e election) stop() {
	for _, fleet := range []*lab.Fleet{e.standbys, e.leader} {
		if fleet != nil {
			fleet.Stop()
		}
	}
}

// startElection also returns what it started before an error.
func (r row) startElection(ctx context.Context, cluster *lab.Cluster, namespace, name string, counted *rest.Config) (e election, err error) {
	options := lab.FleetOptions{
		Namespace: namespace, Lock: name, Workload: name + "-leader", Replicas: 1,
		Timings: lab.DefaultTimings(), ReleaseOnCancel: true, Events: true, Terms: new(lab.Terms), RestartDelay: r.restartDelay,
	}
	if e.leader, err = r.start(ctx, cluster, options); err != nil {
		return e, err
	}
	if _, err := e.leader.WaitForLeader(ctx); err != nil {
		return e, err
	}
	options.Workload, options.Replicas, options.Config = name+"-standby", standbys, counted
	e.standbys, err = r.start(ctx, cluster, options)
	return e, err
}

func (r row) measure(ctx context.Context, cluster *lab.Cluster, n int) (result, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	namespace, err := cluster.NewNamespace(ctx, "bench")
	if err != nil {
		return result{}, err
	}
	var requests atomic.Int64
	counted := rest.CopyConfig(cluster.Config)
	counted.Wrap(func(next http.RoundTripper) http.RoundTripper { return counter{next, &requests} })

	elections := make([]election, n)
	defer func() {
		// At once, since a leader that is cut off spends seconds trying to release.
		var stops sync.WaitGroup
		for _, e := range elections {
			stops.Go(e.stop)
		}
		stops.Wait()
	}()
	var starts errgroup.Group
	for i := range elections {
		starts.Go(func() (err error) {
			pause(ctx, rand.N(lab.DefaultTimings().RetryPeriod)) // Or all would renew in step.
			elections[i], err = r.startElection(ctx, cluster, namespace, fmt.Sprint("lock-", i), counted)
			return err
		})
	}
	if err := starts.Wait(); err != nil {
		return result{}, err
	}

	pause(ctx, settle)
	requests.Store(0)
	pause(ctx, idle)
	got := result{gaps: make([]time.Duration, n), idleRate: float64(requests.Load()) / float64(n*standbys) / idle.Minutes()}

	group, groupCtx := errgroup.WithContext(ctx)
	for i, e := range elections {
		group.Go(func() (err error) {
			pause(groupCtx, rand.N(spread))
			got.gaps[i], err = r.failOver(groupCtx, cluster, e.leader)
			return err
		})
	}
	err = group.Wait()
	for _, e := range elections {
		got.overlaps += len(e.leader.Terms.Overlaps())
	}
	return got, err
}

func (r row) failOver(ctx context.Context, cluster *lab.Cluster, fleet *lab.Fleet) (time.Duration, error) {
	terms := fleet.Terms.All()
	if len(terms) != 1 || !terms[0].Open() {
		return 0, fmt.Errorf("%s changed leader by itself: the machine is too busy", fleet.Lock)
	}
	if err := r.disturb(ctx, cluster, fleet); err != nil {
		return 0, err
	}
	next, err := fleet.Terms.Wait(ctx, func(term lab.Term) bool { return term.Start.After(terms[0].Start) })
	if err != nil {
		return 0, fmt.Errorf("wait for a successor in %s: %w", fleet.Lock, err)
	}
	if first := fleet.Terms.All()[0]; !first.Open() {
		return next.Start.Sub(first.End), nil
	}
	return 0, nil
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

type counter struct {
	next     http.RoundTripper
	requests *atomic.Int64
}

func (c counter) RoundTrip(request *http.Request) (*http.Response, error) {
	c.requests.Add(1)
	return c.next.RoundTrip(request)
}
