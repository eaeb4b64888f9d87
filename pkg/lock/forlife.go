package lock

import (
	"errors"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/lockname"
)

// FormatLeaderForLife is an empty ConfigMap owned by the leader's pod, as
// operator-lib makes it. The garbage collector frees it; the leader never reads
// it again. Other programs leave ConfigMaps of this shape too, and only the pod
// can tell them apart.
const FormatLeaderForLife Format = "leader-for-life"

func leaderForLifeFormat() format {
	return format{
		name: FormatLeaderForLife,
		decode: func(obj Object) []Lock {
			cm, ok := obj.(*corev1.ConfigMap)
			if !ok || !hasForLifeShape(cm) || len(cm.Data)+len(cm.BinaryData) > 0 {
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
		needsData: func(obj Object) bool { return hasForLifeShape(obj) && len(obj.GetManagedFields()) == 0 },
	}
}

// hasForLifeShape goes by the metadata. The electors write no labels or
// annotations, but policies and people add them, so with those the name decides.
func hasForLifeShape(obj Object) bool {
	owners := obj.GetOwnerReferences()
	if len(owners) != 1 || owners[0].Kind != "Pod" || owners[0].APIVersion != "v1" || owners[0].Name == "" ||
		ptr.Deref(owners[0].Controller, false) || ptr.Deref(owners[0].BlockOwnerDeletion, false) ||
		isManaged(obj, "data") || isManaged(obj, "binaryData") {
		return false
	}
	name := obj.GetName()
	return len(obj.GetLabels())+len(obj.GetAnnotations()) == 0 || lockname.Suggests(name) || strings.HasPrefix(owners[0].Name, name+"-")
}
