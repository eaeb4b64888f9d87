package lock

import (
	"errors"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// FormatLeaderForLife is an empty ConfigMap owned by the leader's pod, as
// operator-lib makes it. The garbage collector frees it; the leader never reads
// it again.
const FormatLeaderForLife Format = "leader-for-life"

func leaderForLifeFormat() format {
	return format{
		name: FormatLeaderForLife,
		decode: func(obj Object) []Lock {
			cm, ok := obj.(*corev1.ConfigMap)
			if !ok || !isBare(cm) || len(cm.Data)+len(cm.BinaryData) > 0 {
				return nil
			}
			owner := cm.OwnerReferences[0]
			return []Lock{{Record: Record{Holder: owner.Name, HolderUID: owner.UID, AcquireTime: cm.CreationTimestamp.UTC()}}}
		},
		encode: func(obj Object, _ Lock, to Record) error {
			if to.Holder == "" || to.HolderUID == "" {
				return errors.New("a leader-for-life lock needs the name and UID of a pod: without an owner it is never freed")
			}
			owner := &obj.GetOwnerReferences()[0]
			owner.Name, owner.UID = to.Holder, to.HolderUID
			return nil
		},
		writable:  holderField | holderUIDField,
		tiedToPod: true,
		// With managedFields, the metadata already shows whether there is data.
		needsData: func(obj Object) bool { return isBare(obj) && len(obj.GetManagedFields()) == 0 },
	}
}

// isBare reports whether the metadata has the lock's shape, which is all that
// tells it from other ConfigMaps that a pod owns.
func isBare(obj Object) bool {
	owners := obj.GetOwnerReferences()
	return len(owners) == 1 && owners[0].Kind == "Pod" && owners[0].APIVersion == "v1" && owners[0].Name != "" &&
		!ptr.Deref(owners[0].Controller, false) && !ptr.Deref(owners[0].BlockOwnerDeletion, false) &&
		len(obj.GetLabels()) == 0 && len(obj.GetAnnotations()) == 0 &&
		!isManaged(obj, "data") && !isManaged(obj, "binaryData")
}
