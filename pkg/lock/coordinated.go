package lock

import coordinationv1 "k8s.io/api/coordination/v1"

// FormatCoordinated is a Lease that the API server assigns to one of its
// LeaseCandidates. Releasing it drops the strategy, so that a released one
// reads as FormatLease.
const FormatCoordinated Format = "coordinated"

func coordinatedFormat() format {
	f := leaseVariant(FormatCoordinated, isCoordinated)
	f.writable |= preferredField
	return f
}

func isCoordinated(lease *coordinationv1.Lease) bool {
	return lease.Spec.Strategy != nil && *lease.Spec.Strategy != ""
}
