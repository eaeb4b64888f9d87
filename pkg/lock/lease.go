package lock

import (
	"fmt"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// FormatLease is a Lease with the standard fields, as client-go and most other
// libraries write it.
const FormatLease Format = "lease"

func leaseFormat() format {
	f := leaseVariant(FormatLease, func(*coordinationv1.Lease) bool { return true })
	f.annotations = []string{istioKeyAnnotation}
	return f
}

// leaseVariant defines a format for the Leases that match.
func leaseVariant(name Format, match func(*coordinationv1.Lease) bool) format {
	return format{
		name: name,
		decode: func(obj Object) []Lock {
			if lease, ok := obj.(*coordinationv1.Lease); ok && match(lease) {
				return []Lock{decodeLease(lease)}
			}
			return nil
		},
		encode:       encodeLease,
		writable:     termFields,
		renewalField: "renewTime",
	}
}

func decodeLease(lease *coordinationv1.Lease) Lock {
	spec := lease.Spec
	seconds, transitions := ptr.Deref(spec.LeaseDurationSeconds, 0), ptr.Deref(spec.LeaseTransitions, 0)
	if seconds < 0 || transitions < 0 {
		return Lock{Err: fmt.Errorf("leaseDurationSeconds (%d) and leaseTransitions (%d) must not be negative", seconds, transitions)}
	}
	return Lock{
		Record: Record{
			Holder:          ptr.Deref(spec.HolderIdentity, ""),
			Duration:        time.Duration(seconds) * time.Second,
			AcquireTime:     ptr.Deref(spec.AcquireTime, metav1.MicroTime{}).UTC(),
			RenewTime:       ptr.Deref(spec.RenewTime, metav1.MicroTime{}).UTC(),
			Transitions:     int(transitions),
			PreferredHolder: ptr.Deref(spec.PreferredHolder, ""),
		},
		Counted:   spec.LeaseTransitions != nil,
		HolderKey: lease.Annotations[istioKeyAnnotation],
	}
}

func encodeLease(obj Object, was Lock, to Record) error {
	if lease, ok := obj.(*coordinationv1.Lease); ok {
		setLeaseFields(&lease.Spec, to, changes(was.Record, to))
	}
	return nil
}

func setLeaseFields(spec *coordinationv1.LeaseSpec, r Record, fields fieldSet) {
	if fields.has(holderField) {
		// Empty, never absent: the coordinated election controller dereferences
		// it, and the C# client cannot take a Lease without it.
		spec.HolderIdentity = ptr.To(r.Holder)
	}
	if fields.has(durationField) {
		spec.LeaseDurationSeconds = ptr.To(int32(wholeSeconds(r.Duration)))
	}
	if fields.has(acquireField) {
		spec.AcquireTime = microTime(r.AcquireTime)
	}
	if fields.has(renewField) {
		spec.RenewTime = microTime(r.RenewTime)
	}
	if fields.has(transitionsField) {
		spec.LeaseTransitions = ptr.To(int32(r.Transitions))
	}
	if fields.has(preferredField) {
		spec.PreferredHolder = nil
		if r.PreferredHolder != "" {
			spec.PreferredHolder = ptr.To(r.PreferredHolder)
		}
	}
}

func microTime(t time.Time) *metav1.MicroTime {
	if t.IsZero() {
		return nil
	}
	return ptr.To(metav1.NewMicroTime(t.UTC().Truncate(time.Microsecond)))
}
