package plan

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/product"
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
	switch l := p.Lock; {
	case l.Format != lock.FormatLease || len(p.Election.Live()) > 1:
		return errors.New("only a single, ordinary Lease is released")
	case l.Status != election.LockLive:
		return errors.New("the lock is not held")
	case p.otherElector() != nil:
		return p.otherElector()
	case l.OfferedBy() != "":
		return errors.New("standbys with pkg/elect trust only a release by the leader")
	}
	return nil
}

// otherElector fails unless the elector is client-go, or is known to take a released lock too.
// Some wait for it to expire, and with some several standbys win it.
func (p *Plan) otherElector() error {
	switch known := p.Lock.Product(); {
	case known.TakesRelease:
		return nil
	case known.Library, known.Patches:
		return fmt.Errorf("%s is not known to take a released lock at once", known.Name)
	case !p.byClientGo():
		return errors.New("nothing shows that its electors use client-go, so they are not known to take a released lock")
	}
	return nil
}

// byClientGo reports whether the lock has every field that client-go writes, and there is a
// sign that a program built on client-go wrote it. A Lease does not name its library.
func (p *Plan) byClientGo() bool {
	l := p.Lock
	switch {
	case !l.Counted || l.AcquireTime.IsZero():
		return false
	case election.IsClientGoIdentity(l.Holder), l.Product().Name != "": // otherElector knows the products that differ.
		return true
	}
	// client-go names its field manager after the program's file.
	c := l.Elector()
	return len(c.Flags) > 0 || product.InContainer(c.Name, c.Image).Name != "" ||
		l.Manager != "" && (l.Manager == c.Name || l.Manager == path.Base(product.Repository(c.Image)))
}

// MayRelease returns the end of the holder of l, a later version of the plan's lock, if
// that version may be released. It is safe for concurrent use.
func (p *Plan) MayRelease(l lock.Lock, r proof.Report) (proof.End, error) {
	if err := p.whyNotReleased(); err != nil {
		return proof.End{}, err
	}
	end, err := proof.Ended(l, r)
	if pod := cmp.Or(r.Current, r.Pod); err == nil && !election.HasRandomPart(l) && !election.ElectorStatus(pod, p.Lock).Started.IsZero() {
		return proof.End{}, fmt.Errorf("pod %s runs again with the same identity, and takes the lock back by itself", pod.Name)
	}
	return end, err
}

// whyNotReleasedAfterEviction says why an evicted leader's lock has to expire, or returns nil.
func (p *Plan) whyNotReleasedAfterEviction() error {
	return cmp.Or(p.whyNotReleased(), proof.Possible(p.Lock.Lock, p.report()))
}
