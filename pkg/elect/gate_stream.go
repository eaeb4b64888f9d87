package elect

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
)

// openStream sends an admitted request for a stream, and has the stream end with
// the term. The connection is found by tracing, since a WebSocket's response
// does not carry it. client-go's SPDY transport reveals it in neither way.
func (t *term) openStream(next http.RoundTripper, request *http.Request) (*http.Response, error) {
	defer t.writes.Done()
	ctx, cancel := context.WithCancelCause(request.Context())
	defer context.AfterFunc(t.held, func() { cancel(context.Cause(t.held)) })()
	var conn atomic.Pointer[net.Conn]
	trace := &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { conn.Store(&info.Conn) }}

	response, err := next.RoundTrip(request.WithContext(httptrace.WithClientTrace(ctx, trace)))
	switch {
	case err != nil:
		cancel(nil)
		return nil, err
	case response.StatusCode != http.StatusSwitchingProtocols:
		response.Body = notifyingBody{ReadCloser: response.Body, closed: func() { cancel(nil) }}
	default:
		cancel(nil) // An upgraded connection no longer follows its request's context.
		if c := conn.Load(); c != nil {
			t.streams.add(*c)
		}
	}
	return response, nil
}

// streams are a term's upgraded connections.
type streams struct {
	mu    sync.Mutex
	conns []net.Conn
	ended bool
}

func (s *streams) add(conn net.Conn) {
	if secure, ok := conn.(*tls.Conn); ok {
		conn = secure.NetConn() // Closing TLS waits to send an alert.
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ended {
		_ = conn.Close() // Its user sees the error.
		return
	}
	s.conns = append(slices.DeleteFunc(s.conns, isClosed), conn) // A term can last for months.
}

// close ends all streams, also those that are added later.
func (s *streams) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		_ = conn.Close() // It may be closed already.
	}
	s.conns, s.ended = nil, true
}

func isClosed(conn net.Conn) bool {
	socket, ok := conn.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := socket.SyscallConn()
	return err != nil || raw.Control(func(uintptr) {}) != nil
}
