package lock

import coordinationv1 "k8s.io/api/coordination/v1"

// Apache Camel's two locks. In both, the holder is a pod that leads for as long
// as it is a member of its group; no timestamp decides anything.
const (
	// FormatCamel is a ConfigMap with data keys for each group.
	FormatCamel Format = "camel"
	// FormatCamelLease is a Lease for one group.
	FormatCamelLease Format = "camel-lease"
)

const (
	camelHolderPrefix = "leader.pod."
	camelTimePrefix   = "leader.local.timestamp."
)

func camelLeaseFormat() format {
	f := leaseVariant(FormatCamelLease, func(lease *coordinationv1.Lease) bool { return labelledCamel(lease) })
	f.tiedToPod = true
	return f
}

func camelFormat() format {
	return format{
		name:         FormatCamel,
		decode:       decodeCamel,
		encode:       encodeCamel,
		writable:     holderField | acquireField,
		tiedToPod:    true,
		needsData:    mayBeCamel,
		dataPrefixes: []string{camelHolderPrefix, camelTimePrefix},
	}
}

func labelledCamel(obj Object) bool { return obj.GetLabels()["provider"] == "camel" }

func mayBeCamel(obj Object) bool { return labelledCamel(obj) || obj.GetName() == rolesName }

func decodeCamel(obj Object) []Lock {
	if !mayBeCamel(obj) {
		return nil
	}
	locks := decodeRoles(obj, camelHolderPrefix)
	for i := range locks {
		// The time is for information, so a bad one does not spoil the record.
		locks[i].AcquireTime, _ = parseRFC3339(dataOf(obj)[camelTimePrefix+locks[i].Role])
	}
	return locks
}

func encodeCamel(obj Object, was Lock, to Record) error {
	data, timeKey := dataOf(obj), camelTimePrefix+was.Role
	data[camelHolderPrefix+was.Role] = to.Holder
	switch {
	case to.AcquireTime.Equal(was.AcquireTime):
	case to.AcquireTime.IsZero():
		delete(data, timeKey)
	default:
		data[timeKey] = formatRFC3339(to.AcquireTime, data[timeKey])
	}
	return nil
}
