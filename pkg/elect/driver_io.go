package elect

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"

	"github.com/kubectl-leader/kubectl-leader/pkg/elect/internal/protocol"
	"github.com/kubectl-leader/kubectl-leader/pkg/lock"
)

// send carries a request out, and posts its result.
func (d *driver) send(ctx context.Context, request protocol.Request) {
	var obj lock.Object
	var err error
	s := d.stores[request.Index]
	s.client.timeout = request.Timeout
	if request.Verb == protocol.Get {
		obj, err = s.get(ctx)
	} else {
		obj, err = s.put(ctx, request.Object)
	}

	result := protocol.OK
	switch {
	case apierrors.IsConflict(err), apierrors.IsAlreadyExists(err), apierrors.IsNotFound(err) && request.Verb == protocol.Update:
		result = protocol.Conflict
	case err != nil:
		result = protocol.Failed
		klog.FromContext(ctx).Error(err, "Request for the lock failed")
	}
	d.post(ctx, func(now time.Time) {
		if options := d.elector.options; result == protocol.Conflict && d.term != nil {
			options.Metric.SlowpathExercised(options.Name)
		}
		d.machine.Answer(now, result, obj)
	})
}

// watch follows every object of the lock, until d.unwatch is called.
func (d *driver) watch(ctx context.Context) {
	ctx, d.unwatch = context.WithCancel(ctx)
	for i, s := range d.stores {
		d.machine.SetWatched(i, false)
		post := func(apply func(now time.Time)) {
			d.post(ctx, func(now time.Time) {
				if ctx.Err() == nil { // Events of a replaced watch are ignored.
					apply(now)
				}
			})
		}
		f := objectWatcher{
			watch: s.api.Watch, name: d.elector.options.Name, what: s.String(), pause: d.elector.options.timings().RetryPeriod,
			onState: func(open bool) { post(func(time.Time) { d.machine.SetWatched(i, open) }) },
			onEvent: func(event watch.Event) {
				if obj, ok := event.Object.(lock.Object); ok && event.Type != watch.Bookmark {
					d.elector.client.connection.events.Add(1)
					post(func(now time.Time) { d.machine.Observe(now, i, obj, event.Type == watch.Deleted) })
				}
			},
		}
		d.tasks.Go(func() { f.run(ctx) })
	}
}
