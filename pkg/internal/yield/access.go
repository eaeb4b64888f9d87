package yield

import (
	"context"
	"fmt"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// authorize settles how the plan's lock is written, or returns a *RefusalError if the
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
		return p.authorizeTwin(ctx, client)
	}
	return &RefusalError{Election: p.Election, Reason: fmt.Sprintf("permission is missing: you may not %s. Ask for it, or use --as or another --context", missing)}
}

func (p *Plan) authorizeTwin(ctx context.Context, client *cluster.Client) error {
	twin := p.exposedTwin()
	if twin == nil {
		return nil
	}
	writer := cluster.LockWriter{Client: client, Key: twin.Key()}
	if writer.Authorize(ctx) {
		p.twinWriter = writer
		return nil
	}
	risk := fmt.Sprintf("you may not patch or update %s, and a standby that reads only that could start while the leader still works", twin.Key())
	if p.StandbysKnown && !p.Force {
		return &RefusalError{Election: p.Election, Reason: "permission is missing: " + risk, Forcible: true}
	}
	p.Warnings = append(p.Warnings, risk)
	return nil
}

// newAttempt returns an attempt on the cluster, for a plan that was authorized.
func (p *Plan) newAttempt(t *team, progress func(Progress), dryRun bool) *attempt {
	writer := p.writer
	writer.DryRun = dryRun
	a := newAttempt(p, &clusterStore{LockWriter: writer, role: p.Lock.Role}, t, progress)
	if twin := p.exposedTwin(); twin != nil && p.twinWriter.Client != nil {
		half := *p
		half.Lock = twin
		a.twin = newAttempt(&half, &clusterStore{LockWriter: p.twinWriter}, t, func(Progress) {})
	}
	return a
}
