package protocol

import (
	"fmt"
	"strconv"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// Shape is what an object means to a candidate.
type Shape int

// The zero Shape is that of an object that has not been read yet.
const (
	// Absent is an object that does not exist.
	Absent Shape = iota + 1
	// Unused is an object without a record.
	Unused
	// Held is a record with a holder.
	Held
	// Released is a record that its holder gave up.
	Released
	// Blanked is a record from which somebody else removed the holder.
	Blanked
	// Alien is a lock of another protocol, or a damaged one. It is never taken.
	Alien
)

// Sight is one version of one object.
type Sight struct {
	lock.Lock
	Shape Shape
}

// Look classifies obj, which is nil if it does not exist.
func Look(obj lock.Object) Sight {
	if obj == nil {
		return Sight{Shape: Absent}
	}
	locks := lock.Decode(obj)
	lease, isLease := obj.(*coordinationv1.Lease)
	if owners := obj.GetOwnerReferences(); len(locks) == 0 && len(owners) == 1 && owners[0].Kind == "Pod" {
		// Decode passes over a leader-for-life lock that somebody has labelled,
		// but its owner still leads.
		l := lock.Lock{Object: obj, Format: lock.FormatLeaderForLife, Record: lock.Record{Holder: owners[0].Name}}
		return Sight{Lock: l, Shape: Alien}
	}
	if len(locks) == 0 || isLease && lease.Spec == (coordinationv1.LeaseSpec{}) {
		return Sight{Lock: lock.Lock{Object: obj}, Shape: Unused}
	}
	s := Sight{Lock: locks[0]}
	switch {
	case s.Err != nil, !isLease && s.Format != lock.FormatAnnotation && s.Format != lock.FormatIstio:
		s.Shape = Alien
	case s.Holder != "":
		s.Shape = Held
	case s.Duration <= time.Second && s.OfferedBy() == "":
		// An offer that still stands gives away a release by a deposed
		// client-go leader, which blanks whoever holds the lock.
		s.Shape = Released
	default:
		s.Shape = Blanked
	}
	return s
}

// Obstacle says why an Alien lock cannot be taken. It is nil for other shapes.
func (s Sight) Obstacle() error {
	switch {
	case s.Shape != Alien:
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
func (s Sight) With(r lock.Record, blank lock.Object) (lock.Object, error) {
	if lease, ok := s.Object.(*coordinationv1.Lease); ok {
		lease = lease.DeepCopy()
		lease.Spec = coordinationv1.LeaseSpec{}
		return lock.Init(lease, r)
	}
	switch s.Shape {
	case Absent:
		return lock.Init(blank, r)
	case Unused:
		return lock.Init(s.Object, r)
	}
	return s.Rewrite(r)
}

// sameTerm reports whether nothing that a standby times has changed.
func (s Sight) sameTerm(other Sight) bool {
	return s.Shape == other.Shape && s.uid() == other.uid() && s.Holder == other.Holder &&
		s.Duration == other.Duration && s.Transitions == other.Transitions &&
		s.RenewTime.Equal(other.RenewTime) && s.AcquireTime.Equal(other.AcquireTime)
}

func (s Sight) uid() types.UID {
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
