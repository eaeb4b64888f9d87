// Package plan decides whether and how yield and prune may write. It does no I/O
// and reads no clock; package act carries its plans out. docs/design/yield.md has the
// reasoning and the limits.
package plan

import (
	"fmt"
	"slices"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/decide/election"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Method is a way of stepping a leader down. The names are part of the JSON output.
type Method string

const (
	// Ask requests a handover from a leader that offers it, as pkg/elect does.
	Ask Method = "ask"
	// Fence writes a placeholder holder, and lets that expire.
	Fence Method = "fence"
	// Prefer sets the preferredHolder of a coordinated Lease.
	Prefer Method = "preferredHolder"
	// Evict evicts the holder's pod.
	Evict Method = "evict"
	// Release releases the lock of a holder that is proven to have ended.
	Release Method = "release"
)

// Plan is what will be done to one election. It does not change once it has been shown.
type Plan struct {
	Options
	Election *election.Election
	// Lock is the one whose holder is stepped down.
	Lock   *election.Lock
	Method Method
	// Side is set if other locks of the election have another holder, who stays.
	Side bool

	Standbys      []election.Holder
	StandbysKnown bool
	Choice
	// EndsEarly is set if Fast can have an effect.
	EndsEarly bool
	// Releases is set if the lock is to be released: at once, or when an evicted pod has ended.
	Releases bool
	// Warnings are what to know before agreeing, and include each refusal that
	// Force overrode.
	Warnings []string

	pods     *election.PodIndex
	doubtful map[snapshot.Key]bool
	// named is the kind of lock that the user named, if any.
	named lock.Kind
}

// Leader returns the holder that is stepped down.
func (p *Plan) Leader() election.Holder { return p.Lock.Who }

// RefusalError is the error of a plan that is not carried out. Nothing was written.
type RefusalError struct {
	Election *election.Election
	Reason   string
	// Forcible is set if Force overrides it.
	Forcible bool
}

func (r *RefusalError) Error() string {
	text := fmt.Sprintf("refusing to yield %s: %s", r.Election.Key, r.Reason)
	if r.Forcible {
		text += " (--force continues anyway)"
	}
	return text
}

// New returns the plan for e, or a *RefusalError. named is the kind of lock that
// the user named, if any.
func New(e *election.Election, pods *election.PodIndex, named lock.Kind, options Options) (*Plan, error) {
	p := draft(e, pods, named, options)
	if err := p.check(); err != nil {
		return nil, err
	}
	return p, nil
}

// draft returns a whole plan, which no guard has checked.
func draft(e *election.Election, pods *election.PodIndex, named lock.Kind, options Options) *Plan {
	p := &Plan{Options: options, Election: e, Lock: chooseLock(e, named), pods: pods, named: named}
	p.Method = p.chooseMethod()
	p.Releases = p.Method == Release || p.Method == Evict && !p.NoWait && p.whyNotReleasedAfterEviction() == nil
	p.Side = slices.ContainsFunc(e.Live(), func(l *election.Lock) bool { return !election.SameHolder(l, p.Lock) })
	p.Standbys, p.StandbysKnown = pods.Standbys(e, p.Lock)
	p.doubtful = p.findDoubtful()
	if p.Choice = p.chooseSuccessor(); p.standby != nil {
		p.To = p.standby.Name()
	}
	p.EndsEarly = p.Fast && p.Method == Fence && p.whyNotFast() == ""
	return p
}

// chooseLock picks, of the locks of the named side, the one to act on. A lock
// without expiry comes first, since no other write would stop its holder. Then
// the Lease, even if its other half was named: the other half's standbys watch both, but a
// Lease-only standby would take a Lease that merely went unrenewed too early.
func chooseLock(e *election.Election, named lock.Kind) *election.Lock {
	chosen := e.LockOf(named)
	if chosen == nil {
		chosen = e.Primary()
	}
	for _, l := range e.Live() {
		if chosen.Status == election.LockLive && election.SameHolder(l, chosen) && chosen.Expires() && (!l.Expires() || l.Kind == lock.Lease) {
			chosen = l
		}
	}
	return chosen
}

func (p *Plan) chooseMethod() Method {
	l := p.Lock
	live, blocks := l.Status == election.LockLive, p.Hold > 0 || p.Cautious
	_, unproven := p.MayRelease(l.Lock, p.report())
	switch {
	case !l.Expires(), p.podIsEvicted:
		return Evict
	case unproven == nil && !blocks && p.To == "":
		return Release
	case p.Evict && (p.Avoid.IsZero() || p.isReplaced()): // An area is cleared by whatever works.
		return Evict
	case l.Format == lock.FormatCoordinated:
		return Prefer
	case live && !blocks && l.OffersHandover():
		return Ask
	case live && !blocks && l.Product().WorksOnAfterLoss && canEvict(l.Who) && p.To == "":
		return Evict
	}
	return Fence
}

// otherHalves returns the other live locks of the same holder: the rest of a multilock.
func (p *Plan) otherHalves() []*election.Lock {
	return slices.DeleteFunc(p.Election.Live(), func(l *election.Lock) bool { return l == p.Lock || !election.SameHolder(l, p.Lock) })
}

// Command returns a kubectl leader command about the election.
func (p *Plan) Command(verb string) string {
	return p.Kubectl.Line(p.Election.Namespace, "leader", verb, p.Election.Name)
}

// OtherHalf returns the other half that has to be fenced, or nil. Replicas of the
// leader's own revision use the same locks as it does.
func (p *Plan) OtherHalf() *election.Lock {
	otherHalves := p.otherHalves()
	alike := p.StandbysKnown && !slices.ContainsFunc(p.Standbys, func(h election.Holder) bool { return h.Revision != p.Leader().Revision })
	if p.Method != Fence || len(otherHalves) == 0 || alike {
		return nil
	}
	return otherHalves[0]
}

// NameOf returns the name of the replica that has an identity, or else the identity.
// Unlike a PodIndex, it is safe for concurrent use.
func (p *Plan) NameOf(identity string) string {
	host := election.Host(identity)
	for _, h := range append([]election.Holder{p.Leader()}, p.Standbys...) {
		if h.Pod != nil && (host == h.Pod.Name || host == h.Node && h.Pod.HostNetwork) {
			return h.Pod.Name
		}
	}
	return identity
}
