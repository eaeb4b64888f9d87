package collect

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/failover"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// longestSearch keeps a server that is slow with pods from holding the answer up.
const longestSearch = 10 * time.Second

// ForAudit answers q, and finds out what else shortens a failover. Whatever of that it cannot
// read leaves an estimate at its higher value.
func ForAudit(ctx context.Context, client *cluster.Client, q election.Question) (answer *election.Answer, seen failover.Seen, err error) {
	q.Depth = election.DepthEverything
	s := newReader(client, q)
	s.audits = true
	search, stop := context.WithTimeout(ctx, longestSearch)
	defer stop()
	together(func() { seen = releasers(search, client, q.Namespace) }, func() {
		if answer, err = s.readUnlessStalled(ctx, s.pastStallLimit); err != nil {
			stop()
		}
	})
	if err == nil && q.Namespace != "" && len(answer.Elections) == 0 {
		err = CheckNamespace(ctx, client, q.Namespace)
	}
	if err != nil {
		return nil, seen, err
	}
	seen.Periods = timeRenewals(ctx, client, failover.WorthTiming(answer, seen))
	return answer, seen, context.Cause(ctx)
}

// releasers finds the pods of auto-release, and those in namespace that keep it away.
func releasers(ctx context.Context, client *cluster.Client, namespace string) (seen failover.Seen) {
	_, err := client.List(ctx, cluster.Query{Resource: snapshot.Pods, Labels: failover.ReleaserLabel, Cached: true}, func(obj snapshot.Object, _ snapshot.Origin) {
		if pod, ok := obj.(*corev1.Pod); ok {
			if r, releases := failover.ReleaserIn(pod); releases {
				seen.Releasers = append(seen.Releasers, r)
			}
		}
	})
	if err != nil || len(seen.Releasers) == 0 {
		return failover.Seen{}
	}
	seen.OptedOut = map[snapshot.Key]bool{}
	_, err = client.List(ctx, cluster.Query{Resource: snapshot.Pods, Namespace: namespace, Brief: true, Annotated: true, Cached: true}, func(obj snapshot.Object, _ snapshot.Origin) {
		if plan.OptsOut(obj) {
			seen.OptedOut[snapshot.KeyOf(obj)] = true
		}
	})
	if err != nil {
		return failover.Seen{}
	}
	return seen
}
