package election

import (
	"slices"
	"strings"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// isLookAlike reports whether e has the shape of a leader-for-life lock, and nothing
// more. Builds and Jobs leave such ConfigMaps behind.
func (e *Election) isLookAlike() bool {
	l := e.Primary()
	if l.Format != lock.FormatLeaderForLife || len(e.Locks) > 1 {
		return false
	}
	pod, owner := l.Who.Pod, snapshot.Key{Namespace: e.Namespace, Name: l.Holder}
	stem, _ := cutLast(l.Holder) // web-3-build owns web-3-ca.
	runsOnce := pod != nil && (pod.RunsOnce || pod.Owner.Kind == "Job")
	switch {
	case lockname.Suggests(e.Name):
		return runsOnce && pod.Finished() && !l.Who.awaited
	case runsOnce, strings.HasPrefix(e.Name, l.Holder+"-"): // Replicas could not compete for that name.
		return true
	case l.Who.Match == Vanished && !strings.HasPrefix(e.Name, stem+"-"):
		return false // The garbage collector has failed, which is worth a word in any case.
	case pod == nil:
		return !keepsPodsRunning(l.Who.Workload) && !slices.ContainsFunc(PossibleOwners(owner), func(w snapshot.WorkloadRef) bool {
			return w.Kind == snapshot.KindDeployment || w.Kind == snapshot.KindStatefulSet
		})
	}
	return !keepsPodsRunning(l.Who.Workload) && (l.Who.Condition == Finished && !l.Who.awaited || !pod.Owner.IsZero())
}

func keepsPodsRunning(w snapshot.WorkloadRef) bool {
	return slices.Contains([]string{
		snapshot.KindDeployment, snapshot.KindReplicaSet, snapshot.KindStatefulSet, snapshot.KindDaemonSet, KindStaticPod, "ReplicationController",
	}, w.Kind)
}
