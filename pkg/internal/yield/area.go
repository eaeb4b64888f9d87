package yield

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// Area is a node or a zone. The zero value is nowhere.
type Area struct{ Node, Zone string }

// Has reports whether h is known to be in the area.
func (a Area) Has(h election.Holder) bool {
	return a.Node != "" && h.Node == a.Node || a.Zone != "" && h.Zone == a.Zone
}

// CanPlace reports whether it is known if h is in the area or not.
func (a Area) CanPlace(h election.Holder) bool {
	return h.Node != "" && (a.Zone == "" || h.Zone != "")
}

func (a Area) excludes(h election.Holder) bool { return !a.Has(h) }

func (a Area) String() string {
	if a.Node != "" {
		return "node " + a.Node
	}
	return "zone " + a.Zone
}

// Verify fails if the area is known not to exist. Otherwise a misspelt one would
// seem to be clear of leaders, and ready for maintenance.
func (a Area) Verify(ctx context.Context, client *cluster.Client) error {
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
