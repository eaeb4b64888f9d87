package cluster

import (
	"io"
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
	source snapshot.Clock
}

// Now returns the time by the server's clock, as far as its answers have shown.
func (c *serverClock) Now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	return time.Now().Add(c.offset).UTC()
}

// Clock says which clock Now and the answers go by.
func (c *serverClock) Clock() snapshot.Clock {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.source
}

// observe takes a Date that was written between sent and received. The clock is
// moved only if that contradicts it, since it is finer than the header.
func (c *serverClock) observe(date, sent, received time.Time) {
	const tolerance = 250 * time.Millisecond
	c.mu.Lock()
	defer c.mu.Unlock()
	c.source = snapshot.ServerClock
	least, most := date.Sub(received), date.Add(time.Second).Sub(sent)
	if c.offset < least-tolerance || c.offset > most+tolerance {
		c.offset = least + time.Second/2
	}
}

// answer is the body of a response, and what client-go does not pass on of the rest.
type answer struct {
	io.ReadCloser
	// at is a time, by the server's clock, at which the content was true.
	at          time.Time
	contentType string
}

// answerKey finds, in the context of a request, the answer to fill in.
type answerKey struct{}

// dateTransport sets the clock from every response, and dates the answer.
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
	at := t.clock.Now()
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		t.clock.observe(date, sent, received)
		at = date
	}
	if a, ok := req.Context().Value(answerKey{}).(*answer); ok {
		a.contentType = resp.Header.Get("Content-Type")
		// A slow server may have read the objects long before it dated its answer,
		// and that must not expire a lock.
		a.at = at.Add(-received.Sub(sent).Truncate(time.Second)).UTC()
	}
	return resp, nil
}
