package diagnose

import (
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// revision is the pods of one version of a workload that have not finished.
type revision struct {
	pods []*snapshot.Pod
	// began is when its rollout did; zero if that is not known.
	began time.Time
}

// revisionsOf returns the revisions of a workload by name.
func (p *pass) revisionsOf(w snapshot.WorkloadRef) map[string]*revision {
	revisions := map[string]*revision{}
	for _, pod := range p.workloadIndex.PodsOf(w) {
		_, name := p.workloadIndex.WorkloadOf(pod)
		if pod.Finished() {
			continue
		}
		r := revisions[name]
		if r == nil {
			r = &revision{}
			revisions[name] = r
		}
		// Not the ReplicaSet's time: a rollback uses an old one again.
		if r.pods = append(r.pods, pod); r.began.IsZero() || pod.Created.Before(r.began) {
			r.began = pod.Created
		}
	}
	return revisions
}

// runningAlike returns the most running replicas that one revision has, so that the
// surge of a rollout does not count as a second replica.
func (p *pass) runningAlike(w snapshot.WorkloadRef) (most []*snapshot.Pod) {
	byRevision := map[string][]*snapshot.Pod{}
	for _, pod := range p.workloadIndex.PodsOf(w) {
		if _, name := p.workloadIndex.WorkloadOf(pod); pod.Running() {
			if byRevision[name] = append(byRevision[name], pod); len(byRevision[name]) > len(most) {
				most = byRevision[name]
			}
		}
	}
	return most
}
