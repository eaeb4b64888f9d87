package collect

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The namespace kube-node-lease has a heartbeat for each node, and may have
// elections too, as k0s's. No selector tells them apart, so the heartbeats are told
// by a table of names and holders.

// WithoutNodeLeases selects the Leases of all other namespaces.
const WithoutNodeLeases = "metadata.namespace!=" + corev1.NamespaceNodeLease

// fewNodes is how many heartbeats are watched along with the elections. They make
// 20 events a second.
const fewNodes = 200

// OtherNodeLeases returns the Leases in kube-node-lease that may be elections, and
// the number of the rest. A node holds its heartbeat under its own name.
func OtherNodeLeases(ctx context.Context, client *cluster.Client) (others sets.Set[snapshot.Key], heartbeats int, err error) {
	holders, err := client.LeaseHolders(ctx, corev1.NamespaceNodeLease)
	others = sets.New[snapshot.Key]()
	for name, holder := range holders {
		if holder != name {
			others.Insert(snapshot.Key{Namespace: corev1.NamespaceNodeLease, Name: name})
		}
	}
	return others, len(holders) - len(others), err
}

// listWithoutHeartbeats lists the Leases of all namespaces, except the nodes'. It
// notes the queries with which to watch them.
func (s *reader) listWithoutHeartbeats(ctx context.Context, all cluster.Query, visit cluster.Visitor) (err error) {
	var (
		version    string
		others     sets.Set[snapshot.Key]
		heartbeats int
		othersErr  error
	)
	q := all
	q.Fields = WithoutNodeLeases
	together(
		func() { version, err = s.client.List(ctx, q, visit) },
		func() { others, heartbeats, othersErr = OtherNodeLeases(ctx, s.client) },
	)
	if err != nil {
		return err
	}
	s.miss(snapshot.Leases, corev1.NamespaceNodeLease, othersErr)
	var needs []need
	for key := range others {
		needs = append(needs, object(snapshot.Leases, key))
	}
	s.read(ctx, needs...)
	if othersErr == nil && heartbeats <= fewNodes || len(others) > fewObjects {
		s.watchFrom(version, all)
		return nil
	}
	s.watchFrom(version, q)
	for key := range others {
		q.Namespace, q.Fields = key.Namespace, fields.OneTermEqualSelector("metadata.name", key.Name).String()
		s.watchFrom(version, q)
	}
	return nil
}
