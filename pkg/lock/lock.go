// Package lock decodes and rewrites the records that Kubernetes leader
// elections keep in Leases, ConfigMaps and Endpoints.
//
// It does no I/O and reads no clock: it reports what a record says and, given
// the time, whether it has expired. Every string in a record was written by some
// client of the cluster, and is untrusted.
package lock

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Object is a *coordinationv1.Lease, *corev1.ConfigMap or *corev1.Endpoints.
// Other objects hold no locks.
type Object interface {
	metav1.Object
	runtime.Object
}

// Kind is the kind of object that holds a lock.
type Kind string

// The kinds that hold locks.
const (
	Lease     Kind = "Lease"
	ConfigMap Kind = "ConfigMap"
	Endpoints Kind = "Endpoints"
)

// Record is what a lock says, in any format. A field that the lock leaves out
// is zero.
type Record struct {
	// Holder is the identity of the leader; empty once it has released the lock.
	Holder string
	// HolderUID is the UID of the holder's pod, in a leader-for-life lock.
	HolderUID types.UID
	// Duration is how long a term lasts after a renewal.
	Duration time.Duration
	// AcquireTime and RenewTime are on the holder's clock.
	AcquireTime, RenewTime time.Time
	// Transitions counts changes of holder since the object was created.
	Transitions int
	// PreferredHolder, in a coordinated Lease, asks the holder to step down.
	PreferredHolder string
}

// Lock is one record in one object.
type Lock struct {
	// Object is the object that was decoded, not a copy.
	Object Object
	Kind   Kind
	Format Format
	// Role tells apart the locks of an object that can hold several.
	Role string

	// Err says why the record cannot be decoded. Record is then zero.
	Err error
	Record

	// Counted reports whether the record has a transitions field.
	Counted bool
	// Zoneless reports that the record's times are in an unknown zone. They are
	// read as UTC, and may be compared with each other but with no clock.
	Zoneless bool
	// Stamp is the API server's time, in whole seconds, of the last write by
	// Manager, the field manager that owns the renew time. It need not be the
	// time of a renewal; see LastRenewal. Both are zero without managedFields.
	Stamp   time.Time
	Manager string

	// HolderKey is the revision that Istio stores beside the holder.
	HolderKey string
	// HolderHost is the IP address or host name that the holder has published,
	// in formats where the identity is not a name.
	HolderHost string
	// Purpose says what a Lease of FormatHeartbeat is for.
	Purpose string
}

// Name returns the name of the election that the lock belongs to: the
// object's name, or NAME:ROLE.
func (l Lock) Name() string {
	if l.Role != "" {
		return l.Object.GetName() + ":" + l.Role
	}
	return l.Object.GetName()
}

// Expires reports whether the holder has to keep renewing. Otherwise it leads
// for as long as its pod lasts.
func (l Lock) Expires() bool {
	f, ok := formatNamed(l.Format)
	return !ok || !f.tiedToPod
}
