package collect

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// UnknownPlaces returns such as "node x" for each node and zone of the area that is known
// not to exist. A misspelt one would seem to have no leaders, and to be ready for maintenance.
func UnknownPlaces(ctx context.Context, client *cluster.Client, area plan.Area, elections []*election.Election) (unknown []string) {
	for _, part := range area.Parts() {
		if !slices.ContainsFunc(elections, func(e *election.Election) bool { return len(part.Leaders(e)) > 0 }) && !mayExist(ctx, client, part) {
			unknown = append(unknown, part.String())
		}
	}
	return unknown
}

// mayExist is true also if nodes cannot be listed.
func mayExist(ctx context.Context, client *cluster.Client, area plan.Area) bool {
	var queries []cluster.Query
	for _, node := range area.Nodes {
		queries = append(queries, cluster.Query{Fields: fields.OneTermEqualSelector("metadata.name", node).String()})
	}
	for _, zone := range area.Zones {
		for _, label := range []string{corev1.LabelTopologyZone, corev1.LabelFailureDomainBetaZone} {
			queries = append(queries, cluster.Query{Labels: labels.Set{label: zone}.String()})
		}
	}
	return slices.ContainsFunc(queries, func(q cluster.Query) (found bool) {
		q.Resource, q.Brief, q.Cached = snapshot.Nodes, true, true
		_, err := client.List(ctx, q, func(snapshot.Object, snapshot.Origin) { found = true })
		return found || err != nil && !apierrors.IsBadRequest(err)
	})
}

// LeftOut looks for the area's leaders outside namespace. fallback is as in a Question.
func LeftOut(ctx context.Context, client *cluster.Client, area plan.Area, namespace string, fallback []string) plan.LeftOut {
	if area.IsZero() || namespace == "" || ctx.Err() != nil {
		return plan.LeftOut{}
	}
	all, err := Live(ctx, client, election.Question{Depth: election.DepthNodes, Fallback: fallback})
	if err != nil {
		return plan.LeftOut{Area: area, Unread: cluster.Reason(err)}
	}
	return area.Outside(namespace, all)
}
