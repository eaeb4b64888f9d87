package collect

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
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

// Around returns the answer about locks that a watch has seen, with their holders
// traced to the depth.
func Around(ctx context.Context, client *cluster.Client, locks []*election.Lock, depth election.Depth) *election.Answer {
	s := newReader(client, election.Question{Depth: depth, Heartbeats: true})
	for _, l := range locks {
		reading := s.snap.Locks[l.Key()]
		reading.Locks, reading.At = append(reading.Locks, l.Lock), l.Now
		if l.Source == election.SourceObserved {
			reading.Observed = l.Renewed
		}
		s.snap.Locks[l.Key()] = reading
	}
	s.readStamps(ctx)
	if len(locks) > fewHolders {
		s.listPods(ctx, cluster.Query{Resource: snapshot.Pods, Cached: true})
	}
	s.traceHolders(ctx)
	s.snap.Now, s.snap.Clock, s.snap.Live = client.Now(), client.Clock(), true
	return s.answer()
}
