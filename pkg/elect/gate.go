package elect

import (
	"fmt"
	"net/http"

	"k8s.io/client-go/rest"
)

// Gate returns a copy of config whose clients can change the cluster only while
// this replica leads. At other times their writes fail with [ErrNotLeader].
// Reads, dry runs, access and token reviews, and electors' own requests always
// pass. Exec, attach and port-forward count as writes. A refused Event fails as
// Forbidden instead, so that recorders drop it and do not send it later.
//
// The gate stays open while the work drains, and the lock is not given up before
// the server has answered the writes in flight. A caller whose context ends
// returns at once, but its write is still awaited, for up to RenewDeadline. If
// the term is lost, writes are cancelled; one that has been sent can still commit.
//
// WebSocket streams are closed when the term ends. client-go's SPDY transport
// hides its connection, so the work must end those streams itself.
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
		err := fmt.Errorf("election %s: %w", g.elector.client.key, ErrNotLeader)
		if recordsEvent(request) {
			return forbid(request, err)
		}
		return nil, err
	}
	if opensStream(request) {
		return t.openStream(g.next, request)
	}
	return t.write(g.next, request, g.elector.options.timings().RenewDeadline)
}
