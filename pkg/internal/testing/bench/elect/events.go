package main

import (
	"context"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/testing/lab"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

func terminate(_ context.Context, _ *lab.Cluster, leader *lab.Fleet) error {
	leader.Pods[0].Terminate()
	return nil
}

func crash(_ context.Context, _ *lab.Cluster, leader *lab.Fleet) error {
	leader.Pods[0].Kill()
	return nil
}

func yield(ctx context.Context, cluster *lab.Cluster, leader *lab.Fleet) error {
	leases := cluster.Client.CoordinationV1().Leases(leader.Namespace)
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		lease, err := leases.Get(ctx, leader.Lock, metav1.GetOptions{})
		if err != nil {
			return err
		}
		asked, _, err := lock.Decode(lease)[0].RequestHandover(lock.HandoverRequest{Patience: 5 * time.Second})
		if err != nil {
			return err
		}
		_, err = leases.Update(ctx, asked.(*coordinationv1.Lease), metav1.UpdateOptions{})
		return err
	})
}
