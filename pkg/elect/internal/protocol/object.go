package protocol

import (
	"slices"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// objectState is what a replica knows of one of its lock's objects.
type objectState struct {
	Observation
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
	// replaced says that a placeholder holder has replaced this replica.
	replaced bool

	request     lock.Handover
	requestSeen time.Time

	watched bool
	// stale asks for a read before anything else.
	stale bool
	// receivedAt is when a version last arrived, new or not.
	receivedAt time.Time
	// probeAt, unless zero, is when to check by a read that the watch still works.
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

func (p *objectState) remember(r lock.Record) {
	p.claims = append(p.claims[max(0, len(p.claims)-maxClaims+1):], claimOf(r))
}

// see takes in the newest version of the object.
func (p *objectState) see(now time.Time, next Observation, c Config) {
	previous := p.Observation
	p.Observation, p.receivedAt, p.stale = next, now, false

	request, _ := next.Handover()
	if request.ID != p.request.ID {
		p.requestSeen = now
	}
	p.request = request

	if next.Status == Unsupported {
		p.probeAt = now.Add(c.LeaseDuration)
	}
	if !previous.sameRecord(next) {
		p.updateFreeAt(now, previous, c)
	}
}

// updateFreeAt decides when a record that has just changed becomes free.
func (p *objectState) updateFreeAt(now time.Time, previous Observation, c Config) {
	if p.Holder != c.Identity {
		p.claims = nil
	}
	p.own = p.OffersHandover() && p.Duration == c.LeaseDuration && slices.Contains(p.claims, claimOf(p.Record))
	placeholder := lock.IsPlaceholder(p.Holder)
	p.replaced = placeholder && (p.replaced || previous.Holder == c.Identity)
	passed := p.request.State == lock.HandoverPassed
	firstRead := previous.Status == 0

	var wait time.Duration
	switch {
	case p.own, p.Status == Released, passed && p.Holder == c.Identity, firstRead && (p.Status == Absent || p.Status == Unused):
		p.freeAt, p.probeAt = now, time.Time{}
		return
	case passed:
		p.freeAt = now // The last term is known to be over.
		wait = p.Duration
	case placeholder && p.Holder == previous.Holder:
		wait = p.Duration
	default:
		// The last holder may have renewed, unseen, until a moment ago, and an
		// edit may have shortened the duration without its knowledge.
		wait = max(c.LeaseDuration, previous.Duration, p.Duration)
		if !p.OffersHandover() {
			wait = max(wait, c.clientGoTerm())
		}
	}
	p.probeAt = now.Add(wait / 3 * 2)
	if p.replaced {
		// The placeholder is there to move the lock. A polling standby needs one
		// sleep to see the placeholder and one to find it expired.
		wait += 2 * c.slowestPoll()
	}
	if end := now.Add(wait); end.After(p.freeAt) {
		p.freeAt = end
	}
}

// answerDeadline is when the leader stops waiting for an answer.
func (p *objectState) answerDeadline() time.Time {
	return p.requestSeen.Add(min(p.request.Patience, lock.MaxPatience))
}
