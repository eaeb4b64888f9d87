package plan

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/proof"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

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
