package cluster

import (
	"context"
	"errors"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/streaming"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/utils/ptr"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The server is asked to end each watch after watchSpan. One that is still open
// watchGrace later is broken, which nothing else would show.
const (
	watchSpan  = 20 * time.Second
	watchGrace = 5 * time.Second
)

// Event is a change to an object.
type Event struct {
	Object  snapshot.Object
	Deleted bool
}

// Watch is an open watch. It ends with the context that opened it.
type Watch struct {
	client *Client
	ctx    context.Context
	query  Query
	// version is how far the changes have been passed on.
	version string

	stream *answer
	opened time.Time
	// abort ends the stream. A Read that is under way returns the cause.
	abort context.CancelCauseFunc
}

// Watch asks for every change to what q selects after resourceVersion. The caller
// must call Each.
func (c *Client) Watch(ctx context.Context, q Query, resourceVersion string) (*Watch, error) {
	w := &Watch{client: c, ctx: ctx, query: q, version: resourceVersion}
	return w, c.failure("watch", q, w.open())
}

func (w *Watch) open() (err error) {
	ctx, abort := context.WithCancelCause(w.ctx)
	w.opened, w.abort = time.Now(), abort
	options := metav1.ListOptions{Watch: true, AllowWatchBookmarks: true, ResourceVersion: w.version, TimeoutSeconds: ptr.To(int64(watchSpan.Seconds()))}
	w.stream, err = open(ctx, w.query, "PartialObjectMetadata", w.query.list(w.client.watch, options).MaxRetries(2))
	if err != nil {
		abort(nil)
	}
	return err
}

// Each passes on the changes, and renews the watch whenever the server ends it.
// It returns only with an error, from which on changes may have been missed.
func (w *Watch) Each(visit func(Event)) error {
	for {
		err := w.drain(visit)
		if err == nil {
			// Do not hammer a server, or a proxy, that ends every watch at once.
			_ = Sleep(w.ctx, time.Until(w.opened.Add(time.Second/4))) // open reports the end of ctx.
			err = w.open()
		}
		if err != nil {
			return w.client.failure("watch", w.query, err)
		}
	}
}

func (w *Watch) drain(visit func(Event)) error {
	abort, end := w.abort, time.Now().Add(watchSpan)
	defer abort(nil)
	defer w.stream.Close()
	overdue := time.AfterFunc(watchSpan+watchGrace, func() { abort(silenceError{watchGrace}) })
	defer overdue.Stop()

	events := eventDecoder(w.stream)
	for {
		var event metav1.WatchEvent
		_, _, err := events.Decode(nil, &event)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case watch.EventType(event.Type) == watch.Error:
			status, _, err := scheme.Codecs.UniversalDeserializer().Decode(event.Object.Raw, nil, &metav1.Status{})
			if err != nil {
				return err
			}
			return apierrors.FromObject(status)
		}
		obj, err := decodeObject(w.query, event.Object.Raw)
		if err != nil {
			return err
		}
		w.version = obj.GetResourceVersion()
		// Time spent waiting for a slow visitor is no silence of the server's.
		overdue.Stop()
		if watch.EventType(event.Type) != watch.Bookmark {
			visit(Event{Object: obj, Deleted: watch.EventType(event.Type) == watch.Deleted})
		}
		overdue.Reset(max(time.Until(end), 0) + watchGrace)
	}
}

// eventDecoder splits a stream into events. Client-go's Request.Watch is not used,
// because it returns an empty watch, and no error, when a connection fails.
func eventDecoder(a *answer) streaming.Decoder {
	mediaType := runtime.ContentTypeJSON
	if strings.HasPrefix(a.contentType, runtime.ContentTypeProtobuf) {
		mediaType = runtime.ContentTypeProtobuf
	}
	info, _ := runtime.SerializerInfoForMediaType(scheme.Codecs.SupportedMediaTypes(), mediaType)
	return streaming.NewDecoder(info.StreamSerializer.NewFrameReader(a), info.StreamSerializer)
}

// Follow passes on one object, at once and after each change, until ctx ends. It
// passes nil while the object does not exist, and may repeat itself.
//
// It reconnects after any error. Each watch begins with a read, and ends after
// 3 s without a change, so a watch that is silent or forbidden makes Follow slower
// but not wrong.
func (c *Client) Follow(ctx context.Context, q Query, name string, visit func(snapshot.Object)) {
	const quiet, pollEvery = 3 * time.Second, 100 * time.Millisecond
	q.Fields = fields.OneTermEqualSelector("metadata.name", name).String()
	backoff := Backoff{Max: time.Second / 2}
	for mayWatch := true; ctx.Err() == nil; {
		current, _, err := c.Get(ctx, q, name)
		if err != nil && !apierrors.IsNotFound(err) {
			_ = c.WaitToReconnect(ctx, &backoff) // The loop checks ctx.
			continue
		}
		backoff.Reset()
		if visit(current); current != nil && mayWatch {
			watching, stop := context.WithCancel(ctx)
			idle := time.AfterFunc(quiet, stop)
			w, err := c.Watch(watching, q, current.GetResourceVersion())
			if mayWatch = !apierrors.IsForbidden(err); err == nil {
				_ = w.Each(func(event Event) { // However it ends, the next read makes up for it.
					if idle.Reset(quiet); event.Deleted {
						event.Object = nil
					}
					visit(event.Object)
				})
			}
			idle.Stop()
			stop()
		}
		_ = Sleep(ctx, pollEvery)
	}
}
