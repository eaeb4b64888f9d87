package cluster

import (
	"bufio"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"strconv"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// The server is asked to end each watch after watchSpan. One that outlasts this
// by watchGrace has gone silent, which nothing else would show.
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
}

// Watch asks for every change to what q selects after resourceVersion. The caller
// must call Each.
func (c *Client) Watch(ctx context.Context, q Query, resourceVersion string) (*Watch, error) {
	w := &Watch{client: c, ctx: ctx, query: q, version: resourceVersion}
	return w, c.failure("watch", q, w.open())
}

func (w *Watch) open() (err error) {
	w.opened = time.Now()
	w.stream, err = open(w.ctx, w.query, "PartialObjectMetadata", func() *rest.Request {
		return w.query.request(w.client.watch).MaxRetries(2).Param("watch", "true").Param("allowWatchBookmarks", "true").
			Param("resourceVersion", w.version).Param("timeoutSeconds", strconv.Itoa(int(watchSpan.Seconds())))
	})
	return err
}

// Each passes on the changes, and renews the watch whenever the server ends it.
// It returns only with an error, from which on changes may have been missed.
func (w *Watch) Each(visit func(Event)) error {
	for {
		err := w.drain(visit)
		if err == nil {
			// Do not hammer a server, or a proxy, that ends every watch at once.
			select {
			case <-time.After(time.Until(w.opened.Add(time.Second / 4))):
			case <-w.ctx.Done():
			}
			err = w.open()
		}
		if err != nil {
			return w.client.failure("watch", w.query, err)
		}
	}
}

func (w *Watch) drain(visit func(Event)) error {
	a, q, end := w.stream, w.query, time.Now().Add(watchSpan)
	defer a.release()
	var silent atomic.Bool
	overdue := time.AfterFunc(watchSpan+watchGrace, func() {
		silent.Store(true)
		a.abort()
	})
	defer overdue.Stop()

	next := eventReader(a)
	for {
		event, err := next()
		switch {
		case silent.Load():
			return silenceError{watchGrace}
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
		obj, err := decodeObject(q, event.Object.Raw)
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

// eventReader returns a function that reads the next event of a stream. In
// protobuf each has its length before it, which never begins as JSON does.
func eventReader(body io.Reader) func() (metav1.WatchEvent, error) {
	r := bufio.NewReaderSize(body, 32<<10)
	var (
		dec    *json.Decoder
		buffer []byte
	)
	return func() (event metav1.WatchEvent, err error) {
		if dec == nil {
			if first, err := r.Peek(1); err != nil {
				return event, err
			} else if first[0] == '{' {
				dec = json.NewDecoder(r)
			}
		}
		if dec != nil {
			err = dec.Decode(&event)
			return event, err
		}
		var size uint32
		if err := binary.Read(r, binary.BigEndian, &size); err != nil {
			return event, err
		}
		if buffer, err = readBytes(r, buffer, int64(size)); err != nil {
			return event, err
		}
		err = event.Unmarshal(buffer)
		return event, err
	}
}
