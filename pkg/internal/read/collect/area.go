package collect

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// UnknownPlaces returns such as "node x" for each node and zone that the cluster is
// known not to have. A mistyped one would look like one where nothing leads.
func UnknownPlaces(ctx context.Context, client *cluster.Client, nodes, zones []string) (unknown []string) {
	q := cluster.Query{Resource: snapshot.Nodes, Brief: true}
	for _, node := range nodes {
		if _, _, err := client.Get(ctx, q, node); apierrors.IsNotFound(err) {
			unknown = append(unknown, fmt.Sprintf("node %q", node))
		}
	}
	for _, zone := range zones {
		possible := false
		for _, label := range []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone} {
			q.Labels = labels.Set{label: zone}.String()
			if _, err := client.ListFirst(ctx, q, 1, func(snapshot.Object, snapshot.Origin) { possible = true }); err != nil {
				possible = true
			}
		}
		if !possible {
			unknown = append(unknown, fmt.Sprintf("zone %q", zone))
		}
	}
	return unknown
}
