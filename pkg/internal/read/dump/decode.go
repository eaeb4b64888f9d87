package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/read/cluster"
	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// resourceOf returns the resource that t is some version of, if a snapshot holds it.
func resourceOf(t metav1.TypeMeta) (r snapshot.Resource, ours bool) {
	if r = snapshot.ResourceOf(t.Kind); r == "" {
		return "", false
	}
	switch group, want := t.GroupVersionKind().Group, r.GroupVersionKind().Group; group {
	case want:
		return r, true
	case eventsv1.GroupName:
		return r, r == snapshot.Events
	case "extensions":
		return r, want == "apps"
	}
	return r, t.APIVersion == ""
}

// decode reads any version of r into the type of the preferred one: in the fields
// that matter, they differ only for Events. With an error, it returns as much of
// the metadata as can be had.
func decode(r snapshot.Resource, t metav1.TypeMeta, text []byte) (snapshot.Object, error) {
	obj, err := unmarshal(r, t, text)
	if errors.As(err, new(*time.ParseError)) {
		obj, err = unmarshal(r, t, normalizeTimes(text))
	}
	if err == nil {
		return obj, nil
	}
	var salvaged struct {
		Metadata struct {
			Name, Namespace     string
			Labels, Annotations map[string]string
		}
	}
	_ = json.Unmarshal(text, &salvaged)        // It goes on after a field of the wrong type.
	obj, _ = unmarshal(r, t, toJSON(salvaged)) // These fields fit every kind.
	return obj, withoutValues(err)
}

func unmarshal(r snapshot.Resource, t metav1.TypeMeta, text []byte) (snapshot.Object, error) {
	if t.GroupVersionKind().Group == eventsv1.GroupName {
		var event eventsv1.Event
		err := json.Unmarshal(text, &event)
		return coreEvent(&event), err
	}
	obj := cluster.NewObject(r)
	return obj, json.Unmarshal(text, obj)
}

func coreEvent(in *eventsv1.Event) *corev1.Event {
	out := &corev1.Event{
		ObjectMeta: in.ObjectMeta, InvolvedObject: in.Regarding, Reason: in.Reason, Message: in.Note, Type: in.Type,
		EventTime: in.EventTime, FirstTimestamp: in.DeprecatedFirstTimestamp, LastTimestamp: in.DeprecatedLastTimestamp, Count: in.DeprecatedCount,
	}
	if in.Series != nil {
		out.Series = &corev1.EventSeries{Count: in.Series.Count, LastObservedTime: in.Series.LastObservedTime}
	}
	return out
}

// timeValue cannot match within a string, where its quotes would be escaped.
var timeValue = regexp.MustCompile(`(":\s*")(\d{4}-\d\d-\d\d)[Tt ](\d\d:\d\d:\d\d(?:\.\d+)?) ?([Zz]|[+-]\d\d:?\d\d)"`)

// normalizeTimes respells times as the API server does. A MicroTime must have six
// fractional digits, which tools that rewrite YAML do not keep.
func normalizeTimes(text []byte) []byte {
	return timeValue.ReplaceAllFunc(text, func(match []byte) []byte {
		parts := timeValue.FindStringSubmatch(string(match))
		zone := strings.ReplaceAll(strings.ToUpper(parts[4]), ":", "")
		t, err := time.Parse("2006-01-02 15:04:05Z0700", parts[2]+" "+parts[3]+zone)
		if err != nil {
			return match
		}
		return []byte(parts[1] + t.UTC().Format(metav1.RFC3339Micro) + `"`)
	})
}

// withoutValues restates an error of decoding, which may quote what it read.
func withoutValues(err error) error {
	var wrong *json.UnmarshalTypeError
	if errors.As(err, &wrong) {
		found, _, _ := strings.Cut(wrong.Value, " ")
		return fmt.Errorf("%s has the wrong type: found %s", cmp.Or(wrong.Field, "a field"), found)
	}
	if errors.As(err, new(*time.ParseError)) {
		return errors.New("one of its times is not like 2026-03-10T12:00:00Z")
	}
	return errors.New("one of its values is malformed")
}
