package yield

import (
	"context"
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot/cluster"
)

// authorize settles how the plan's lock is written, or returns a *Refusal if the
// user lacks a permission.
func (p *Plan) authorize(ctx context.Context, client *cluster.Client) error {
	key, pod := p.Lock.Key(), p.Leader().PodKey
	p.writer = cluster.LockWriter{Client: client, Key: key}
	var missing string
	switch {
	case !p.writer.May(ctx, "get"):
		missing = fmt.Sprintf("get %s in namespace %s", key, key.Namespace)
	case p.Method == Evict && !client.May(ctx, "create", snapshot.Pods, "eviction", pod):
		missing = "create pods/eviction in namespace " + pod.Namespace
	case p.Method != Evict && !p.writer.Authorize(ctx):
		missing = fmt.Sprintf("patch or update %s in namespace %s", key, key.Namespace)
	default:
		return nil
	}
	return &Refusal{Election: p.Election, Reason: fmt.Sprintf("permission is missing: you may not %s. Ask for it, or use --as or another --context", missing)}
}

func (p *Plan) newStore() *clusterStore {
	return &clusterStore{LockWriter: p.writer, role: p.Lock.Role}
}
