package cluster

import (
	"context"
	"crypto/tls"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"
)

// Client-go may run a credential plugin before any request and after any 401, and does
// not say when. So the plugins of several clients take turns like this: a request has
// the turn while it passes through client-go's authentication. If the turn is not free,
// it uses the last token instead, and waits only if the server rejects that.

// recently is how long a client certificate is taken to be valid after its last use.
const recently = time.Minute

// TakeTurns makes the client hold turn, which has a weight of one, whenever a request
// may run its credential plugin. It gives the turn up after limit, unless that is zero,
// since a plugin cannot be stopped. Call it before the first request.
func (c *Client) TakeTurns(turn *semaphore.Weighted, limit time.Duration) {
	c.turns.shared, c.turns.own, c.turns.limit = turn, semaphore.NewWeighted(1), limit
}

type turns struct {
	// shared is nil if the client takes no turns.
	shared *semaphore.Weighted
	// own keeps the other requests of a client whose plugin hangs from taking the turn again.
	own   *semaphore.Weighted
	limit time.Duration
	last  atomic.Pointer[lastLogin]
	// certificate asks the credential plugin for a client certificate; nil without a plugin.
	certificate func() (*tls.Certificate, error)
	// tokenOnly is set once the plugin is known to give no certificate.
	tokenOnly atomic.Bool
}

// transportFor is rest.TransportFor. config must have afterLogin as its outermost wrapper.
func (t *turns) transportFor(config *rest.Config) (http.RoundTripper, error) {
	settings, err := config.TransportConfig()
	if err != nil {
		return nil, err
	}
	if plugin := settings.TLS.GetCertHolder; plugin != nil {
		t.certificate = plugin.GetCert
		// A TLS handshake runs the plugin too, if the last token has expired.
		settings.TLS.GetCertHolder = &transport.GetCertHolder{GetCert: func() (*tls.Certificate, error) {
			if t.tokenOnly.Load() {
				return &tls.Certificate{}, nil
			}
			return t.certificate()
		}}
	}
	next, err := transport.New(settings)
	return beforeLogin{next, t}, err
}

// loggedIn follows the first login, while client-go has valid credentials.
func (t *turns) loggedIn(req *http.Request) {
	if t.remember(req); t.certificate != nil {
		certificate, err := t.certificate()
		t.tokenOnly.Store(certificate == nil && err == nil)
	}
}

// lastLogin is what client-go last put in a request.
type lastLogin struct {
	// authorization is empty for a client certificate.
	authorization string
	at            time.Time
}

func (t *turns) remember(req *http.Request) {
	t.last.Store(&lastLogin{req.Header.Get("Authorization"), time.Now()})
}

// ticket is one request's hold on the turn.
type ticket struct {
	*turns
	// held gives the turn up; nil while the request does not have it.
	held func()
}

type ticketKey struct{}

func (t *ticket) tryTake() bool {
	if !t.own.TryAcquire(1) {
		return false
	}
	if !t.shared.TryAcquire(1) {
		t.own.Release(1)
		return false
	}
	t.hold()
	return true
}

func (t *ticket) take(ctx context.Context) error {
	err := t.own.Acquire(ctx, 1)
	if err == nil {
		if err = t.shared.Acquire(ctx, 1); err != nil {
			t.own.Release(1)
		}
	}
	if err != nil {
		return fmt.Errorf("waiting for a credential plugin to end: %w", err)
	}
	t.hold()
	return nil
}

func (t *ticket) hold() {
	pass := sync.OnceFunc(func() { t.shared.Release(1) })
	stop := func() bool { return true }
	if t.limit > 0 {
		stop = time.AfterFunc(t.limit, pass).Stop
	}
	t.held = func() { stop(); pass(); t.own.Release(1) }
}

func (t *ticket) release() {
	if t.held != nil {
		t.held()
		t.held = nil
	}
}

// beforeLogin goes around client-go's authentication.
type beforeLogin struct {
	next  http.RoundTripper
	turns *turns
}

func (b beforeLogin) WrappedRoundTripper() http.RoundTripper { return b.next }

func (b beforeLogin) RoundTrip(req *http.Request) (*http.Response, error) {
	if b.turns.shared == nil {
		return b.next.RoundTrip(req)
	}
	t := &ticket{turns: b.turns}
	defer t.release()
	req = req.WithContext(context.WithValue(req.Context(), ticketKey{}, t))

	switch last := t.last.Load(); {
	case t.tryTake():
	case last != nil && last.authorization == "" && time.Since(last.at) < recently:
	case last != nil && last.authorization != "" && req.Body == nil:
		again := req.Clone(req.Context())
		again.Header.Set("Authorization", last.authorization)
		resp, err := b.next.RoundTrip(again)
		if err != nil || resp.StatusCode != http.StatusUnauthorized {
			return resp, err
		}
		_ = resp.Body.Close() // afterLogin has taken the turn.
	default:
		if err := t.take(req.Context()); err != nil {
			if req.Body != nil {
				_ = req.Body.Close()
			}
			return nil, err
		}
	}
	return b.next.RoundTrip(req)
}

// afterLogin goes within client-go's authentication.
type afterLogin struct{ next http.RoundTripper }

func (a afterLogin) WrappedRoundTripper() http.RoundTripper { return a.next }

func (a afterLogin) RoundTrip(req *http.Request) (*http.Response, error) {
	t, takesTurns := req.Context().Value(ticketKey{}).(*ticket)
	if !takesTurns {
		return a.next.RoundTrip(req)
	}
	if t.held != nil {
		t.remember(req)
		t.release()
	}
	resp, err := a.next.RoundTrip(req)
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		if err := t.take(req.Context()); err != nil {
			_ = resp.Body.Close()
			return nil, err
		}
	}
	return resp, err
}
