package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// OptOutKey, as an annotation of a Lease or of its holder's pod, keeps auto-release away
// unless its value is "true".
const OptOutKey = "kubectl-leader.io/auto-release"

// OptsOut reports whether a Lease or a pod keeps auto-release away.
func OptsOut(obj metav1.Object) bool {
	value, found := obj.GetAnnotations()[OptOutKey]
	return found && value != "true"
}

// Released returns r as client-go releases it. The times stay, and show the last renewal.
func Released(r lock.Record) lock.Record {
	r.Holder, r.Duration = "", time.Second
	return r
}

// report is what the plan knows of the leader's pod.
func (p *Plan) report() proof.Report {
	return proof.Report{Pod: p.Leader().Pod, Node: p.pods.Node(p.Leader().Node), Now: p.Lock.Now}
}

// whyNotReleased says why the lock is not one to release for its holder, or returns nil.
// Standbys must take it at once, and none may lead without a write.
func (p *Plan) whyNotReleased() error {
	switch l, known := p.Lock, p.Lock.Product(); {
	case l.Format != lock.FormatLease || len(p.Election.Live()) > 1:
		return errors.New("only a single, ordinary Lease is released")
	case l.Status != election.LockLive:
		return errors.New("the lock is not held")
	case known.Library || known.Patches || known.IgnoresRelease || known.RenewsBeforeExpiry > 0:
		return fmt.Errorf("%s is not known to take a released lock at once", known.Name)
	case l.OfferedBy() != "":
		return errors.New("standbys with pkg/elect trust only a release by the leader")
	case !l.Counted || l.AcquireTime.IsZero():
		return errors.New("the lock was not written as client-go does, so its electors are not known to take a released lock")
	}
	return nil
}

// MayRelease returns the end of the holder of l, a later version of the plan's lock, if
// that version may be released. It is safe for concurrent use.
func (p *Plan) MayRelease(l lock.Lock, r proof.Report) (proof.End, error) {
	if err := p.whyNotReleased(); err != nil {
		return proof.End{}, err
	}
	end, err := proof.Ended(l, r)
	if pod := cmp.Or(r.Current, r.Pod); err == nil && !election.HasRandomPart(l) && !p.electorStatus(pod).Started.IsZero() {
		return proof.End{}, fmt.Errorf("pod %s runs again with the same identity, and takes the lock back by itself", pod.Name)
	}
	return end, err
}

// whyNotReleasedAfterEviction says why an evicted leader's lock has to expire, or returns nil.
func (p *Plan) whyNotReleasedAfterEviction() error {
	return cmp.Or(p.whyNotReleased(), proof.Possible(p.Lock.Lock, p.report()))
}

// Surroundings is what else bears on the release of a Lease, as far as it may be read.
type Surroundings struct {
	// Locks has the ConfigMap and Endpoints locks of the same name.
	Locks []lock.Lock
	// Pods has the other pods of a static pod's node, which may have the same identity.
	Pods []*snapshot.Pod
	// OptedOut is set if the holder's pod OptsOut.
	OptedOut bool
}

// ErrHolderRuns is the error of AutoRelease where nothing suggests that the holder has ended.
var ErrHolderRuns = errors.New("the holder has not ended")

// AutoRelease returns the end of the holder of a Lease, if auto-release may release that
// version of it. It refuses all that yield refuses for the harm that it does.
func AutoRelease(lease lock.Lock, r proof.Report, around Surroundings) (proof.End, error) {
	pod := r.Pod
	if r.Current != nil && r.Current.UID == pod.UID {
		pod = r.Current
	}
	if pod.HostNetwork && pod.Finished() { // Otherwise it would not be taken for a holder.
		unfinished := *pod
		unfinished.Phase, pod = corev1.PodRunning, &unfinished
	}
	s := snapshot.New()
	for _, known := range append(around.Pods, pod) {
		s.Pods[known.Key] = known
	}
	if r.Node != nil {
		s.Nodes[r.Node.Name] = r.Node
	}
	readings := []snapshot.Reading{{Locks: []lock.Lock{lease}, At: r.Now}}
	for _, other := range around.Locks {
		readings = append(readings, snapshot.Reading{Locks: []lock.Lock{other}, At: r.Now})
	}
	pods := election.NewPodIndex(s)
	elections := election.Judge(readings, pods.Resolve)
	e := elections[slices.IndexFunc(elections, func(e *election.Election) bool { return e.LockOf(lock.Lease) != nil })]
	p := draft(e, pods, lock.Lease, Options{})

	switch h := p.Leader(); {
	case p.Lock.Status != election.LockLive, h.Pod != pod, !h.Ended() && r.Current != nil:
		return proof.End{}, ErrHolderRuns
	case OptsOut(lease.Object) || around.OptedOut:
		return proof.End{}, fmt.Errorf("the annotation %s opts out", OptOutKey)
	case p.guardsMore():
		return proof.End{}, errors.New("the lock may guard more than a controller")
	case e.State != election.Held:
		return proof.End{}, fmt.Errorf("the election is %s", e.State)
	}
	return p.MayRelease(lease, r)
}
