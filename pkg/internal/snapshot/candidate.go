package snapshot

import (
	"time"

	coordinationv1beta1 "k8s.io/api/coordination/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// Candidate is a LeaseCandidate, whose name is its identity.
type Candidate struct {
	Key
	Lease           string
	Pinged, Renewed time.Time
}

func (s *Snapshot) addCandidate(obj *coordinationv1beta1.LeaseCandidate) {
	s.Candidates[KeyOf(obj)] = &Candidate{
		Key:     KeyOf(obj),
		Lease:   obj.Spec.LeaseName,
		Pinged:  ptr.Deref(obj.Spec.PingTime, metav1.MicroTime{}).UTC(),
		Renewed: ptr.Deref(obj.Spec.RenewTime, metav1.MicroTime{}).UTC(),
	}
}
