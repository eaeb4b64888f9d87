package act

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// VerifyArea fails if the area is known not to exist. Otherwise a misspelt one would
// seem to be clear of leaders, and ready for maintenance.
func VerifyArea(ctx context.Context, client *cluster.Client, a plan.Area) error {
	queries := []cluster.Query{{Fields: fields.OneTermEqualSelector("metadata.name", a.Node).String()}}
	if a.Zone != "" {
		queries = []cluster.Query{
			{Labels: labels.Set{corev1.LabelTopologyZone: a.Zone}.String()},
			{Labels: labels.Set{corev1.LabelFailureDomainBetaZone: a.Zone}.String()},
		}
	}
	for _, q := range queries {
		q.Resource, q.Brief, q.Cached = snapshot.Nodes, true, true
		found := false
		if _, err := client.List(ctx, q, func(snapshot.Object, snapshot.Origin) { found = true }); err != nil || found {
			return nil //nolint:nilerr // Without the right to list nodes, it is not known.
		}
	}
	return fmt.Errorf("%s does not exist; see: kubectl get nodes -L %s", a, corev1.LabelTopologyZone)
}
