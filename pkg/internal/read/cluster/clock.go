package cluster

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/kubectl-leader/kubectl-leader/pkg/internal/snapshot"
)

// serverClock follows the API server's clock by the Date headers of its answers.
type serverClock struct {
	mu sync.Mutex
	// offset is added to the local wall clock, which, unlike the monotonic one,
	// goes on while a laptop sleeps.
	offset time.Duration
	dated  bool
}

func (c *serverClock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.offset).UTC()
}

func (c *serverClock) source() snapshot.Clock {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.dated {
		return snapshot.ServerClock
	}
	return snapshot.LocalClock
}

// observe takes a Date that was written between sent and received. The clock is
// moved only if that contradicts it, since it is finer than the header.
func (c *serverClock) observe(date, sent, received time.Time) {
	const tolerance = 250 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	c.dated = true
	least, most := date.Sub(received), date.Add(time.Second).Sub(sent)
	if c.offset < least-tolerance || c.offset > most+tolerance {
		c.offset = least + time.Second/2
	}
}

// reply is what client-go does not pass on of a response.
type reply struct {
	// at is a time, by the server's clock, at which the content was true.
	at          time.Time
	contentType string
}

type replyKey struct{}

func withReply(ctx context.Context, r *reply) context.Context {
	return context.WithValue(ctx, replyKey{}, r)
}

// dateTransport sets the clock from every response, and dates the reply.
type dateTransport struct {
	next  http.RoundTripper
	clock *serverClock
}

func (t *dateTransport) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *dateTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	sent := time.Now()
	resp, err := t.next.RoundTrip(req)
	if err != nil {
		return nil, err
	}
	received := time.Now()
	at := t.clock.now()
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		t.clock.observe(date, sent, received)
		at = date
	}
	if r, ok := req.Context().Value(replyKey{}).(*reply); ok {
		r.contentType = resp.Header.Get("Content-Type")
		// A slow server may have read the objects long before it dated its answer,
		// and that must not expire a lock.
		r.at = at.Add(-received.Sub(sent).Truncate(time.Second)).UTC()
	}
	return resp, nil
}
