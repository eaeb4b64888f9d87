package main

import (
	"context"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

// scene is a cluster with elections of several kinds.
type scene struct {
	*lab.Cluster
	// oldLedger is the side of the split brain that should not be there.
	oldLedger *lab.Fleet
}

func setScene(ctx context.Context, cluster *lab.Cluster) (scene, error) {
	s := scene{Cluster: cluster}
	for _, namespace := range []string{"shop", "billing"} {
		if err := cluster.EnsureNamespace(ctx, namespace); err != nil {
			return s, err
		}
	}
	reloader, err := lab.BuildCommand(ctx, cluster.Dir, "example-reloader")
	if err != nil {
		return s, err
	}
	if _, err := cluster.RunDeployment(ctx, lab.DeploymentOptions{
		Namespace: "shop", Name: "example-reloader", Replicas: 2,
		Pod: lab.PodOptions{Program: lab.Process{Path: reloader, Args: []string{"--leader-elect", "--health-addr=", "--namespace=shop"}}.Run},
	}); err != nil {
		return s, err
	}

	managers, err := cluster.StartComponent(ctx, lab.ComponentOptions{Timings: lab.DefaultTimings()})
	if err != nil {
		return s, err
	}
	fleets := []*lab.Fleet{managers}
	for _, options := range []lab.FleetOptions{
		{Namespace: "shop", Lock: "cart"},
		{Namespace: "shop", Lock: "search", Kind: lab.ConfigMapLease, Replicas: 2},
		// An upgrade that went straight from a ConfigMap lock to a Lease.
		{Namespace: "billing", Lock: "ledger", Replicas: 2},
		{Namespace: "billing", Lock: "ledger", Workload: "ledger-v1", Kind: lab.ConfigMap, Replicas: 2},
	} {
		options.Timings, options.Events = lab.DefaultTimings(), true
		if s.oldLedger, err = cluster.StartFleet(ctx, options); err != nil {
			return s, err
		}
		fleets = append(fleets, s.oldLedger)
	}
	for _, fleet := range fleets {
		if _, err := fleet.WaitForLeader(ctx); err != nil {
			return s, err
		}
	}
	// Two holders are a split brain only once both have renewed.
	select {
	case <-time.After(2 * s.oldLedger.Timings.RetryPeriod):
	case <-ctx.Done():
	}
	return s, context.Cause(ctx)
}
