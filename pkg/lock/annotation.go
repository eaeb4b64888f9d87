package lock

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"time"
)

// FormatAnnotation is JSON in the annotation
// control-plane.alpha.kubernetes.io/leader of a ConfigMap or Endpoints, as
// client-go and the official Java and C# clients write it.
const FormatAnnotation Format = "annotation"

const leaderAnnotation = "control-plane.alpha.kubernetes.io/leader"

// annotationFormat takes every such annotation that no dialect has claimed, so
// that a damaged one is reported and not passed over.
func annotationFormat() format {
	return clientGoDialect().format(FormatAnnotation, func(jsonObject) bool { return true })
}

// dialect is one library's way of spelling the annotation. The functions take
// and return JSON text; like is a value from the record, to be imitated.
type dialect struct {
	durationKey    string
	parseDuration  func(value string) (time.Duration, error)
	formatDuration func(d time.Duration, like string) string
	parseTime      func(value string) (time.Time, error)
	formatTime     func(t time.Time, like string) string
	zoneless       bool
}

func clientGoDialect() dialect {
	return dialect{
		durationKey:    "leaseDurationSeconds",
		parseDuration:  parseSeconds,
		formatDuration: func(d time.Duration, _ string) string { return strconv.Itoa(wholeSeconds(d)) },
		parseTime: func(value string) (time.Time, error) {
			text, _ := unquote(value)
			return parseRFC3339(text)
		},
		formatTime: func(t time.Time, like string) string {
			text, _ := unquote(like)
			return quote(formatRFC3339(t, text))
		},
	}
}

// format defines a format for the annotations that match. For one that is no JSON
// object, match sees an empty record.
func (d dialect) format(name Format, match func(jsonObject) bool) format {
	return format{
		name: name,
		decode: func(obj Object) []Lock {
			text, found := obj.GetAnnotations()[leaderAnnotation]
			if !found {
				return nil
			}
			record, err := parseJSONObject(text)
			switch {
			case !match(record):
				return nil
			case err != nil:
				return []Lock{{Err: fmt.Errorf("annotation %s is %w", leaderAnnotation, err)}}
			}
			return []Lock{d.read(record)}
		},
		encode: func(obj Object, was Lock, to Record) error {
			record, err := parseJSONObject(obj.GetAnnotations()[leaderAnnotation])
			if err != nil {
				return errors.New("the object has changed since it was decoded")
			}
			setAnnotation(obj, leaderAnnotation, d.write(record, to, changes(was.Record, to)))
			return nil
		},
		writable:     termFields,
		renewalField: leaderAnnotation,
		annotations:  []string{leaderAnnotation},
	}
}

func (d dialect) read(record jsonObject) Lock {
	if !record.has("holderIdentity") && !record.has(d.durationKey) {
		return Lock{Err: fmt.Errorf("annotation %s has neither holderIdentity nor %s", leaderAnnotation, d.durationKey)}
	}
	l := Lock{Zoneless: d.zoneless, Counted: record.get("leaderTransitions") != ""}
	l.HolderKey, _ = unquote(record.get(istioKeyField))
	err := cmp.Or(
		readField(&l.Holder, "holderIdentity", record.get, unquote),
		readField(&l.Duration, d.durationKey, record.get, d.parseDuration),
		readField(&l.AcquireTime, "acquireTime", record.get, d.parseTime),
		readField(&l.RenewTime, "renewTime", record.get, d.parseTime),
		readField(&l.Transitions, "leaderTransitions", record.get, parseCount),
	)
	if err != nil {
		return Lock{Err: fmt.Errorf("in annotation %s, %w", leaderAnnotation, err)}
	}
	return l
}

func (d dialect) write(record jsonObject, r Record, fields fieldSet) string {
	timeValue := func(t time.Time, own, other string) string {
		if t.IsZero() {
			return "null"
		}
		return d.formatTime(t, cmp.Or(record.get(own), record.get(other)))
	}
	set := func(field fieldSet, key, value string) {
		if fields.has(field) {
			record = record.set(key, value)
		}
	}
	set(holderField, "holderIdentity", quote(r.Holder))
	set(durationField, d.durationKey, d.formatDuration(r.Duration, record.get(d.durationKey)))
	set(acquireField, "acquireTime", timeValue(r.AcquireTime, "acquireTime", "renewTime"))
	set(renewField, "renewTime", timeValue(r.RenewTime, "renewTime", "acquireTime"))
	set(transitionsField, "leaderTransitions", strconv.Itoa(r.Transitions))
	return record.text
}
