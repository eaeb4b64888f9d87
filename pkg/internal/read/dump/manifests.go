package dump

import (
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/manifest"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// noteManifest keeps obj for as long as nothing shows that the files are from a cluster.
func (s *source) noteManifest(r snapshot.Resource, obj snapshot.Object) {
	switch {
	case s.manifests == nil:
	case s.list.saved != nil || manifest.FromCluster(obj):
		s.manifests = nil
	default:
		s.manifests.Add(r, obj)
	}
}

// finishManifests takes the files to be complete, except for the kinds of which an object
// could not be read.
func (c *collector) finishManifests() *Dump {
	snap, assumed := c.manifests.Apply(c.in.Namespace)
	if assumed != "" && c.in.Namespace == "" {
		c.conclude("objects without a namespace are taken to be in %s; give -n for another", assumed)
	}
	for _, gap := range c.snap.Gaps {
		delete(snap.Covered, snapshot.Scope{Resource: gap.Resource})
		snap.Miss(gap.Resource, "", gap.Reason)
	}
	c.dump.Snapshot = snap
	return c.dump
}
