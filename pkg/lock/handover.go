package lock

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// The keys carry the protocol's version. A change that an older elector would
// misread needs new keys.
const (
	offerAnnotation    = ownAnnotationPrefix + "handover-offer.v1"
	handoverAnnotation = ownAnnotationPrefix + "handover.v1"
)

// MaxPatience is the longest that a request may wait for an answer.
const MaxPatience = time.Minute

// Errors of [Lock.RequestHandover] and [Lock.WithdrawHandover].
var (
	ErrNotOffered       = errors.New("the holder does not offer a cooperative handover")
	ErrHandoverUnderWay = errors.New("a handover is under way")
)

// HandoverState says how far a [Handover] has come.
type HandoverState string

// A handover that succeeds goes through the first five states in order. A
// reader may miss any of them.
const (
	// HandoverRequested waits for a standby to answer.
	HandoverRequested HandoverState = "Requested"
	// HandoverAnswered has a Successor, and waits for the leader.
	HandoverAnswered HandoverState = "Answered"
	// HandoverAccepted can no longer be withdrawn: the leader is stopping its
	// work, for however long that takes, and renews meanwhile.
	HandoverAccepted HandoverState = "Accepted"
	// HandoverPassed has the Successor as holder, for a short term. Nobody works.
	HandoverPassed HandoverState = "Passed"
	// HandoverCompleted is written by the Successor with its own first renewal,
	// and so proves that it has taken over.
	HandoverCompleted HandoverState = "Completed"

	// HandoverDeclined was refused by the leader, for a Reason.
	HandoverDeclined HandoverState = "Declined"
	// HandoverExpired ran out of Patience. The leader never stopped.
	HandoverExpired HandoverState = "Expired"
	// HandoverWithdrawn was taken back in time. The leader never stopped.
	HandoverWithdrawn HandoverState = "Withdrawn"
	// HandoverVoid was overtaken: the term ended in some other way, or the
	// Successor did not turn up. The record says who holds the lock now.
	HandoverVoid HandoverState = "Void"
)

// Open reports whether the handover may still move the lock.
func (s HandoverState) Open() bool {
	return s == HandoverRequested || s == HandoverAnswered || s == HandoverAccepted || s == HandoverPassed
}

// HandoverRequest says who may succeed the leader.
type HandoverRequest struct {
	// To names the only pod that may answer. Empty means any standby.
	To string `json:"to,omitempty"`
	// Exclude names pods that must not answer.
	Exclude []string `json:"exclude,omitempty"`
	// Patience is how long the leader waits for an answer, on its own clock,
	// from when it first sees the request. Standbys that watch answer in
	// milliseconds; those that may only poll need their retry period.
	Patience time.Duration `json:"patienceNanoseconds"`
}

// Admits reports whether the named pod may answer.
func (r HandoverRequest) Admits(pod string) bool {
	return (r.To == "" || r.To == pod) && !slices.Contains(r.Exclude, pod)
}

// Handover is a request that a leader pass its lock to a standby, together with
// what came of it. It is kept in an annotation of the lock's object; in an
// election with two locks, use the Lease.
//
// A requester does this:
//
//  1. Check [Lock.OffersHandover].
//  2. Update the object with the result of [Lock.RequestHandover]. On a
//     conflict, read again, check that the holder is still the one meant, and
//     repeat. After an ambiguous error, read again and look for the ID first.
//  3. Watch the object, and call [Lock.HandoverByID] on each version until the
//     state is no longer Open. Only HandoverCompleted is success. A leader that
//     has died moves nothing on, so keep a timeout of your own.
//  4. To give up, update the object with the result of [Lock.WithdrawHandover].
//
// No clock is compared with another, and a requester that is killed leaves
// nothing to clean up. A request is tied to one term, whose leader cannot renew
// without seeing it, and closes it after its Patience. So it is accepted within
// the leader's renew deadline plus Patience, or never.
type Handover struct {
	HandoverRequest
	// ID tells this request from every other.
	ID string `json:"id"`
	// From and Transitions are the holder and count of the term that is to end.
	From        string `json:"from"`
	Transitions int    `json:"transitions"`

	State HandoverState `json:"state"`
	// Successor is the identity, POD_UUID, of the standby that answered.
	Successor string `json:"successor,omitempty"`
	// Reason explains HandoverDeclined.
	Reason string `json:"reason,omitempty"`
}

// offer names its term, because annotations outlive holders.
type offer struct {
	Holder      string `json:"holder"`
	Transitions int    `json:"transitions"`
}

// OffersHandover reports whether the current holder takes requests. It does not
// say that the holder is alive.
func (l Lock) OffersHandover() bool {
	return l.Holder != "" && l.OfferedBy() == l.Holder
}

// OfferedBy returns who made the offer for the record's count of transitions,
// or "". An elector takes its offer back as it gives the lock up, so anybody
// but the Holder was removed from the record by someone else.
func (l Lock) OfferedBy() string {
	var o offer
	if json.Unmarshal(l.ownAnnotation(offerAnnotation), &o) != nil || o.Transitions != l.Transitions {
		return ""
	}
	return o.Holder
}

// Handover returns the latest request, if there is a readable one. An open
// request that does not fit the record is returned as HandoverVoid.
func (l Lock) Handover() (h Handover, found bool) {
	if json.Unmarshal(l.ownAnnotation(handoverAnnotation), &h) != nil || h.ID == "" {
		return Handover{}, false
	}
	if !l.fits(h) {
		h.State = HandoverVoid
	}
	return h, true
}

// HandoverByID returns the request with that ID. If it is not in the object,
// because it never got there or has been replaced, its state is HandoverVoid.
func (l Lock) HandoverByID(id string) Handover {
	if h, found := l.Handover(); found && h.ID == id {
		return h
	}
	return Handover{ID: id, State: HandoverVoid}
}

func (l Lock) fits(h Handover) bool {
	sameTerm := l.OffersHandover() && l.Holder == h.From && l.Transitions == h.Transitions
	switch h.State {
	case HandoverRequested:
		return sameTerm
	case HandoverAnswered, HandoverAccepted:
		return sameTerm && h.Successor != ""
	case HandoverPassed:
		return h.Successor != "" && l.Holder == h.Successor && l.Transitions == h.Transitions+1
	case HandoverCompleted, HandoverDeclined, HandoverExpired, HandoverWithdrawn:
		return true
	}
	return false
}

// RequestHandover returns a copy of the lock's object with a new request in it,
// and the request's ID. The record and the resourceVersion are unchanged, so
// updating with the copy is a compare-and-swap. The error wraps [ErrNotOffered],
// or [ErrHandoverUnderWay] while an earlier request is open.
func (l Lock) RequestHandover(r HandoverRequest) (obj Object, id string, err error) {
	switch earlier, _ := l.Handover(); {
	case earlier.State.Open():
		err = ErrHandoverUnderWay
	case !l.OffersHandover():
		err = ErrNotOffered
	case r.Patience <= 0 || r.Patience > MaxPatience:
		err = fmt.Errorf("patience %s must be above 0 and at most %s", r.Patience, MaxPatience)
	case r.To != "" && !r.Admits(r.To):
		err = fmt.Errorf("pod %q is both asked for and excluded", r.To)
	}
	if err != nil {
		return nil, "", fmt.Errorf("cannot request a handover of %s: %w", describe(l.Object), err)
	}
	id = strings.ToLower(rand.Text()[:16])
	obj, err = l.WithHandover(true, Handover{
		HandoverRequest: r, ID: id, From: l.Holder, Transitions: l.Transitions, State: HandoverRequested,
	})
	return obj, id, err
}

// WithdrawHandover returns a copy of the lock's object in which the request is
// withdrawn. If an update with it succeeds, the leader was not disturbed; on a
// conflict, read again and repeat. Once the leader has accepted, the error wraps
// [ErrHandoverUnderWay]. Check first that the request is still Open: one that is
// not is an error too.
func (l Lock) WithdrawHandover(id string) (Object, error) {
	switch h := l.HandoverByID(id); h.State {
	case HandoverRequested, HandoverAnswered:
		h.State = HandoverWithdrawn
		return l.WithHandover(true, h)
	case HandoverAccepted, HandoverPassed:
		return nil, fmt.Errorf("too late to withdraw the request from %s: %w", describe(l.Object), ErrHandoverUnderWay)
	default:
		return nil, fmt.Errorf("cannot withdraw the request from %s: it is already %s", describe(l.Object), h.State)
	}
}

// WithHandover is the electors' side of the protocol. It returns a copy of the
// lock's object in which the record's holder does or does not make the offer,
// and h is the latest request. An h without an ID removes the request.
func (l Lock) WithHandover(offered bool, h Handover) (Object, error) {
	if _, ok := kindOf(l.Object); !ok || l.Err != nil {
		return nil, fmt.Errorf("cannot annotate %s: it holds no readable lock", describe(l.Object))
	}
	obj := deepCopy(l.Object)
	delete(obj.GetAnnotations(), offerAnnotation)
	delete(obj.GetAnnotations(), handoverAnnotation)
	if offered {
		setJSONAnnotation(obj, offerAnnotation, offer{Holder: l.Holder, Transitions: l.Transitions})
	}
	if h.ID != "" {
		setJSONAnnotation(obj, handoverAnnotation, h)
	}
	return obj, nil
}

func (l Lock) ownAnnotation(key string) []byte {
	if _, ok := kindOf(l.Object); !ok || l.Err != nil {
		return nil
	}
	return []byte(l.Object.GetAnnotations()[key])
}

func setJSONAnnotation[T offer | Handover](obj Object, key string, value T) {
	text, _ := json.Marshal(value) // Strings and whole numbers always encode.
	setAnnotation(obj, key, string(text))
}
