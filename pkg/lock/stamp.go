package lock

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ownerOf returns the newest dated entry of managedFields that owns field.
func ownerOf(obj Object, field string) *metav1.ManagedFieldsEntry {
	if field == "" {
		return nil
	}
	var newest *metav1.ManagedFieldsEntry
	entries := obj.GetManagedFields()
	for i := range entries {
		e := &entries[i]
		if !e.Time.IsZero() && owns(*e, field) && (newest == nil || e.Time.After(newest.Time.Time)) {
			newest = e
		}
	}
	return newest
}

// isManaged reports whether managedFields shows that obj has field.
func isManaged(obj Object, field string) bool {
	return slices.ContainsFunc(obj.GetManagedFields(), func(e metav1.ManagedFieldsEntry) bool {
		return owns(e, field)
	})
}

// owns searches instead of parsing: the keys asked for are distinctive, and
// this runs for every ConfigMap and Lease of a cluster.
func owns(e metav1.ManagedFieldsEntry, field string) bool {
	return e.FieldsV1 != nil && bytes.Contains(fieldsJSON(e.FieldsV1), []byte(`"f:`+field+`"`))
}

// fieldsJSON and newFields go through JSON, the only access that every supported
// version of apimachinery has: 0.35 lacks the accessors, and 0.38 the field Raw.
func fieldsJSON(fields *metav1.FieldsV1) []byte {
	text, _ := fields.MarshalJSON() // What is malformed owns nothing.
	return text
}

func newFields(text string) *metav1.FieldsV1 {
	fields := new(metav1.FieldsV1)
	_ = fields.UnmarshalJSON([]byte(text)) // It fails only on a nil pointer.
	return fields
}

// mayBeEdited reports whether the write at Stamp may have left the record alone.
func (l Lock) mayBeEdited() bool {
	f, known := formatNamed(l.Format)
	if !known || l.Object == nil || IsPlaceholder(l.Holder) || l.Stamp.Sub(l.Object.GetCreationTimestamp().Time) <= rounding {
		return false
	}
	if h, _ := l.Handover(); h.Successor != "" && h.From == l.Holder {
		return true // A standby has answered, under the holder's field manager.
	}
	entry := ownerOf(l.Object, f.renewalField)
	return entry != nil && ownsMore(entry, f)
}

// ownsMore reports whether entry has labels, data or annotations beside the
// record of a format.
func ownsMore(entry *metav1.ManagedFieldsEntry, f *format) bool {
	var fields struct {
		Data     json.RawMessage `json:"f:data"`
		Metadata struct {
			Labels      json.RawMessage     `json:"f:labels"`
			Annotations map[string]struct{} `json:"f:annotations"`
		} `json:"f:metadata"`
	}
	_ = json.Unmarshal(fieldsJSON(entry.FieldsV1), &fields) // What is malformed owns nothing.
	for key := range fields.Metadata.Annotations {
		if name, isField := strings.CutPrefix(key, "f:"); isField && !f.hasAnnotation(name) {
			return true
		}
	}
	return fields.Data != nil || fields.Metadata.Labels != nil
}

// isEditor reports whether a field manager is a tool that applies manifests, and
// so never renews a lock.
func isEditor(manager string) bool {
	return slices.ContainsFunc([]string{"kubectl", "helm", "argocd-controller", "kustomize-controller", "velero", "Terraform"}, func(tool string) bool {
		return strings.HasPrefix(manager, tool)
	})
}
