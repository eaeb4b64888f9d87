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
	// workEndsBy is when every earlier holder is sure to have stopped its work.
	workEndsBy time.Time
	// holderDuration is the lease duration that the latest holder may rely
	// on, or zero. The record's own may come from an edit.
	holderDuration time.Duration
	// foreign says that the latest holder may be another library's elector.
	foreign bool
	// acquired is the first record seen of the latest term.
	acquired lock.Record

	// own says that the record is one that this replica wrote, unedited. Being
	// named is not enough: whoever did that may have displaced a working leader.
	own bool
	// claimedAt, unless zero, is when this replica first saw a claim of its
	// own that no lasting term has followed.
	claimedAt time.Time
	// abandoned says that the record is a dead predecessor's, and is to be released.
	abandoned bool
	// claims are this replica's latest writes of itself, answered or not.
	claims []claim
	// unconfirmed says that the record may be one of them that admission has changed.
	unconfirmed bool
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

	readTook, writeTook time.Duration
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
	if !next.sameTerm(previous) {
		p.acquired = next.Record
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
	placeholder := lock.IsPlaceholder(p.Holder)
	p.replaced = placeholder && (p.replaced || previous.Holder == c.Identity)
	passed := p.request.State == lock.HandoverPassed
	// Without the offer, an edit may have put that name over a working leader's.
	p.abandoned = slices.Contains(c.Predecessors, p.Holder) && (p.OffersHandover() || passed)
	if p.matchesClaim(c) {
		p.markOwn(now, !p.own || p.Transitions != previous.Transitions)
		return
	}
	p.own, p.unconfirmed, p.claimedAt = false, false, time.Time{}
	firstRead := previous.Status == 0
	if p.Status == Held && !placeholder || firstRead && p.Object != nil {
		p.foreign = !p.unreleased()
	}

	switch {
	case p.abandoned, p.Status == Released, passed && p.Holder == c.Identity, firstRead && (p.Status == Absent || p.Status == Unused):
		p.markFree(now)
		return
	case passed:
		p.markFree(now) // The last term is known to be over.
	case placeholder && p.Holder == previous.Holder:
		// Nobody has worked under a placeholder, so workEndsBy still holds.
	default:
		// The last holder may have renewed, unseen, until a moment ago.
		p.learnDuration(previous, c)
		work := max(c.LeaseDuration, p.holderDuration)
		if p.foreign {
			work = max(work, c.foreignTerm(p.holderDuration))
		}
		p.workEndsBy = now.Add(work)
	}
	wait := max(p.Duration, p.workEndsBy.Sub(now))
	p.freeAt, p.probeAt = now.Add(wait), now.Add(c.probeDelay(wait))
	// A placeholder is there to move the lock, and a claim must not be repeated.
	if p.unconfirmed = len(p.claims) > 0; p.replaced || p.unconfirmed {
		p.freeAt = p.freeAt.Add(c.headStart())
	}
}

// learnDuration notes the record's duration if a leader may rely on it, which is
// so after an acquisition or a renewal. The duration of an edit counts only while
// it stays in the record.
func (p *objectState) learnDuration(previous Observation, c Config) {
	if p.Status != Held || p.Holder == c.Identity || lock.IsPlaceholder(p.Holder) || p.OfferedBy() != "" && !p.OffersHandover() {
		return
	}
	// An elector keeps its identity and its duration for the whole of a term.
	asAcquired := p.Holder == p.acquired.Holder && p.Duration == p.acquired.Duration
	renewed := p.sameTerm(previous) && p.Holder == previous.Holder && p.RenewTime.After(previous.RenewTime)
	plausible := p.Duration <= c.longestPlausibleLease()
	switch {
	case renewed && asAcquired:
		p.holderDuration = p.Duration
	case !plausible:
	case renewed && p.Holder == p.acquired.Holder && p.Duration == previous.Duration:
		p.holderDuration = p.Duration // It was the first record seen that had been edited.
	case renewed, asAcquired:
		p.holderDuration = max(p.holderDuration, p.Duration)
	}
}

// lastTook returns how long the latest read or write took. Each has its own, since
// a slow disk or webhook delays only writes, and perhaps only this object's.
func (p *objectState) lastTook(verb Verb) *time.Duration {
	if verb == Get {
		return &p.readTook
	}
	return &p.writeTook
}

// markFree notes that no other replica works.
func (p *objectState) markFree(now time.Time) {
	p.freeAt, p.workEndsBy, p.probeAt, p.holderDuration, p.foreign = now, now, time.Time{}, 0, false
}

// markOwn notes that this replica wrote the record, to begin a term or to renew.
func (p *objectState) markOwn(now time.Time, begins bool) {
	p.markFree(now)
	p.own, p.unconfirmed = true, false
	if begins && p.claimedAt.IsZero() {
		p.claimedAt = now
	}
}

// answerDeadline is when the leader stops waiting for an answer.
func (p *objectState) answerDeadline() time.Time {
	return p.requestSeen.Add(min(p.request.Patience, lock.MaxPatience))
}
