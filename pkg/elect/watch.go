package elect

import (
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/klog/v2"
)

const (
	// watchLifetime bounds how long a watch can be silently broken.
	watchLifetime = 10 * time.Minute
	// forbiddenPause passes before a refused watch is tried again.
	forbiddenPause = time.Minute
)

type watchFunc func(context.Context, metav1.ListOptions) (watch.Interface, error)

// objectWatcher keeps a watch on one object open. It needs no right to list: each
// watch starts with the object's current state. A deletion between two watches
// goes unreported.
type objectWatcher struct {
	watch watchFunc
	name  string
	// what names the object for the log.
	what string
	// pause is the least time from the start of one watch to that of the next.
	pause time.Duration

	onEvent func(watch.Event)
	onState func(open bool)
}

// run follows the object until ctx ends.
func (f objectWatcher) run(ctx context.Context) {
	logger, warned := klog.FromContext(ctx), false
	for ctx.Err() == nil {
		start, pause := time.Now(), f.pause
		switch err := f.once(ctx); {
		case ctx.Err() != nil:
		case apierrors.IsForbidden(err):
			if !warned {
				logger.Info("May not watch, so polling instead; grant the verb watch for faster failover", "object", f.what)
			}
			warned, pause = true, forbiddenPause
		case err != nil:
			logger.V(2).Info("Watch failed", "object", f.what, "err", err)
		}
		sleep(ctx, wait.Jitter(pause, 0.5)-time.Since(start))
	}
}

func (f objectWatcher) once(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, wait.Jitter(watchLifetime, 0.5))
	defer cancel()
	watcher, err := f.watch(ctx, metav1.ListOptions{FieldSelector: fields.OneTermEqualSelector("metadata.name", f.name).String()})
	if err != nil {
		return err
	}
	defer watcher.Stop()
	f.onState(true)
	defer f.onState(false)
	for event := range watcher.ResultChan() {
		if event.Type == watch.Error {
			return fmt.Errorf("the watch broke: %w", apierrors.FromObject(event.Object))
		}
		f.onEvent(event)
	}
	return errors.New("the watch ended")
}

// bell tells one loop that something may have changed.
type bell chan struct{}

func newBell() bell { return make(bell, 1) }

func (b bell) ring() {
	select {
	case b <- struct{}{}:
	default:
	}
}

// wait returns after d, or earlier if the bell has rung or ctx ends.
func (b bell) wait(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-b:
	case <-time.After(d):
	}
}

// watcher rings at each event, and when its watch opens or ends.
func (b bell) watcher(open watchFunc, name, what string, pause time.Duration) objectWatcher {
	return objectWatcher{
		watch: open, name: name, what: what, pause: pause,
		onEvent: func(watch.Event) { b.ring() },
		onState: func(bool) { b.ring() },
	}
}

// sleep returns after d, or when ctx ends.
func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
