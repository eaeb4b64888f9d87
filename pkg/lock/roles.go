package lock

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// rolesName is the default name of the ConfigMap in both Spring and Camel.
const rolesName = "leaders"

// decodeRoles returns a lock for each data key PREFIX+ROLE, whose value is the
// holder, ordered by role.
func decodeRoles(obj Object, prefix string) []Lock {
	var locks []Lock
	for key, holder := range dataOf(obj) {
		if role, ok := strings.CutPrefix(key, prefix); ok && role != "" {
			locks = append(locks, Lock{Role: role, Record: Record{Holder: holder}})
		}
	}
	slices.SortFunc(locks, func(a, b Lock) int { return strings.Compare(a.Role, b.Role) })
	return locks
}

// dataOf returns the data of a ConfigMap, not a copy, and nil for other kinds.
func dataOf(obj Object) map[string]string {
	if cm, ok := obj.(*corev1.ConfigMap); ok {
		return cm.Data
	}
	return nil
}
