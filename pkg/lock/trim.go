package lock

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// ownAnnotationPrefix begins every annotation that this project writes.
const ownAnnotationPrefix = "kubectl-leader.io/"

// Trim returns a copy of obj that decodes to the same locks, but has no
// annotations, data or addresses other than the records themselves, so that it
// can be shared. It returns nil if obj holds no lock.
func Trim(obj Object) Object {
	locks := Decode(obj)
	if len(locks) == 0 {
		return nil
	}
	f, _ := formatNamed(locks[0].Format)

	obj = deepCopy(obj)
	obj.SetAnnotations(keepKeys(obj.GetAnnotations(), f.hasAnnotation))
	var managed []metav1.ManagedFieldsEntry
	if entry := ownerOf(obj, f.renewalField); entry != nil {
		// The entry also names the keys of the data and of other annotations.
		kept, labels := *entry, ""
		if ownsMore(entry, f) {
			labels = `,"f:labels":{}` // It stands for all of them, as LastRenewal needs to know.
		}
		fields := `{"f:metadata":{"f:annotations":{"f:` + f.renewalField + `":{}}` + labels + `}}`
		if locks[0].Kind == Lease {
			fields = `{"f:metadata":{` + strings.TrimPrefix(labels, ",") + `},"f:spec":{"f:` + f.renewalField + `":{}}}`
		}
		kept.FieldsV1 = newFields(fields)
		managed = append(managed, kept)
	}
	obj.SetManagedFields(managed)

	switch o := obj.(type) {
	case *corev1.ConfigMap:
		o.BinaryData = nil
		o.Data = keepKeys(o.Data, func(key string) bool {
			return slices.ContainsFunc(f.dataPrefixes, func(prefix string) bool { return strings.HasPrefix(key, prefix) })
		})
	case *corev1.Endpoints: //nolint:staticcheck // Deprecated, but old electors still lock it.
		o.Subsets = nil
	}
	return obj
}

// hasAnnotation reports whether an annotation is a part of the format's record.
func (f *format) hasAnnotation(key string) bool {
	return slices.Contains(f.annotations, key) || strings.HasPrefix(key, ownAnnotationPrefix)
}

func keepKeys(m map[string]string, keep func(key string) bool) map[string]string {
	maps.DeleteFunc(m, func(key, _ string) bool { return !keep(key) })
	if len(m) == 0 {
		return nil
	}
	return m
}
