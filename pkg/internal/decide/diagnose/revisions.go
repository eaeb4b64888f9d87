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
func (p *pass) revisionsOf(w snapshot.WorkloadRef) map[string]revision {
	revisions := map[string]revision{}
	for _, pod := range p.workloadIndex.PodsOf(w) {
		_, name := p.workloadIndex.WorkloadOf(pod)
		if pod.Finished() {
			continue
		}
		r := revisions[name]
		// Not the ReplicaSet's time: a rollback uses an old one again.
		if r.pods = append(r.pods, pod); r.began.IsZero() || pod.Created.Before(r.began) {
			r.began = pod.Created
		}
		revisions[name] = r
	}
	return revisions
}

// runningAlike returns the most running replicas that one revision has, so that the
// surge of a rollout does not count as a second replica.
func (p *pass) runningAlike(w snapshot.WorkloadRef) []*snapshot.Pod {
	return largestGroup(p.workloadIndex.PodsOf(w), func(pod *snapshot.Pod) (string, bool) {
		_, revision := p.workloadIndex.WorkloadOf(pod)
		return revision, pod.Running()
	})
}

// largestGroup returns the most pods that count and have the same key.
func largestGroup[K comparable](pods []*snapshot.Pod, keyOf func(*snapshot.Pod) (key K, counts bool)) (most []*snapshot.Pod) {
	groups := map[K][]*snapshot.Pod{}
	for _, pod := range pods {
		if key, counts := keyOf(pod); counts {
			groups[key] = append(groups[key], pod)
			if len(groups[key]) > len(most) {
				most = groups[key]
			}
		}
	}
	return most
}
