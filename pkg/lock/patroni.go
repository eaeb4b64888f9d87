package lock

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
)

// FormatPatroni is Patroni's leader key: plain annotations on a ConfigMap or
// Endpoints.
const FormatPatroni Format = "patroni"

func patroniFormat() format {
	return format{
		name:         FormatPatroni,
		decode:       decodePatroni,
		encode:       encodePatroni,
		writable:     termFields,
		renewalField: "renewTime",
		annotations:  []string{"leader", "ttl", "acquireTime", "renewTime", "transitions"},
	}
}

func decodePatroni(obj Object) []Lock {
	get := func(key string) string { return obj.GetAnnotations()[key] }
	// Not "leader": a release removes it, and the -sync and -failover objects
	// have one too.
	if get("ttl") == "" || get("renewTime") == "" {
		return nil
	}
	l := Lock{Record: Record{Holder: get("leader")}, Counted: get("transitions") != ""}
	err := cmp.Or(
		readField(&l.Duration, "ttl", get, parseSeconds),
		readField(&l.AcquireTime, "acquireTime", get, parseRFC3339),
		readField(&l.RenewTime, "renewTime", get, parseRFC3339),
		readField(&l.Transitions, "transitions", get, parseCount),
	)
	if err != nil {
		return []Lock{{Err: fmt.Errorf("annotation %w", err)}}
	}
	return []Lock{l}
}

func encodePatroni(obj Object, was Lock, to Record) error {
	if to.RenewTime.IsZero() {
		return errors.New("the record of Patroni needs a renew time")
	}
	fields, like := changes(was.Record, to), obj.GetAnnotations()["renewTime"]
	set := func(field fieldSet, key, value string, absent bool) {
		switch {
		case !fields.has(field):
		case absent:
			delete(obj.GetAnnotations(), key)
		default:
			setAnnotation(obj, key, value)
		}
	}
	set(holderField, "leader", to.Holder, to.Holder == "")
	set(durationField, "ttl", strconv.Itoa(wholeSeconds(to.Duration)), false)
	set(acquireField, "acquireTime", formatRFC3339(to.AcquireTime, like), to.AcquireTime.IsZero())
	set(renewField, "renewTime", formatRFC3339(to.RenewTime, like), false)
	set(transitionsField, "transitions", strconv.Itoa(to.Transitions), false)
	return nil
}
