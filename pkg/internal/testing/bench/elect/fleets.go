package main

import (
	"context"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
)

func stockFleet(ctx context.Context, cluster *lab.Cluster, options lab.FleetOptions) (*lab.Fleet, error) {
	return cluster.StartFleet(ctx, options)
}

func electFleet(ctx context.Context, cluster *lab.Cluster, options lab.FleetOptions) (*lab.Fleet, error) {
	program := func(ctx context.Context, container *lab.Container) error {
		elector, err := elect.New(container.Config, elect.Options{
			Name: options.Lock, Namespace: options.Namespace, Pod: container.Pod.Name,
			LeaseDuration: options.Timings.LeaseDuration, RenewDeadline: options.Timings.RenewDeadline, RetryPeriod: options.Timings.RetryPeriod,
		})
		if err != nil {
			return err
		}
		return elector.Run(ctx, func(ctx context.Context) error {
			defer options.Terms.Begin(container.Pod.Name, elector.Identity())()
			<-ctx.Done()
			return nil
		})
	}
	revision, err := cluster.RunDeployment(ctx, lab.DeploymentOptions{
		Namespace: options.Namespace, Name: options.Workload, Replicas: options.Replicas,
		Pod: lab.PodOptions{Program: program, Config: options.Config, RestartDelay: options.RestartDelay},
	})
	if err != nil {
		return nil, err
	}
	return &lab.Fleet{Namespace: options.Namespace, Lock: options.Lock, Workload: options.Workload, Pods: revision.Pods, Terms: options.Terms}, nil
}
