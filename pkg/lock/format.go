package lock

import (
	"slices"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
)

// Format names the way a lock is stored, which is also the protocol that its
// contenders follow. Later releases may add formats.
type Format string

// format is everything that this package knows about one Format. Each is
// defined in its own file and listed in formats.
type format struct {
	name Format
	// decode returns the locks in obj, or nil if obj is not in this format.
	// Decode fills in Object, Kind, Format and the stamp.
	decode func(obj Object) []Lock
	// encode writes into obj the fields in which to differs from was.Record.
	encode func(obj Object, was Lock, to Record) error
	// writable is the set of fields that encode can store.
	writable fieldSet
	// renewalField is the key in managedFields whose owner renews the lock.
	renewalField string
	tiedToPod    bool

	// needsData reports whether a ConfigMap, known by its metadata alone, has to
	// be read whole. Nil means never.
	needsData func(obj Object) bool
	// annotations and dataPrefixes name the keys that make up the record.
	annotations, dataPrefixes []string
}

// formats is a constant table, in the order in which formats are tried: a
// product comes before the general format that it resembles.
var formats = [...]format{
	heartbeatFormat(),
	coordinatedFormat(),
	camelLeaseFormat(),
	pekkoFormat(),
	leaseFormat(),
	flinkFormat(),
	fabric8Format(),
	pythonFormat(),
	istioFormat(),
	annotationFormat(),
	patroniFormat(),
	springFormat(),
	camelFormat(),
	leaderForLifeFormat(),
}

func formatNamed(name Format) (*format, bool) {
	for i := range formats {
		if formats[i].name == name {
			return &formats[i], true
		}
	}
	return nil, false
}

// Decode returns the locks in obj: none if it is not a lock, and one for each
// role if it holds several. A record that cannot be decoded is returned with
// Err set. Every Lease yields a lock; those that are not elections have
// FormatHeartbeat.
//
// A ConfigMap or Endpoints may be passed with its metadata alone, unless
// NeedsData says otherwise.
func Decode(obj Object) []Lock {
	kind, ok := kindOf(obj)
	if !ok {
		return nil
	}
	for n := range formats {
		f := &formats[n]
		locks := f.decode(obj)
		for i := range locks {
			l := &locks[i]
			l.Object, l.Kind, l.Format = obj, kind, f.name
			if entry := ownerOf(obj, f.renewalField); entry != nil {
				l.Stamp, l.Manager = entry.Time.UTC(), entry.Manager
			}
		}
		if len(locks) > 0 {
			return locks
		}
	}
	return nil
}

// NeedsData reports whether obj, read as metadata only, is a ConfigMap whose
// data Decode has to see. It is false for ordinary ConfigMaps, so that a reader
// need never download those.
func NeedsData(obj Object) bool {
	if kind, _ := kindOf(obj); kind != ConfigMap {
		return false
	}
	return slices.ContainsFunc(formats[:], func(f format) bool { return f.needsData != nil && f.needsData(obj) })
}

func kindOf(obj Object) (Kind, bool) {
	switch o := obj.(type) {
	case *coordinationv1.Lease:
		return Lease, o != nil
	case *corev1.ConfigMap:
		return ConfigMap, o != nil
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, but old electors still lock it.
		return Endpoints, o != nil
	}
	return "", false
}
