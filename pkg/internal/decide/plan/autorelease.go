package plan

import (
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

// OptOutKey is an annotation of a Lease or of its holder's pod. It keeps auto-release away
// unless its value is "true".
const OptOutKey = "kubectl-leader.io/auto-release"

// OptsOut reports whether a Lease or a pod keeps auto-release away.
func OptsOut(obj metav1.Object) bool {
	value, found := obj.GetAnnotations()[OptOutKey]
	return found && value != "true"
}

// OnlyLeases fails for a named election of which auto-release could never release a lock.
func OnlyLeases(named []*election.Election) error {
	for _, e := range named {
		if l := e.LockOf(lock.Lease); l == nil || l.Format != lock.FormatLease {
			return fmt.Errorf("%s is not an election with an ordinary Lease, so auto-release cannot help it; see what it is with: kubectl leader ls --all", e.Key)
		}
	}
	return nil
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
	exists := r.Current != nil && r.Current.UID == pod.UID
	if exists {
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
	case p.Lock.Status != election.LockLive, h.Pod != pod, !h.Ended() && exists:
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

// WouldAutoRelease reports whether auto-release would release the lock of e if its leader's pod
// were deleted now, and that pod does not opt out.
func WouldAutoRelease(e *election.Election, pods *election.PodIndex) bool {
	p := draft(e, pods, "", Options{})
	return !OptsOut(p.Lock.Object) && !p.guardsMore() && p.whyNotReleasedAfterEviction() == nil
}

// Decision is what auto-release did about a holder that seems to have ended.
type Decision struct {
	At       time.Time
	Election snapshot.Key
	Holder   string
	Step     Step
	// End is set for StepReleased and StepDryRun.
	End proof.End
	// Err is the reason for StepLeft and StepFailed. With StepReleased, it is why there is no Event.
	Err error
}

// Step is the kind of a Decision. The names are values of a metric's label.
type Step string

// The steps.
const (
	StepReleased Step = "released"
	StepDryRun   Step = "dry-run" // it would have been released
	StepLeft     Step = "left"    // to expire
	StepFailed   Step = "failed"  // a request did
)
