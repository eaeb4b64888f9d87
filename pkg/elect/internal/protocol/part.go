package protocol

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// part is what a replica knows of one of its lock's objects.
type part struct {
	Sight
	blank lock.Object
	// version is the newest resourceVersion seen. It outlives the object.
	version uint64

	// freeAt is when this replica may write itself in, if nothing changes.
	freeAt time.Time
	// own says that the record is one that this replica wrote, unedited. Being
	// named is not enough: whoever did that may have displaced a working leader.
	own bool
	// claims are this replica's latest writes of itself, answered or not.
	claims []claim
	// fenced says that a placeholder has replaced this replica.
	fenced bool

	request     lock.Handover
	requestSeen time.Time

	watched bool
	// stale asks for a read before anything else.
	stale bool
	// heard is when a version last arrived, new or not.
	heard time.Time
	// probeAt, unless zero, is when silence casts doubt on the watch.
	probeAt time.Time
}

// claim identifies a write, to the precision that every format keeps.
type claim struct {
	renewed     int64
	transitions int
}

// maxClaims bounds the memory of writes that fail. To forget one that lands
// after all only costs the wait for it to expire.
const maxClaims = 16

func claimOf(r lock.Record) claim {
	return claim{renewed: r.RenewTime.Unix(), transitions: r.Transitions}
}

func (p *part) remember(r lock.Record) {
	p.claims = append(p.claims[max(0, len(p.claims)-maxClaims+1):], claimOf(r))
}

// see takes in the newest version of the object.
func (p *part) see(now time.Time, next Sight, c Config) {
	previous := p.Sight
	p.Sight, p.heard, p.stale = next, now, false

	request, _ := next.Handover()
	if request.ID != p.request.ID {
		p.requestSeen = now
	}
	p.request = request

	if next.Shape == Alien {
		p.probeAt = now.Add(c.LeaseDuration)
	}
	if !previous.sameTerm(next) {
		p.judge(now, previous, c)
	}
}

// judge decides when a record that has just changed becomes free.
func (p *part) judge(now time.Time, previous Sight, c Config) {
	if p.Holder != c.Identity {
		p.claims = nil
	}
	p.own = p.OffersHandover() && p.Duration == c.LeaseDuration && slices.Contains(p.claims, claimOf(p.Record))
	placeholder := lock.IsPlaceholder(p.Holder)
	p.fenced = placeholder && (p.fenced || previous.Holder == c.Identity)
	passed := p.request.State == lock.HandoverPassed
	firstSight := previous.Shape == 0

	var wait time.Duration
	switch {
	case p.own, p.Shape == Released, passed && p.Holder == c.Identity, firstSight && (p.Shape == Absent || p.Shape == Unused):
		p.freeAt, p.probeAt = now, time.Time{}
		return
	case passed:
		p.freeAt = now // The last term is known to be over.
		wait = p.Duration
	case placeholder && p.Holder == previous.Holder:
		wait = p.Duration
	default:
		// The last holder may have renewed, unseen, until a moment ago, and an
		// edit may have shortened the duration behind its back.
		wait = max(c.LeaseDuration, previous.Duration, p.Duration)
		if !p.OffersHandover() {
			wait = max(wait, c.clientGoTerm())
		}
	}
	p.probeAt = now.Add(wait / 3 * 2)
	if p.fenced {
		// The fence is there to move the lock. A polling standby needs one
		// sleep to see the placeholder and one to find it expired.
		wait += 2 * c.slowestPoll()
	}
	if end := now.Add(wait); end.After(p.freeAt) {
		p.freeAt = end
	}
}

// patienceEnd is when the leader stops waiting for an answer.
func (p *part) patienceEnd() time.Time {
	return p.requestSeen.Add(min(p.request.Patience, lock.MaxPatience))
}
