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
	return e.FieldsV1 != nil && bytes.Contains(e.FieldsV1.Raw, []byte(`"f:`+field+`"`))
}

// mayBeEdited reports whether the write at Stamp may have left the record alone.
func (l Lock) mayBeEdited() bool {
	f, known := formatNamed(l.Format)
	if !known || l.Object == nil || IsPlaceholder(l.Holder) || l.Stamp.Sub(l.Object.GetCreationTimestamp().Time) <= rounding {
		return false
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
	_ = json.Unmarshal(entry.FieldsV1.Raw, &fields) // What is malformed owns nothing.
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
