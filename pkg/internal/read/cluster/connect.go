package cluster

import (
	"net/http"
	"net/http/httptrace"
	"sync"
	"sync/atomic"
	"time"
)

// connectAlone is how long the first request has to connect. After that the others try too,
// since a load balancer may have sent it to a server that is down.
const connectAlone = time.Second

// sharedConnection holds requests back until the first has a connection. Otherwise each
// dials its own, although HTTP/2 uses only one. That costs the server a TLS handshake for
// each, and the unused ones race with client-go's log of their request at -v=9.
type sharedConnection struct {
	next    http.RoundTripper
	started atomic.Bool
	// ready is closed, by release, when the other requests may go.
	ready   chan struct{}
	release func()
}

func newSharedConnection(next http.RoundTripper) *sharedConnection {
	ready := make(chan struct{})
	return &sharedConnection{next: next, ready: ready, release: sync.OnceFunc(func() { close(ready) })}
}

func (t *sharedConnection) WrappedRoundTripper() http.RoundTripper { return t.next }

func (t *sharedConnection) RoundTrip(req *http.Request) (*http.Response, error) {
	if t.started.Swap(true) {
		select {
		case <-t.ready:
		case <-req.Context().Done(): // The next transport reports this, and closes the body.
		}
		return t.next.RoundTrip(req)
	}
	defer t.release()
	defer time.AfterFunc(connectAlone, t.release).Stop()
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { t.release() }}
	return t.next.RoundTrip(req.WithContext(httptrace.WithClientTrace(req.Context(), trace)))
}
