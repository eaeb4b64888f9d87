package protocol

import (
	"strconv"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// heldLabel does one job of the offer where admission drops annotations: it shows
// that the holder has not released the lock. Its value is the record's count of
// transitions, so that it says nothing about a later holder.
const heldLabel = "kubectl-leader.io/held.v1"

// setHeldLabel adds the label to obj for a record, or removes it.
func setHeldLabel(obj lock.Object, r lock.Record, held bool) {
	if held {
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{heldLabel: strconv.Itoa(r.Transitions)}))
	} else {
		delete(obj.GetLabels(), heldLabel)
	}
}

// unreleased reports whether the record's last holder has left the offer or the
// label, both of which it removes when it gives the lock up.
func (s Observation) unreleased() bool {
	return s.OfferedBy() != "" || s.Object.GetLabels()[heldLabel] == strconv.Itoa(s.Transitions)
}
