package failover

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/plan"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// releaseOf says what becomes of the lock when the leader's pod is deleted, and how that is known.
func releaseOf(e *election.Election, pods *election.PodIndex, seen Seen) (release, string) {
	l := e.Primary()
	switch releaser := seen.releaserOf(e, pods); {
	case l.OffersHandover():
		return released, "the leader uses pkg/elect, which releases the lock when it stops"
	case l.Product().IgnoresRelease:
		return leftToExpire, l.Product().Name + " waits for a released lock to expire"
	case releaser != nil:
		return released, "auto-release runs in pod " + releaser.Pod.String()
	}
	return lastHandover(e, pods)
}

func (s Seen) releaserOf(e *election.Election, pods *election.PodIndex) *Releaser {
	leader := e.Primary().Who
	i := slices.IndexFunc(s.Releasers, func(r Releaser) bool {
		// A drain stops one that runs beside the leader.
		return (r.Namespace == "" || r.Namespace == e.Namespace) && r.Node != leader.Node
	})
	if i < 0 || s.OptedOut[leader.PodKey] || !plan.WouldAutoRelease(e, pods) {
		return nil
	}
	return &s.Releasers[i]
}

// lastHandover judges by how the present term began. Only Events tell a controller's own release
// from one by yield or auto-release, so a handover counts for as long as they are kept.
func lastHandover(e *election.Election, pods *election.PodIndex) (release, string) {
	const unknown = "it is not known whether the controller releases its lock when it stops"
	l := e.Primary()
	began := l.Acquired()
	if began.IsZero() || l.Now.Sub(began) > snapshot.EventLife-2*l.Length() || l.Transitions == 0 || l.Who.Pod == nil || l.Product().Library {
		return mayBeReleased, unknown
	}
	since := began.Add(-2 * l.Length())
	var stopped time.Time
	var announced bool
	for _, event := range pods.Events(e) {
		switch {
		case event.Last.Before(since):
		case event.Says == snapshot.Released:
			return mayBeReleased, "auto-release released the last leader's lock, but is not seen to run now"
		case event.Says == snapshot.Yielded:
			return mayBeReleased, unknown
		case event.Says == snapshot.BecameLeader:
			announced = announced || event.Identity == l.Holder
		case event.Says == snapshot.StoppedLeading && event.Identity != l.Holder:
			stopped = event.Last
		}
	}
	switch {
	case !announced: // The Events may not have been read.
	case tookReleasedLock(e, pods, since):
		return released, "the last handover was too quick for the lock to expire, so the controller releases it"
	case !stopped.IsZero() && began.Sub(stopped) > l.Length()*3/4:
		return leftToExpire, "the last leader stopped, and left its lock to expire"
	}
	return mayBeReleased, unknown
}

// tookReleasedLock reports whether the leader began too soon to have waited for an expiry: after
// its own start, or after the old leader's pod was replaced.
func tookReleasedLock(e *election.Election, pods *election.PodIndex, since time.Time) bool {
	l := e.Primary()
	soonAfter := func(t time.Time) bool {
		return !t.IsZero() && !t.After(l.Acquired()) && l.Acquired().Sub(t) < l.Length()/2
	}
	// A process that keeps its identity takes its own lock back at once.
	if status := l.Who.Pod.StatusOf(l.Elector()); soonAfter(status.Started) && (status.Restarts == 0 || election.HasRandomPart(l.Lock)) {
		return true
	}
	added := slices.DeleteFunc(pods.Replicas(e), func(pod *snapshot.Pod) bool { return pod.Created.Before(since) })
	formerStays := slices.ContainsFunc(pods.FormerLeaders(e), func(f election.FormerLeader) bool { return f.Pod != nil && f.Pod != l.Who.Pod && !f.Pod.Terminating() })
	return len(added) == 1 && soonAfter(added[0].Created) && !formerStays
}
