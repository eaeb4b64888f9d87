package lock

import (
	"bytes"
	"slices"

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
