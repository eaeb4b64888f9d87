package lock

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
	"unicode/utf8"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Rewrite returns a copy of the lock's object that holds the record to.
//
// Only the fields in which to differs from l.Record are written, each in the
// record's own dialect, because one field of the wrong JSON type stops an
// election for good. Everything else stays as it is, known or not, including
// the resourceVersion: updating with the result is a compare-and-swap. Times
// are truncated to the dialect's precision, and durations rounded up to seconds.
//
// That a format can be rewritten does not make it safe to do so behind the
// holder's back.
func (l Lock) Rewrite(to Record) (Object, error) {
	obj, err := l.rewrite(to)
	if err != nil {
		return nil, fmt.Errorf("cannot rewrite %s: %w", describe(l.Object), err)
	}
	return obj, nil
}

func (l Lock) rewrite(to Record) (Object, error) {
	if l.Err != nil {
		return nil, l.Err
	}
	f, ok := formatNamed(l.Format)
	if kind, valid := kindOf(l.Object); !ok || !valid || kind != l.Kind {
		return nil, errors.New("the lock did not come from Decode")
	}
	if f.encode == nil {
		return nil, errors.New("it is not an election")
	}
	changed := changes(l.Record, to)
	if extra := changed &^ f.writable; extra != 0 {
		return nil, fmt.Errorf("format %q has no %s", l.Format, extra)
	}
	if err := to.validate(changed); err != nil {
		return nil, err
	}
	obj := deepCopy(l.Object)
	return obj, f.encode(obj, l, to)
}

// Init returns a copy of obj, which must hold no record yet, with r written as
// client-go writes it.
func Init(obj Object, r Record) (Object, error) {
	out, err := initialize(obj, r)
	if err != nil {
		return nil, fmt.Errorf("cannot put a record in %s: %w", describe(obj), err)
	}
	return out, nil
}

func initialize(obj Object, r Record) (Object, error) {
	if _, ok := kindOf(obj); !ok {
		return nil, errors.New("it is not a Lease, ConfigMap or Endpoints")
	}
	if extra := changes(Record{}, r) &^ termFields; extra != 0 {
		return nil, fmt.Errorf("client-go's record has no %s", extra)
	}
	if err := r.validate(termFields); err != nil {
		return nil, err
	}
	obj = deepCopy(obj)
	if lease, ok := obj.(*coordinationv1.Lease); ok {
		if lease.Spec != (coordinationv1.LeaseSpec{}) {
			return nil, errors.New("it has one already")
		}
		setLeaseFields(&lease.Spec, r, termFields)
		return lease, nil
	}
	if len(Decode(obj)) > 0 {
		return nil, errors.New("it has one already")
	}
	setAnnotation(obj, leaderAnnotation, clientGoDialect().write(jsonObject{text: "{}"}, r, termFields))
	return obj, nil
}

// validate rejects values that some format could not store, or read back.
func (r Record) validate(fields fieldSet) error {
	inRange := func(t time.Time) bool { return t.IsZero() || t.Unix() > 0 && t.Year() < 9999 }
	switch {
	case fields.has(holderField) && !utf8.ValidString(r.Holder):
		return errors.New("the holder is not valid UTF-8")
	case fields.has(durationField) && (r.Duration <= 0 || r.Duration > maxDuration):
		return fmt.Errorf("duration %s is out of range", r.Duration)
	case fields.has(transitionsField) && (r.Transitions < 0 || r.Transitions > math.MaxInt32):
		return fmt.Errorf("transitions %d is out of range", r.Transitions)
	case fields.has(acquireField) && !inRange(r.AcquireTime), fields.has(renewField) && !inRange(r.RenewTime):
		return errors.New("a time is out of range")
	}
	return nil
}

// fieldSet is a set of the fields of a Record.
type fieldSet uint

const (
	holderField fieldSet = 1 << iota
	holderUIDField
	durationField
	acquireField
	renewField
	transitionsField
	preferredField

	// termFields are those of client-go's record.
	termFields = holderField | durationField | acquireField | renewField | transitionsField
)

func (s fieldSet) has(field fieldSet) bool { return s&field != 0 }

func (s fieldSet) String() string {
	var names []string
	for i, name := range []string{"holder", "holder UID", "duration", "acquire time", "renew time", "transitions", "preferred holder"} {
		if s.has(1 << i) {
			names = append(names, name)
		}
	}
	return strings.Join(names, " or ")
}

func changes(a, b Record) fieldSet {
	var s fieldSet
	for i, differs := range []bool{
		a.Holder != b.Holder,
		a.HolderUID != b.HolderUID,
		a.Duration != b.Duration,
		!a.AcquireTime.Equal(b.AcquireTime),
		!a.RenewTime.Equal(b.RenewTime),
		a.Transitions != b.Transitions,
		a.PreferredHolder != b.PreferredHolder,
	} {
		if differs {
			s |= 1 << i
		}
	}
	return s
}

// maxDuration is the most that a Lease can store.
const maxDuration = math.MaxInt32 * time.Second

// wholeSeconds rounds up, since a term must never be shorter than was asked.
func wholeSeconds(d time.Duration) int {
	return int((d + time.Second - 1) / time.Second)
}

func setAnnotation(obj metav1.Object, key, value string) {
	annotations := obj.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	obj.SetAnnotations(annotations)
}

func deepCopy(obj Object) Object {
	return obj.DeepCopyObject().(Object) //nolint:forcetypeassert // A copy has the type of its original.
}

func describe(obj Object) string {
	kind, ok := kindOf(obj)
	if !ok {
		return fmt.Sprintf("%T", obj)
	}
	return fmt.Sprintf("%s %s/%s", kind, obj.GetNamespace(), obj.GetName())
}
