package plan

import (
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// A fence may end early only on the kubelet's report that the very run of the container
// that renewed the lock has ended. A container runs once at a time, so that is the run
// which started before the term began and finished after its last renewal. The kubelet
// and the elector both use the node's clock. The kubelet's times are whole seconds,
// rounded down, and a tie proves nothing.

func notFast(p *Plan) verdict {
	switch {
	case !p.Fast, p.Method == Ask, p.EndsEarly:
		return verdict{}
	case p.Method != Fence:
		return objection(warn, "--fast has no effect, because the lock is not blocked")
	case len(p.Steer) == 0 && p.Avoid.IsZero():
		return objection(forbid, "--fast needs steering, so that the restarted leader does not win again. Steering cannot be used here: %s", p.unsteered)
	}
	return objection(warn, "--fast has no effect, because %s", p.whyNotFast())
}

// whyNotFast says why a fence cannot end early, or returns "".
func (p *Plan) whyNotFast() string {
	switch obstacle := p.obstacleToProof(p.Leader().Pod, p.Lock.Record); {
	case len(p.Steer) == 0:
		return "steering cannot be used here: " + p.unsteered
	case p.Lock.Product().IgnoresRelease:
		return "with " + p.Lock.Product().Name + " a standby waits a whole lease duration after a release"
	case obstacle != "":
		return "the leader's exit cannot be proven: " + obstacle
	}
	return ""
}

// soleElector returns the container of pod that takes part in elections, if no other can.
// Beside it there may be only well-known sidecars, and then its flags have to show it.
func soleElector(pod *snapshot.Pod) (_ snapshot.Container, found bool) {
	possible := slices.DeleteFunc(slices.Clone(pod.Containers), func(c snapshot.Container) bool { return product.IsSidecar(c.Name) && len(c.Flags) == 0 })
	if pod.Debugged || len(possible) != 1 || len(pod.Containers) > 1 && len(possible[0].Flags) == 0 {
		return snapshot.Container{}, false
	}
	return possible[0], true
}

// obstacleToProof says why pod does not show which run of a container holds the term, or
// returns "".
func (p *Plan) obstacleToProof(pod *snapshot.Pod, term lock.Record) string {
	// Not Lock.Skew, which is unknown if the last write may have been an edit.
	behind := p.Lock.Stamp.Sub(p.Lock.RenewTime) > election.Truncation
	switch leader := p.Leader(); {
	case pod == nil || leader.Pod == nil || pod.UID == "" || pod.UID != leader.Pod.UID:
		return "its pod was not found"
	case !p.surelyHolds(pod):
		return fmt.Sprintf("its identity does not show for certain that it runs in pod %s", pod.Name)
	case leader.Condition == election.Unreachable:
		return "its node is not ready"
	case p.pods.Unreadable(snapshot.Nodes, ""):
		return "its node cannot be read"
	case p.Lock.Zoneless || term.AcquireTime.IsZero() || term.RenewTime.Before(term.AcquireTime):
		return "the lock does not say when its term began"
	case behind: // Then the exit of an earlier run could seem to come after this run's renewals.
		return "its clock is behind the API server's, and may have been set back"
	}
	elector, found := soleElector(pod)
	if !found {
		return fmt.Sprintf("it is not certain which container of pod %s is the elector", pod.Name)
	}
	if started := pod.StatusOf(elector).Started; started.IsZero() || started.Add(time.Second).After(term.AcquireTime) {
		return fmt.Sprintf("the status of pod %s does not show that container %s has run since before the term began", pod.Name, elector.Name)
	}
	return ""
}

// surelyHolds is stricter than tracing a holder. Any process on a node may have the
// node's name, and a StatefulSet's pod has the same name in every namespace.
func (p *Plan) surelyHolds(pod *snapshot.Pod) bool {
	local := pod.Namespace == p.Election.Namespace
	if election.Host(p.Lock.Holder) == pod.Name {
		return local || pod.Owner.Kind == snapshot.KindReplicaSet
	}
	return local && p.Leader().Workload.Kind == election.KindStaticPod && pod.Labels[election.ComponentLabel] == p.Election.Name
}

// ProvesExit reports whether the leader is proven to have ended. last is the record of
// its last renewal. before is its pod as read before the fence, and after as read at any
// time; nil if it is gone.
func (p *Plan) ProvesExit(before, after *snapshot.Pod, last lock.Record) bool {
	if p.obstacleToProof(before, last) != "" || after == nil || after.UID != before.UID || after.Debugged {
		return false
	}
	elector, _ := soleElector(before)
	now := after.StatusOf(elector)
	exit := now.LastExit
	// The other reasons, such as Unknown and ContainerStatusUnknown, are given for a
	// container that was lost track of.
	return exit != nil && slices.Contains([]string{"Completed", "Error", "OOMKilled"}, exit.Reason) &&
		exit.Started.Equal(before.StatusOf(elector).Started) && exit.Finished.After(last.RenewTime) &&
		(now.Started.IsZero() || !now.Started.Before(exit.Finished)) // Otherwise the clock was set back.
}
