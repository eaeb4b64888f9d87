package elect

import (
	"cmp"
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
)

// queueEvent queues an Event about the latest term.
func (d *driver) queueEvent(ctx context.Context, what string) {
	about, at := d.eventSubject, metav1.Now()
	d.unrecorded = append(d.unrecorded, func() { d.elector.client.recordEvent(ctx, about, d.elector.identity, what, at) })
}

// report tells people what a step has changed.
func (d *driver) report(logger klog.Logger, ready protocol.Ready) {
	if ready.Err != nil {
		logger.Error(ready.Err, "Cannot write the lock")
	}
	if ready.SteppedAside {
		logger.Error(nil, "This replica could not write the lock in time, so it releases the lock and lets other replicas try first")
	}
	if ready.Phase == protocol.Leading && !d.saidNoOffer && !d.machine.Observation(len(d.stores)-1).OffersHandover() {
		d.saidNoOffer = true
		logger.Info("The lock's kubectl-leader.io annotations were changed, perhaps by admission; cooperative yield and IdentityFile need them")
	}
	holder := ""
	for i, s := range d.stores {
		observation, blocker := d.machine.Observation(i), ""
		holder = cmp.Or(observation.Holder, holder) // The Lease, which is last, decides.
		if err := observation.Blocker(); err != nil {
			blocker = err.Error()
		}
		if blocker != "" && blocker != d.blockers[i] {
			logger.Info("Waiting for a lock that cannot be taken", "object", s.String(), "reason", blocker)
		}
		d.blockers[i] = blocker
	}
	if d.elector.setHolder(holder) {
		logger.V(1).Info("The holder has changed", "holder", holder)
	}

	// While the lock is being given up, nobody leads: Events can wait.
	if ready.Phase != protocol.Releasing {
		for _, record := range d.unrecorded {
			d.events.Go(record)
		}
		d.unrecorded = nil
	}
}
