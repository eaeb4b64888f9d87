package diagnose

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// leaseDeadlock is how long new pods must be unready behind a lock that expires.
// Its clients seldom tie readiness to leading, so it is longer than startupGrace.
const leaseDeadlock = 5 * time.Minute

var rolloutDeadlockRule = Rule{
	Code: "rollout-deadlock", Severity: Error, check: checkRolloutDeadlock,
	Summary: "A new revision cannot become ready while the old one holds the lock",
}

func checkRolloutDeadlock(p *pass) {
	for _, e := range p.onePerWorkload(func(l *election.Lock) bool {
		return l.Who.Pod != nil && l.Who.Pod.Running() && l.Who.Pod.Ready && !l.Product().Sharded
	}) {
		l := e.Primary()
		holder, w := l.Who.Pod, l.Who.Workload
		blocked := p.blockedBy(l)
		if len(blocked) == 0 {
			continue
		}
		p.report(Finding{
			Subject: subjectOf(e),
			Message: fmt.Sprintf("The rollout of %s seems to be blocked: the new pods are not ready without the lock, and the old pod keeps the lock until they are ready.", w),
			Evidence: slices.Concat([]string{lockLine(l), podLine(holder, l) + ", of the old revision"}, lines(blocked, func(pod *snapshot.Pod) string {
				return podLine(pod, l) + ", created " + ago(l.Now, pod.Created)
			})),
			Advice:   "If the new pod's log shows it waiting for the lock, delete the old pod. To prevent this, do not make readiness depend on leading:",
			Commands: []string{p.logs(blocked[0], l), p.onPod("delete", holder.Key)},
		})
	}
}

// blockedBy returns the pods of the newest revision if they run, without failing,
// and yet have long been unready.
func (p *pass) blockedBy(l *election.Lock) []*snapshot.Pod {
	revisions := p.revisionsOf(l.Who.Workload)
	old := revisions[l.Who.Revision]
	next := slices.MaxFunc(slices.Collect(maps.Values(revisions)), func(a, b revision) int { return a.began.Compare(b.began) })
	isReady := func(pod *snapshot.Pod) bool { return pod.Ready && pod != l.Who.Pod }
	patience := startupGrace
	if l.Expires() {
		// A ready standby shows that readiness does not depend on leading.
		if patience = leaseDeadlock; slices.ContainsFunc(old.pods, isReady) {
			return nil
		}
	}
	if !next.began.After(old.began) || slices.ContainsFunc(next.pods, isReady) ||
		slices.ContainsFunc(p.workloadIndex.HeldBy(l.Who.Workload), func(other *election.Lock) bool { return slices.Contains(next.pods, other.Who.Pod) }) {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(next.pods), func(pod *snapshot.Pod) bool {
		status := election.ElectorStatus(pod, l)
		return !pod.Running() || !pod.Unready || status.Waiting != "" || status.Restarts >= crashLoop || p.Snapshot.Nodes[pod.Node].NotReady() ||
			l.Now.Sub(snapshot.Latest(pod.Created, status.Started, pod.ReadySince)) <= patience
	})
}
