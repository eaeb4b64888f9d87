package protocol

import (
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Status is what an object means to a candidate.
type Status int

// The zero Status is that of an object that has not been read yet.
const (
	// Absent is an object that does not exist.
	Absent Status = iota + 1
	// Unused is an object without a record.
	Unused
	// Held is a record with a holder.
	Held
	// Released is a record that its holder gave up.
	Released
	// Blanked is a record from which somebody else removed the holder.
	Blanked
	// Unsupported is a lock of another protocol, or a damaged one. It is never taken.
	Unsupported
)

// Observation is one version of one object.
type Observation struct {
	lock.Lock
	Status Status
}

// Classify returns the status of obj, which is nil if it does not exist.
func Classify(obj lock.Object) Observation {
	if obj == nil {
		return Observation{Status: Absent}
	}
	locks := lock.Decode(obj)
	lease, isLease := obj.(*coordinationv1.Lease)
	if owners := obj.GetOwnerReferences(); len(locks) == 0 && len(owners) == 1 && owners[0].Kind == "Pod" {
		// Decode passes over a leader-for-life lock that somebody has labelled,
		// but its owner still leads.
		l := lock.Lock{Object: obj, Format: lock.FormatLeaderForLife, Record: lock.Record{Holder: owners[0].Name}}
		return Observation{Lock: l, Status: Unsupported}
	}
	if len(locks) == 0 || isLease && lease.Spec == (coordinationv1.LeaseSpec{}) {
		return Observation{Lock: lock.Lock{Object: obj}, Status: Unused}
	}
	s := Observation{Lock: locks[0]}
	switch {
	case s.Err != nil, !isLease && s.Format != lock.FormatAnnotation && s.Format != lock.FormatIstio:
		s.Status = Unsupported
	case s.Holder != "":
		s.Status = Held
	case s.Duration <= time.Second && !s.unreleased():
		// A client-go leader that has lost the lock clears whoever holds it.
		s.Status = Released
	default:
		s.Status = Blanked
	}
	return s
}

// Blocker says why an Unsupported lock cannot be taken. It is nil for any other status.
func (s Observation) Blocker() error {
	switch {
	case s.Status != Unsupported:
		return nil
	case s.Err != nil:
		return fmt.Errorf("its record is unreadable, and must be repaired or removed: %w", s.Err)
	case s.Format == lock.FormatLeaderForLife:
		return fmt.Errorf("pod %q holds it for life", s.Holder)
	}
	return fmt.Errorf("it is a lock of format %q, which follows other rules: choose another name", s.Format)
}

// With returns the object that holds r, as client-go would write it. blank is
// the object to create if there is none.
func (s Observation) With(r lock.Record, blank lock.Object) (lock.Object, error) {
	if lease, ok := s.Object.(*coordinationv1.Lease); ok {
		lease = lease.DeepCopy()
		lease.Spec = coordinationv1.LeaseSpec{}
		return lock.Init(lease, r)
	}
	switch s.Status {
	case Absent:
		return lock.Init(blank, r)
	case Unused:
		return lock.Init(s.Object, r)
	}
	return s.Rewrite(r)
}

// sameRecord reports whether the record is unchanged.
func (s Observation) sameRecord(other Observation) bool {
	return s.Status == other.Status && s.uid() == other.uid() && s.Holder == other.Holder &&
		s.Duration == other.Duration && s.Transitions == other.Transitions &&
		s.RenewTime.Equal(other.RenewTime) && s.AcquireTime.Equal(other.AcquireTime)
}

// sameTerm reports whether no elector has acquired the lock since an earlier version.
// One that does creates the object, counts a transition, or makes its offer.
func (s Observation) sameTerm(earlier Observation) bool {
	return s.Object != nil && earlier.Object != nil && s.uid() == earlier.uid() &&
		s.Transitions == earlier.Transitions && (s.OfferedBy() == "" || s.OfferedBy() == earlier.OfferedBy())
}

func (s Observation) uid() types.UID {
	if s.Object == nil {
		return ""
	}
	return s.Object.GetUID()
}

// Version returns obj's resourceVersion, or 0 if that is not a number.
func Version(obj lock.Object) uint64 {
	version, err := strconv.ParseUint(obj.GetResourceVersion(), 10, 64)
	if err != nil {
		return 0
	}
	return version
}
