package elect

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
)

// announce queues an Event about the latest term.
func (d *driver) announce(ctx context.Context, what string) {
	about, at := d.held, metav1.Now()
	d.unrecorded = append(d.unrecorded, func() { d.elector.client.recordEvent(ctx, about, d.elector.identity, what, at) })
}

// report tells people what a step has changed.
func (d *driver) report(logger klog.Logger, ready protocol.Ready) {
	if ready.Err != nil {
		logger.Error(ready.Err, "Cannot write the lock")
	}
	for i, s := range d.stores {
		obstacle := ""
		if err := d.machine.Sight(i).Obstacle(); err != nil {
			obstacle = err.Error()
		}
		if obstacle != "" && obstacle != d.obstacles[i] {
			logger.Info("Waiting for a lock that cannot be taken", "object", s.String(), "reason", obstacle)
		}
		d.obstacles[i] = obstacle
	}

	holder := ""
	for i := range d.stores {
		if h := d.machine.Sight(i).Holder; h != "" {
			holder = h // The Lease, which is last, has the say.
		}
	}
	if d.elector.setHolder(holder) {
		logger.V(1).Info("The holder has changed", "holder", holder)
	}

	// While the lock is being given up, nobody leads: Events can wait.
	if ready.Phase != protocol.Leaving {
		for _, record := range d.unrecorded {
			d.events.Go(record)
		}
		d.unrecorded = nil
	}
}
