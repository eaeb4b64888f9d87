package elect

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"k8s.io/client-go/rest"
)

// Gate returns a copy of config whose clients can change the cluster only while
// this replica leads. At other times their writes fail with [ErrNotLeader].
// Reads, dry runs, access and token reviews, and electors' own requests always
// pass. Exec, attach and port-forward count as writes.
//
// The gate stays open while the work drains. Writes in flight are awaited before
// the lock is given up, and cancelled if the term is lost; but one that has been
// sent can still commit, also after its caller has cancelled it.
func (e *Elector) Gate(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return gate{elector: e, next: next} })
	return config
}

type gate struct {
	elector *Elector
	next    http.RoundTripper
}

// WrappedRoundTripper lets client-go find the TLS settings and idle connections.
func (g gate) WrappedRoundTripper() http.RoundTripper { return g.next }

func (g gate) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.elector.client == nil || request.Context().Value(ownRequest{}) != nil || !mutates(request) {
		return g.next.RoundTrip(request)
	}
	t, _ := g.elector.current()
	if t == nil || !t.admit() {
		if request.Body != nil {
			_ = request.Body.Close() // As a RoundTripper must.
		}
		return nil, fmt.Errorf("election %s: %w", g.elector.client.key, ErrNotLeader)
	}
	defer t.writes.Done()

	// Once the answer has begun the write is decided, and its body may be read
	// after the term.
	ctx, cancel := context.WithCancelCause(request.Context())
	defer context.AfterFunc(t.office, func() { cancel(context.Cause(t.office)) })()
	response, err := g.next.RoundTrip(request.WithContext(ctx))
	switch {
	case err != nil:
		cancel(nil)
		return nil, err
	case response.StatusCode == http.StatusSwitchingProtocols:
		context.AfterFunc(t.office, func() { cancel(nil) }) // The body is the connection, and must keep its type.
	default:
		response.Body = cancelOnClose{ReadCloser: response.Body, cancel: cancel}
	}
	return response, nil
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelCauseFunc
}

func (c cancelOnClose) Close() error {
	defer c.cancel(nil)
	return c.ReadCloser.Close()
}
