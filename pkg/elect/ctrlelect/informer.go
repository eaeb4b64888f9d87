package ctrlelect

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"
)

// informer is one informer of the manager's cache.
type informer struct {
	toolscache.SharedIndexInformer
	source toolscache.ListerWatcherWithContext
	// kind names its objects for the log.
	kind string
	// awaitedUntil is set if it was made in the term, so that work waits for it.
	awaitedUntil time.Time
}

func (i *informer) list(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
	if options.ResourceVersion == "0" { // That accepts any version, however old.
		options.ResourceVersion = ""
	}
	return outlastOutage(ctx, i, func() (runtime.Object, error) { return i.source.ListWithContext(ctx, options) })
}

func (i *informer) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	return outlastOutage(ctx, i, func() (watch.Interface, error) { return i.source.WatchWithContext(ctx, options) })
}

// outlastOutage repeats a request of an informer that has been filled, while the API server
// is away. Left to itself, the informer would back off, and sleep for up to a minute after
// the server is back and this replica has been elected.
func outlastOutage[T any](ctx context.Context, i *informer, request func() (T, error)) (T, error) {
	for logged := false; ; logged = true {
		result, err := request()
		if !isOutage(err) || ctx.Err() != nil || i.LastSyncResourceVersion() == "" {
			return result, err
		}
		if !logged {
			klog.FromContext(ctx).Error(err, "The cache cannot reach the API server, and keeps trying", "kind", i.kind)
		}
		pause(ctx)
	}
}

// isOutage is false for a server that answers, also if it asks for less load.
func isOutage(err error) bool {
	var unreachable *url.Error
	var status apierrors.APIStatus
	if errors.As(err, &status) {
		return status.Status().Code == http.StatusBadGateway || status.Status().Code == http.StatusServiceUnavailable
	}
	return errors.As(err, &unreachable)
}

const retryPause = time.Second

func pause(ctx context.Context) {
	select {
	case <-ctx.Done():
	case <-time.After(wait.Jitter(retryPause, 1)):
	}
}

// stockPoll is how often a controller that is starting checks on its informers and handlers.
const stockPoll = 100 * time.Millisecond

// soon reports whether synced is true within a stockPoll. If not, the controller waits as usual.
func soon(synced func() bool) bool {
	return wait.PollUntilContextTimeout(context.Background(), time.Millisecond, stockPoll, true, func(context.Context) (bool, error) {
		return synced(), nil
	}) == nil
}

// HasSynced waits a moment for a new leader's informer. A small cache fills in a few
// milliseconds, and would otherwise cost a whole stockPoll.
func (i *informer) HasSynced() bool {
	if time.Now().Before(i.awaitedUntil) {
		return soon(i.SharedIndexInformer.HasSynced)
	}
	return i.SharedIndexInformer.HasSynced()
}

// AddEventHandlerWithOptions likewise waits for the handler to be told of what is cached.
func (i *informer) AddEventHandlerWithOptions(handler toolscache.ResourceEventHandler, options toolscache.HandlerOptions) (toolscache.ResourceEventHandlerRegistration, error) {
	registration, err := i.SharedIndexInformer.AddEventHandlerWithOptions(handler, options)
	if err == nil && i.SharedIndexInformer.HasSynced() {
		soon(registration.HasSynced)
	}
	return registration, err
}
